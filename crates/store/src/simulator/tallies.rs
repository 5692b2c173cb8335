//! What a run keeps of a simulated launch. The serialised names are the stored format.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::file::{read_json, write_json};

/// In a launch's result folder.
pub const FOLDER: &str = "simulator";
const FILE: &str = "simulation.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Simulation {
    /// With the suffix of a mixed kernel. Absent for logs that another tool collected.
    pub symbol: Option<String>,
    pub soc: String,
    pub mhz: u32,
    /// Whether softnpu's stand-in wrote the logs.
    pub stand_in: bool,
    pub unread_lines: u64,
    pub notes: Vec<String>,
    pub cores: Vec<CoreTally>,
    /// Source lines over all cores, the most costly first.
    pub lines: Vec<Cost>,
    /// The most costly instructions, likewise.
    pub instructions: Vec<Cost>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CoreTally {
    pub name: String,
    pub instructions: u64,
    pub cache_misses: u64,
    pub first_tick: u64,
    /// From the first start to the last end.
    pub cycles: u64,
    /// Those in which any instruction was under way.
    pub running_cycles: u64,
    pub pipes: Vec<PipeTally>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PipeTally {
    pub name: String,
    pub instructions: u64,
    pub busy_cycles: u64,
    /// The cycles in which it was not busy and waited, by what it waited for.
    pub waits: BTreeMap<String, u64>,
}

/// A line's or an instruction's part of the pipes' busy and waiting cycles.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    /// `file:line`, or an address with its instruction.
    pub place: String,
    pub executions: u64,
    pub busy_cycles: u64,
    pub wait_cycles: u64,
    /// Of a line whose file could be read.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

impl Cost {
    /// The file and the line's number.
    pub fn line(&self) -> Option<(&str, u64)> {
        let (file, number) = self.place.rsplit_once(':')?;
        Some((file, number.parse().ok()?))
    }
}

impl Simulation {
    /// `folder` is the [`FOLDER`] itself.
    pub fn write(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(FILE), self)
    }

    /// From a launch's folder, if it has one.
    pub(crate) fn read(launch: &Path) -> Option<Result<Self>> {
        Some(launch.join(FOLDER).join(FILE)).filter(|file| file.exists()).map(|it| read_json(&it))
    }
}
