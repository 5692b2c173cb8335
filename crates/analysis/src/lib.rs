//! Computes results from a stored run, and from nothing else.

#![forbid(unsafe_code)]

pub mod ascend;
mod busy;
pub mod cuda;
mod durations;
mod explain;
mod groups;
pub mod names;
mod probed;
mod profiles;
mod ranges;
mod results;
mod roofline;
pub mod source_map;
mod summarise;

pub use durations::Timing;
pub use groups::{MetricGroup, MetricGroups};
pub use probed::PluginTable;
pub use results::*;
pub use roofline::{Bound, Roofline, RooflinePoint};
pub use summarise::summarise;
