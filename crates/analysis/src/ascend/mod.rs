//! From an Ascend launch's raw counters to its metrics.
//!
//! A [`Signal`] is something that a core counts, and each chip says which events make it up. Every
//! formula is written over signals, so the same tables give both the results and the passes to run.

mod advice;
mod chips;
mod columns;
mod duration;
mod events;
mod formula;
mod headers;
mod launch;
mod occupancy;
mod plan;
mod records;
mod roofs;
mod row;
mod signal;
mod stored;
mod summary;
mod timeline;

pub use chips::Chip;
pub use columns::Table;
pub use formula::{Traffic, Value};
pub use launch::{KernelKind, Launch, analyse};
pub use occupancy::{CoreLoad, Occupancy};
pub use plan::{Plan, counter_plans, plan};
pub use protocol::ascend::{Block, CoreKind};
pub use roofs::{Chart, Rooflines};
pub use row::Row;
pub use signal::{Path, Pipe, Signal};
pub use stored::launch_in;
pub use summary::{column_names, detail_names};
