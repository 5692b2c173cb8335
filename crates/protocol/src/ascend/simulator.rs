//! Launches on Ascend's simulator.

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

/// The controller may take any time over one of these, since it copies logs.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// A launch that is not selected is next, so the files hold nothing of use.
    Skip,
    /// The simulator is idle, and this launch is next.
    Start { profile: u32, launch: Box<Collected>, streamed: bool },
    /// It is idle again.
    Finish { profile: u32 },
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

/// The reason in the profile of a launch that was simulated to its end.
pub const RAN_ONCE: &str = "it ran once, on the simulator";
