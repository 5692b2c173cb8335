//! What the controller tells each process to do.

use serde::{Deserialize, Serialize};

use crate::ascend::{CounterPlan, simulator};
use crate::pattern::NamePatterns;
use crate::pick::Pick;
use crate::probes::ProbeSettings;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Absent under `trace`.
    pub profile: Option<ProfileSettings>,
    pub probes: ProbeSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProfileSettings {
    pub selection: Selection,
    pub replay: ReplayMode,
    pub warm_up: u32,
    pub repeat: u32,
    /// Whether to report when a device's last selected launch has finished.
    pub kill: bool,
    /// Whether a pass may find in the device's cache what the one before it left.
    pub warm_cache: bool,
    /// CUPTI's names of the counters to read.
    pub cuda_counters: Vec<String>,
    pub ascend_counters: Vec<CounterPlan>,
    pub capture: Option<crate::capture::Wanted>,
    /// Under `trace`, it comes with a selection of nothing.
    pub watch: Option<Box<crate::watch::Settings>>,
    /// Present on Ascend's simulator, where nothing is replayed.
    pub simulator: Option<simulator::Settings>,
}

/// What is run again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ReplayMode {
    #[default]
    Kernel,
    /// All launches of a range, in their order, once it has closed.
    Range,
    /// The controller starts the program again for each pass. This run is for that one, from 0.
    Application(u32),
}

/// Which launches are profiled. The counts are kept per process and device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Only launches inside a range count: one with one of these messages, if there are any.
    pub ranges: Option<Vec<Vec<u8>>>,
    pub skip_before_match: u64,
    /// Absent: any name matches.
    pub names: Option<NamePatterns>,
    pub skip_after_match: u64,
    pub count: u32,
    /// If there are any, only these launches match.
    pub picks: Vec<Pick>,
}
