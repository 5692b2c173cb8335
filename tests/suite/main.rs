//! Runs real programs under the real `kernscope` binary. `cargo xtask test` installs what they need.

mod command_line;
mod cuda;
mod cuda_gpu;
mod diff;
mod exports;
mod harness;
mod hazards;
mod interruptions;
#[path = "../support/made_run.rs"]
mod made_run;
mod page;
mod ranges;
mod real_programs;
mod replay;
mod selection;
mod softnpu;
mod softnpu_channels;
mod terminal;
mod top;
mod trace;
