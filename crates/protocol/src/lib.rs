//! Everything that crosses the boundary between a profiled program and the controller.
//!
//! Decisions travel as [`packet`]s over a [`socket`]. Launches travel as [`record`]s through the
//! [`ring`]s of a shared [`arena`].

pub mod arena;
pub mod ascend;
pub mod bulk;
pub mod capture;
pub mod keep;
pub mod packet;
pub mod pattern;
pub mod pick;
pub mod probes;
pub mod record;
pub mod ring;
pub mod settings;
pub mod socket;
pub mod watch;

pub use serde::de::DeserializeOwned;

/// Both sides must have the same. Raise it with any change to a packet, a record or the arena.
pub const VERSION: u32 = 1;

/// The environment variable that names the controller's socket. Without it the library is idle.
pub const SOCKET_VARIABLE: &str = "KERNSCOPE_SOCKET";

/// In the library's file, this text is followed by its revision and a NUL.
#[macro_export]
macro_rules! revision_marker {
    () => {
        "kernscope library revision: "
    };
}
