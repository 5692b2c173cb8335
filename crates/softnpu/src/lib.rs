//! A software Ascend device, for tests, benchmarks and the demo. `docs/softnpu.md` is its manual.
//!
//! This crate builds the driver and the stand-in runtime, says how to compile and start a program
//! on them, and reads the driver's tally. It shares no code with the profiler, whose witness it is.

mod libraries;
mod runtime;
mod simulator;
mod tally;

pub use libraries::Softnpu;
pub use runtime::{REAL_RUNTIME_VARIABLE, Runtime};
pub use tally::{ChannelStart, KernelRun, Tally};
