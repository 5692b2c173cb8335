//! Computes results from a stored run, and from nothing else.

#![forbid(unsafe_code)]

pub mod agreement;
pub mod ascend;
mod busy;
pub mod cuda;
pub mod diff;
mod durations;
mod explain;
pub mod findings;
mod groups;
pub mod names;
pub mod picture;
mod probed;
mod profiles;
mod ranges;
pub mod ranks;
pub mod replay;
mod results;
mod roofline;
mod scan;
pub mod simulator;
pub mod source_map;
mod summarise;
pub mod timeline;
pub mod top;
pub mod watch;

pub use durations::{Distribution, Timing};
pub use explain::{PARTIAL, counted};
pub use groups::{MetricGroup, MetricGroups};
pub use probed::PluginTable;
pub use results::*;
pub use roofline::{Bound, Roofline, RooflinePoint};
pub use summarise::summarise;
