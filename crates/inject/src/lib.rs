//! The library that kernscope preloads into a program.
//!
//! A call enters a hook by its exported name or by a pointer that [`dlsym`] handed out. The hook
//! makes the real call exactly once, and publishes a record through the [`session`]. Under
//! `profile`, the [`engine`] first decides whether to replay the launch. [`host`] holds what it
//! takes to do all this inside someone else's process.

#[macro_use]
mod hook;

mod annotations;
mod ascend;
mod cuda;
mod dlsym;
mod engine;
mod host;
mod on_demand;
mod opencl;
mod probes;
mod ranges;
mod session;
mod switch;
mod writer;

const REVISION: &str = concat!(protocol::revision_marker!(), env!("KERNSCOPE_REVISION"), "\0");

/// Read out of the file by `kernscope --version`.
#[used]
static REVISION_BYTES: [u8; REVISION.len()] = *REVISION.as_bytes().first_chunk().unwrap();
