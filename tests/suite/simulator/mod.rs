//! Simulator mode, from the command line to the files.

mod bad_logs;
mod features;
mod oracle;
mod results;
#[path = "../../support/shared_data.rs"]
mod shared_data;
