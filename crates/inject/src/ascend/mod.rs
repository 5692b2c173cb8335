//! Ascend, through CANN's runtime and driver.
//!
//! A hook asks the runtime which task its call became. The driver's task log says when that task
//! ran, and the controller joins the two. The runtime's own profiling callbacks, which have room
//! for one tool only, stay free for the program.

mod api;
mod arguments;
mod aside;
mod binaries;
mod building;
mod channels;
mod driver;
mod elf;
mod execution;
mod graphs;
mod hooks;
mod kernels;
mod launch;
mod memory;
mod npu;
mod profile;
mod replay;
mod streamed_logs;
mod streams;
mod submit;
mod transfers;

pub use hooks::hook_named;
