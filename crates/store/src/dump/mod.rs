//! The `dump/` folder of one launch on an Ascend device: the channels' raw bytes, in msopprof's
//! files. Ours also says what was counted, which for msopprof's has to be recognised.

mod info;
mod read;
mod releases;
mod tree;
mod write;

use protocol::ascend::{CoreKind, TaskId};
use serde::{Deserialize, Serialize};

pub use info::BasicInfo;
pub use releases::Habits;
pub use tree::{ResultFolder, find, result_folders, time_suffix};
pub use write::write_kernel;

/// In a launch's folder.
pub const FOLDER: &str = "dump";
const INFO_FILE: &str = "op_basic_info.txt";
const COLLECTION_FILE: &str = "collection.json";
const TASK_LOG_FILE: &str = "duration.bin";
const L2_FILE: &str = "L2Cache.bin";
pub const BINARY_FILE: &str = "aicore_binary.o";
pub(crate) const ADDRESS_FILE: &str = "pc_start_addr.txt";
const STAMPS_FILE: &str = "aic_timestamp.bin";
const AI_CPU_FILE: &str = "aicpu.bin";

pub const STAMP_BYTES: usize = 24;
pub const AI_CPU_RECORD_BYTES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dump {
    pub info: BasicInfo,
    pub collection: Collection,
    /// The PMU channel's bytes, for each of the collection's passes.
    pub counters: Vec<Vec<u8>>,
    pub task_log: Vec<u8>,
    pub l2: Vec<u8>,
    /// The kernel's own timestamps, and for an MC2 operator the AI CPU's channel.
    pub stamps: Vec<u8>,
    pub ai_cpu: Vec<u8>,
}

/// What the raw bytes do not say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collection {
    /// The names of the metric groups asked for; none for `BasicInfo`. msopprof does not keep them.
    pub groups: Option<Vec<String>>,
    pub passes: Vec<Pass>,
    /// The launch's timed repeats in the task log. Without any, it is the log's last kernel.
    pub timed: Vec<TaskId>,
    /// The launch's duration as the tracer saw it, for a launch that has no task log of its own.
    pub traced_ns: Option<u64>,
    /// These three are the driver's answers. The chip's usual figures stand in for absent ones.
    pub counter_khz: Option<u32>,
    pub cube_cores: Option<u32>,
    pub memory_vendor: Option<u32>,
    pub simulated: bool,
    #[serde(skip)]
    pub habits: Habits,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// Event ids in slot order, without padding. A 310P has only these.
    pub cube: Vec<u16>,
    pub vector: Vec<u16>,
    /// As the runtime names it. Without one, it is the task of the pass's last record.
    pub task: Option<TaskId>,
}

/// The content of [`COLLECTION_FILE`].
#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// The exact name, which a line of text cannot always hold.
    kernel: String,
    #[serde(flatten)]
    collection: Collection,
}

impl Dump {
    /// Adds what another start of the program collected of the same launch.
    pub fn with_pass(mut self, other: Self) -> Self {
        self.collection.passes.extend(other.collection.passes);
        self.collection.timed.extend(other.collection.timed);
        self.counters.extend(other.counters);
        self.task_log.extend(other.task_log);
        self.l2.extend(other.l2);
        self
    }
}

impl Pass {
    pub fn events(&self, kind: CoreKind) -> &[u16] {
        match kind {
            CoreKind::Cube => &self.cube,
            CoreKind::Vector => &self.vector,
        }
    }
}

/// `number` counts from 1.
fn pass_file(number: usize) -> String {
    format!("DeviceProf{number}.bin")
}
