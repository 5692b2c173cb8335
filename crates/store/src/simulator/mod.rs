//! One launch on Ascend's simulator: its logs, where they gather, and the tallies that a run keeps.

mod lines;
mod logs;
mod spool;
mod tallies;

pub use lines::for_each_line;
pub(crate) use logs::ORIGIN_FILE;
pub use logs::{CoreLogs, CoreName, Logs, Origin, Unit};
pub use spool::{LogWriter, Spool};
pub use tallies::*;
