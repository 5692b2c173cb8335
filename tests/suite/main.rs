//! Runs real programs under the real `kernscope` binary. `cargo xtask test` installs what they need.

mod ascend_profile;
mod ascend_trace;
mod command_line;
mod cuda;
mod cuda_gpu;
mod harness;
mod hazards;
mod interruptions;
mod msprof_op;
mod ranges;
mod real_programs;
mod replay;
mod replay_modes;
mod selection;
#[path = "../support/shared_data.rs"]
mod shared_data;
mod softnpu;
mod softnpu_channels;
mod trace;
