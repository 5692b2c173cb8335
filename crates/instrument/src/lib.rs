//! Turns kernels into instrumented ones, gives their records to plugins, and runs external tools
//! reproducibly.
//!
//! Unsafe code runs only in child processes: [`host_plugin`] and [`recompile`].

mod builds;
mod ceilings;
mod child;
mod opencl;
mod plugins;
mod service;
mod spirv;

pub use builds::recompile::main as recompile;
pub use plugins::Choice;
pub use plugins::host::main as host_plugin;
pub use service::{Instrumenter, Wanted};

/// The `kernscope` binary, whose `plugin-host` and `recompile` commands call the two above.
fn own_program() -> std::path::PathBuf {
    std::env::current_exe().unwrap_or("kernscope".into())
}
