//! Simulator mode, from the command line to the files.

mod bad_logs;
mod features;
mod oracle;
mod results;
