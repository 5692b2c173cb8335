//! What a run holds. The serialised names are the stored format: renaming one breaks old runs.

use std::collections::BTreeMap;

use protocol::rank::RankSet;
use serde::{Deserialize, Serialize};

use crate::Membership;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub kernscope: String,
    /// RFC 3339.
    pub started: String,
    pub command: Vec<String>,
    /// Absent under `trace`.
    pub profile: Option<ProfileOptions>,
    /// The pids of the program and of the controller, where the program started that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_demand: Option<(u32, u32)>,
    /// Absent until the run is closed.
    pub outcome: Option<Outcome>,
    /// How many parts and profiles it had when it was closed, so that a lost one is noticed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<usize>,
    /// With `--ranks`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranks: Option<RankSet>,
    /// Of a run that holds a folder for each rank, which then has the outcome.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_size: Option<u32>,
    /// Of one such folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<Membership>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProfileOptions {
    pub kernel_name: Option<String>,
    /// With `--mstx`: the messages of `--mstx-include`, or none for any range.
    pub ranges: Option<Vec<String>>,
    #[serde(default)]
    pub replay_mode: ReplayMode,
    pub launch_count: u32,
    pub launch_skip: u64,
    pub launch_skip_before_match: u64,
    pub warm_up: u32,
    pub repeat: u32,
    pub warm_cache: bool,
    /// The groups of `--aic-metrics`, split by commas.
    pub metrics: String,
    /// No groups were named, so each dump gives those that it was collected for.
    #[serde(default)]
    pub metrics_as_collected: bool,
    /// Whether the program ran on Ascend's simulator, which times only the selected launches.
    #[serde(default)]
    pub simulator: bool,
    /// From `--custom-input`, by id.
    #[serde(default)]
    pub stamp_names: Option<BTreeMap<u32, String>>,
    /// With `--top`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chosen: Vec<Chosen>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chosen {
    pub kernel: String,
    /// Which launch, and why, in a sentence.
    pub why: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplayMode {
    #[default]
    Kernel,
    Application,
    Range,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The program's, as a shell would give it.
    pub exit_status: i32,
    pub notes: Vec<String>,
    /// What kept data out of the run.
    pub problems: Vec<String>,
    /// Whether `--kill` ended the program.
    #[serde(default)]
    pub killed: bool,
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.exit_status != 0 && !self.killed
    }
}

/// A line of a part's catalogue.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Process(Process),
    Device(u32, Device),
    Stream(u32, Stream),
    Kernel(u32, Kernel),
    Label(u32, Label),
    Scope(u32, Scope),
    /// Sites are numbered in the order of their entries.
    Site(Site),
    Note(String),
    /// Why some of the process's work could not be recorded.
    Gap(String),
    /// Totals so far.
    Dropped(Dropped),
    /// Only of a process that a launcher gave a rank.
    Exit(Exit),
    /// The process has ended, and everything that it published is above.
    End,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Process {
    pub rank: u32,
    pub pid: u32,
    pub program: String,
    /// Present if a launcher gave it the rank.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Exit {
    /// Absent if a signal ended it.
    pub status: Option<i32>,
    /// When that was noticed.
    pub at_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Device {
    /// Filled in as a run of several hosts is read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub runtime: String,
    pub index: u32,
    pub name: String,
    /// Whether software stood in for it, so that its figures are invented.
    #[serde(default)]
    pub simulated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stream {
    pub device: u32,
    pub number: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// Tells apart builds under one name; 0 where the runtime gives nothing to go by.
    pub binary: u64,
    /// Whether `--kernel-name` admits it.
    pub matched: bool,
}

/// What a range or a mark is called.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Label {
    /// Empty for the default one.
    pub domain: String,
    pub name: String,
}

/// The ranges open on a thread: one, and those of an earlier scope. Scope 0 has none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub outer: u32,
    pub label: u32,
}

/// What many rows have in common: which thread did what, and where.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub tid: u32,
    /// Absent for a range or a mark, whose times are the host's.
    pub stream: Option<u32>,
    pub work: Work,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Kernel {
        kernel: u32,
        global: [u64; 3],
        local: [u32; 3],
        scope: u32,
        /// The [`Profile::id`] of a selected launch.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        profile: Option<u32>,
    },
    Transfer(TransferKind),
    /// With its label.
    Range(u32),
    Mark(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TransferKind {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    HostToHost,
    Fill,
    Map,
}

impl TransferKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::HostToDevice => "host_to_device",
            Self::DeviceToHost => "device_to_host",
            Self::DeviceToDevice => "device_to_device",
            Self::HostToHost => "host_to_host",
            Self::Fill => "fill",
            Self::Map => "map",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub launches: u64,
    pub transfers: u64,
}

/// One launch, transfer, range or mark. Times are nanoseconds on the host's `CLOCK_MONOTONIC`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub site: u32,
    pub launch_ns: u64,
    /// 0 for a kernel.
    pub bytes: u64,
    pub time: Result<Span, NoTime>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start_ns: u64,
    pub duration_ns: u64,
}

impl Span {
    pub fn end_ns(self) -> u64 {
        self.start_ns.saturating_add(self.duration_ns)
    }
}

/// Why a row has no device time. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoTime {
    NeverArrived = 0,
    Failed = 1,
    Unavailable = 2,
}

/// One launch that `profile` selected.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    /// From 1, in the order of selection.
    pub id: u32,
    pub kernel: String,
    pub pid: u32,
    pub device: u32,
    pub samples_ns: Vec<u64>,
    /// Why it was not replayed.
    pub reason: Option<String>,
    /// Hardware counters, by the runtime's own names.
    pub counters: BTreeMap<String, f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probed: Option<crate::Probed>,
    /// Its folder, relative to the run. It is looked for as the run is opened.
    #[serde(skip)]
    pub capture: Option<std::path::PathBuf>,
    pub notes: Vec<String>,
}
