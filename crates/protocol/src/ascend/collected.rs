//! Which counters to read for a selected launch, and the raw bytes that come of it.

use serde::{Deserialize, Serialize};

use super::TaskId;

/// For the chips of one family.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CounterPlan {
    pub chip_code: u8,
    pub passes: Vec<Events>,
    /// Whether the L2 channel is read, in a pass of its own after the others.
    pub l2: bool,
    /// Whether to count only between the marks that a kernel sets.
    pub between_marks: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Events {
    pub cube: Vec<u16>,
    pub vector: Vec<u16>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collected {
    /// With the suffix of a mixed kernel.
    pub symbol: Vec<u8>,
    pub soc: String,
    pub blocks: u32,
    pub simulated: bool,
    pub is_mc2: bool,
    pub is_lccl: bool,
    pub has_simt: bool,
    /// The driver's answers.
    pub current_mhz: Option<u32>,
    pub rated_mhz: Option<u32>,
    pub counter_khz: Option<u32>,
    pub cube_cores: Option<u32>,
    pub memory_vendor: Option<u32>,
    /// The kernel's ELF, and its address on the device or 0.
    pub binary: Vec<u8>,
    pub address: u64,
    pub passes: Vec<CollectedPass>,
    pub l2: Vec<u8>,
    /// The kernel's own timestamps.
    pub stamps: Vec<u8>,
    /// What an MC2 operator's AI CPU half reported.
    pub ai_cpu: Vec<u8>,
    /// The start and end records of the `timed` tasks, and of those that served an MC2 operator.
    pub task_log: Vec<u8>,
    pub timed: Vec<TaskId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CollectedPass {
    pub events: Events,
    pub task: TaskId,
    pub records: Vec<u8>,
}

impl CounterPlan {
    pub fn pass_count(&self) -> usize {
        self.passes.len() + usize::from(self.l2)
    }
}
