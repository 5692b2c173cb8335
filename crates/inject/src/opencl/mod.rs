//! OpenCL. Each command gets an event, whose times are read once the program can know that it is
//! complete.

mod api;
mod callbacks;
mod command_buffers;
mod devices;
mod harvest;
mod hooks;
mod kernels;
mod launch;
mod objects;
mod programs;
mod properties;
mod queues;
mod replay;
mod sequence;
mod submit;
mod types;

pub use hooks::hook_named;
