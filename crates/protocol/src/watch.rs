//! Memory watch: what to watch, and what a process saw.

use serde::{Deserialize, Serialize};

use crate::pattern::NamePatterns;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The kernel whose buffers are watched once it has finished.
    pub start: Option<NamePatterns>,
    /// Only this argument of it.
    pub argument: Option<u32>,
    pub end: Option<NamePatterns>,
    pub full_content: bool,
}

/// These are stored as JSON, so the serialised names are a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A process numbers its buffers from 0.
    Began {
        buffer: u32,
        name: String,
        bytes: u64,
        checksum: u64,
    },
    /// Each buffer's number, and its checksums before and after the launch.
    Checked {
        launch: Launch,
        checksums: Vec<(u32, u64, u64)>,
    },
    Unchecked {
        launch: Launch,
        why: String,
    },
    Changed {
        buffer: u32,
        launch: Launch,
        cause: Cause,
        difference: Difference,
        checksum: u64,
    },
    Ended {
        buffer: u32,
        why: Ending,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    /// Among the launches of that kernel on its device, from 1.
    pub number: u64,
    pub device: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The launch, which had the buffer among its arguments.
    Argument,
    /// The launch, which did not.
    Stray,
    /// The launch, whose arguments cannot be seen.
    ArgumentsUnknown,
    /// Something after the previous check and before the launch.
    Between,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub first_byte: u64,
    pub last_byte: u64,
    pub changed_bytes: u64,
    /// The values of the first byte.
    pub old: u8,
    pub new: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    EndKernel,
    Freed,
    Unwatched,
    Failed,
}
