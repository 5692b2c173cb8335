//! One launch on Ascend's simulator: the folder of its logs, and the tallies that a run keeps.

mod lines;
mod logs;
mod tallies;

pub use lines::for_each_line;
pub use logs::{CoreLogs, CoreName, Logs, Origin, Unit};
pub use tallies::*;
