//! Everything that crosses the boundary between a profiled program and the controller.
//!
//! Decisions travel as [`packet`]s over a [`socket`]. Launches travel as [`record`]s through the
//! [`ring`]s of a shared [`arena`].

pub mod arena;
pub mod ascend;
pub mod bulk;
pub mod capture;
pub mod clock;
pub mod cupti;
pub mod keep;
pub mod packet;
pub mod pattern;
pub mod pick;
pub mod probes;
pub mod rank;
pub mod record;
pub mod ring;
pub mod settings;
pub mod socket;
pub mod symbol;
pub mod watch;

/// What a ring is made of. `tests/ring_model.rs` builds the same ring on a model checker's atomics.
mod ring_memory {
    pub use std::sync::atomic::AtomicU64;
    pub type Word = AtomicU64;
    pub const RING_WORDS: usize = 1 << 18;
}

pub use serde::de::DeserializeOwned;

/// Both sides must have the same. Raise it with any change to a packet, a record or the arena.
pub const VERSION: u32 = 1;

/// The environment variable that names the controller's socket. Without it the library is idle.
pub const SOCKET_VARIABLE: &str = "KERNSCOPE_SOCKET";
/// Without that one: the parent of the run folder, for a controller that the library starts.
pub const OUTPUT_VARIABLE: &str = "KERNSCOPE_OUTPUT";
/// That controller lies beside the library, with this extension, and is given this command.
pub const CONTROLLER_EXTENSION: &str = "controller";
pub const SERVE_COMMAND: &str = "serve";
/// These name the library to the interfaces that load a tool themselves.
pub const INJECTION_VARIABLES: [&str; 3] =
    ["CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "MSTX_INJECTION_PATH"];

/// In the library's file, this text is followed by its revision and a NUL.
#[macro_export]
macro_rules! revision_marker {
    () => {
        "kernscope library revision: "
    };
}
