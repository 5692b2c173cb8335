//! Runs real programs under the real `kernscope` binary. `cargo xtask test` installs what they need.

mod command_line;
mod cuda;
mod cuda_gpu;
mod harness;
mod hazards;
mod interruptions;
mod ranges;
mod real_programs;
mod replay;
mod selection;
mod simulator;
mod softnpu;
mod softnpu_channels;
mod trace;
