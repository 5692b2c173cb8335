//! What a run comes to. Serialised, this is the JSON report, which scripts rely on.

use std::collections::BTreeMap;

use serde::Serialize;
use store::{Device, Label, TransferKind};

use crate::{Distribution, Roofline, Timing};

#[derive(Debug, Serialize)]
pub struct Summary {
    pub run: String,
    pub mode: Mode,
    pub command: Vec<String>,
    pub exit_status: Option<i32>,
    /// Whether something kept data out of the run. The notes say what.
    pub partial: bool,
    /// Whether that was a failure, and not a profiler of the program's own, say.
    #[serde(skip)]
    pub failed: bool,
    /// Whether software stood in for a device, so that its figures are invented.
    pub simulated: bool,
    /// Launches whose record or device time is missing.
    pub lost: u64,
    pub notes: Vec<String>,
    /// By total time, largest first.
    pub kernels: Vec<KernelResult>,
    pub transfers: Vec<TransferResult>,
    pub ranges: Vec<RangeResult>,
    pub marks: Vec<MarkResult>,
    pub devices: Vec<DeviceResult>,
    pub profiles: Vec<ProfileResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watch: Option<crate::watch::Watch>,
    #[serde(flatten)]
    pub job: crate::ranks::Job,
    /// Launches on Ascend's simulator.
    pub simulations: Vec<crate::simulator::SimulationResult>,
}

impl Summary {
    /// Whether any figure is from a software device or from the simulator.
    pub fn is_from_software(&self) -> bool {
        self.simulated || !self.simulations.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Trace,
    Profile,
}

#[derive(Debug, Serialize)]
pub struct KernelResult {
    pub name: String,
    pub demangled: String,
    #[serde(flatten)]
    pub stats: LaunchStats,
    pub variants: Vec<VariantResult>,
}

#[derive(Debug, Serialize)]
pub struct VariantResult {
    #[serde(flatten)]
    pub variant: Variant,
    #[serde(flatten)]
    pub stats: LaunchStats,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Variant {
    pub binary: Option<String>,
    pub global_size: Vec<u64>,
    /// Empty where the runtime chose.
    pub local_size: Vec<u64>,
}

#[derive(Debug, Serialize)]
pub struct LaunchStats {
    pub launches: u64,
    /// Of all kernels' time, from 0 to 1.
    pub share: f64,
    #[serde(flatten)]
    pub timing: Timing,
    #[serde(skip)]
    pub distribution: Distribution,
}

#[derive(Debug, Serialize)]
pub struct TransferResult {
    pub kind: TransferKind,
    pub count: u64,
    pub bytes: u64,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Debug, Serialize)]
pub struct RangeResult {
    #[serde(flatten)]
    pub label: Label,
    /// How often it was closed.
    pub count: u64,
    pub host_ns: u64,
    /// Those made by its thread while it was open, and their device time.
    pub launches: u64,
    pub kernel_ns: u64,
    /// `false` if only other threads of its process launch, which leaves its kernels unknown.
    pub attributed: bool,
}

impl RangeResult {
    /// Its launches and their device time, unless it cannot be told which those are.
    pub fn known_work(&self) -> Option<(u64, u64)> {
        (self.attributed || self.launches > 0).then_some((self.launches, self.kernel_ns))
    }
}

#[derive(Debug, Serialize)]
pub struct MarkResult {
    #[serde(flatten)]
    pub label: Label,
    pub count: u64,
}

#[derive(Debug, Serialize)]
pub struct DeviceResult {
    #[serde(flatten)]
    pub device: Device,
    pub busy_ns: u64,
    /// Absent under `profile`, whose replays fill the gaps.
    pub idle_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct ProfileResult {
    pub kernel: String,
    pub demangled: String,
    pub rank: u32,
    pub pid: u32,
    pub device: u32,
    #[serde(flatten)]
    pub variant: Option<Variant>,
    pub folder: String,
    /// Like `folder`, relative to the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capture: Option<String>,
    pub replayed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The median of the samples or, without a replay, the time of the program's own launch.
    pub duration_ns: Option<u64>,
    pub min_ns: Option<u64>,
    pub max_ns: Option<u64>,
    /// The median distance of a sample from `duration_ns`.
    pub spread_ns: Option<u64>,
    pub samples_ns: Vec<u64>,
    pub metrics: BTreeMap<String, f64>,
    /// What the metrics come from, by the runtime's own names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roofline: Option<Roofline>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<crate::PluginTable>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instrumented_passes: Vec<store::ProbePass>,
    /// What the counters show to be worth a look.
    pub advice: Vec<String>,
    pub simulated: bool,
    pub notes: Vec<String>,
}
