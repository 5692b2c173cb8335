//! Launches on Ascend's simulator, and launches that are captured to be run there.

use serde::{Deserialize, Serialize};

use super::Collected;

/// The chip that the runtime is to report. The simulator of some chips serves several.
pub const SOC_VARIABLE: &str = "CAMODEL_SOC_VERSION";
/// The folder that the simulator writes its logs into.
pub const LOG_VARIABLE: &str = "CAMODEL_LOG_PATH";
/// The runtime that runs on the simulator.
pub const RUNTIME_LIBRARY: &str = "libruntime_camodel.so";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Absent if only the runtime knows.
    pub soc: Option<String>,
    /// Whether to take the logs from the simulator's callbacks, and not from its files.
    pub streamed: bool,
    /// Whether those of the memory transfer engines are wanted.
    pub transfers: bool,
}

/// The controller may take any time over one of these, since it copies logs and memory.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// A launch that is not selected is next, so the files hold nothing of use.
    Skip,
    /// The simulator is idle, and this launch is next.
    Start { profile: u32, launch: Box<Collected>, streamed: bool },
    /// It is idle again.
    Finish { profile: u32 },
    /// The next bytes of a capture's regions.
    Memory { profile: u32, bytes: Vec<u8> },
    /// All of them have been sent.
    Captured { profile: u32, capture: Box<Capture> },
}

/// Which log a streamed line belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LogName {
    pub core: u32,
    /// 0 is the cube core, and 1 and 2 are the vector cores.
    pub unit: u16,
    /// The simulator's own number: [`STARTS`], [`ENDS`], [`TRANSFERS`] or [`CACHE`].
    pub kind: u16,
}

pub const STARTS: u16 = 0;
pub const ENDS: u16 = 1;
pub const TRANSFERS: u16 = 2;
pub const CACHE: u16 = 3;

/// A launch as data, besides its binary and its memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub kernel: String,
    pub has_cube_code: bool,
    pub has_vector_code: bool,
    pub blocks: u32,
    pub arguments: Vec<u8>,
    /// Two offsets into the arguments: at the first goes the device's address of the second.
    pub placeholders: Vec<[u32; 2]>,
    /// What the cores of a mixed kernel meet through.
    pub ffts_address: Option<u64>,
    /// The start and size of each allocation that it can reach, in rising order.
    pub regions: Vec<(u64, u64)>,
    /// The starts and ends of the parts of them that may hold addresses.
    pub tables: Vec<(u64, u64)>,
}

/// The reason in the profile of a launch that was simulated to its end.
pub const RAN_ONCE: &str = "it ran once, on the simulator";
