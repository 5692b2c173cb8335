//! What instrumentation found out about a launch. The serialised names are the stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Probed {
    pub plugins: Vec<Findings>,
    pub passes: Vec<ProbePass>,
    pub ceilings: Option<Ceilings>,
    /// Why something is missing.
    pub notes: Vec<String>,
}

/// One plugin's results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub plugin: String,
    pub metrics: BTreeMap<String, f64>,
    pub tables: Vec<Table>,
    pub notes: Vec<String>,
    /// Present if the plugin saw a sample of the accesses.
    pub sampled: Option<Sample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub recorded: u64,
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
    /// Each has a cell for each column.
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    Whole(i64),
    Number(f64),
    /// Empty for no value.
    Text(String),
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(number) => Some(number as f64),
            Self::Number(number) => Some(number),
            Self::Text(_) => None,
        }
    }
}

/// A run of the instrumented kernel. Its time is never the launch's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProbePass {
    pub name: String,
    pub duration_ns: u64,
}

/// The best rates that the device reached, per second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ceilings {
    /// By type.
    pub operations: BTreeMap<String, f64>,
    pub cache_bytes: f64,
    /// By the size of the data.
    pub memory_bytes: BTreeMap<u64, f64>,
}
