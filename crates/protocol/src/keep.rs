//! What a process gives the controller to keep, as a [`bulk`](crate::bulk) value.

use serde::{Deserialize, Serialize};

use crate::bulk::Block;
use crate::capture::Capture;
use crate::watch::Event;

#[derive(Serialize, Deserialize)]
pub enum Keep {
    Watched {
        part: u32,
        events: Vec<Event>,
    },
    /// The next bytes of a watched buffer, after it has changed `version` times.
    Content {
        part: u32,
        buffer: u32,
        version: u64,
        block: Block,
    },
    /// Answered by why it cannot be kept, if so.
    CaptureBegins {
        profile: u32,
        kernel: String,
        bytes: u64,
    },
    /// Answered by where it lies in the capture, or by why it cannot be kept.
    CaptureBlock {
        profile: u32,
        block: Block,
    },
    /// Answered like its beginning.
    CaptureEnds {
        profile: u32,
        capture: Option<Box<Capture>>,
    },
    /// Something that was asked for cannot be done, which fails the run.
    Refusal(String),
}
