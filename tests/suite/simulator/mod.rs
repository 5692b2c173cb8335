//! Simulator mode, from the command line to the files.

mod bad_logs;
mod features;
mod oracle;
pub mod results;
pub mod runs;
mod timeline_detail;
