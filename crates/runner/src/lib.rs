//! Runs one kernel with no program. It is an ordinary child of the controller, and does not know
//! that it is being profiled.

mod ascend;
mod cann;
mod capture;
mod config;
mod fields;

pub use ascend::run;
pub use capture::run as run_capture;
pub use config::{Config, Mode};
