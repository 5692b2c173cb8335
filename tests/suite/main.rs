//! Runs real programs under the real `kernscope` binary. `cargo xtask test` installs what they need.

mod ascend_probes;
mod ascend_profile;
mod ascend_trace;
mod builds;
mod capture;
mod command_line;
mod counting;
mod cuda;
mod cuda_gpu;
mod device_config;
mod diff;
mod doctor;
mod exports;
mod faults;
mod harness;
mod hazards;
mod interruptions;
#[path = "../support/made_run.rs"]
mod made_run;
mod manual;
mod msprof_op;
mod on_demand;
mod page;
mod plugins;
mod portability;
mod ranges;
mod ranks;
mod real_programs;
mod replay;
mod replay_modes;
mod selection;
#[path = "../support/shared_data.rs"]
mod shared_data;
mod simulator;
mod softnpu;
mod softnpu_channels;
mod terminal;
mod top;
mod trace;
mod watch;
