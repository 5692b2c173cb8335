//! Turns kernels into instrumented ones, gives their records to plugins, and runs external tools
//! reproducibly.
//!
//! Foreign code, and with it all unsafe code, runs only in child processes: [`host_plugin`],
//! [`run_opencl`], [`recompile`] and [`write_control_file`]. The `kernscope` binary has a hidden
//! command for each.

mod ascend;
mod builds;
pub mod child;
mod context;
mod foreign;
#[doc(hidden)]
pub mod fuzzing;
mod lines;
mod opencl;
mod plugins;
mod service;
mod spirv;

pub use ascend::{tools as ascend_tools, write_control_file};
pub use builds::recompile::main as recompile;
pub use builds::recompile::opencl::link_units;
pub use context::Wanted;
pub use opencl::driver::{Driver, Handle};
pub use opencl::runner::Memories;
pub use opencl::runner::main as run_opencl;
pub use opencl::toolchain::tools as opencl_compilers;
pub use plugins::Choice;
pub use plugins::host::main as host_plugin;
pub use service::Instrumenter;
