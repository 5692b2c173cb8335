//! Runs one kernel with no program. It is an ordinary child of the controller, and does not know
//! that it is being profiled.

mod ascend;
mod cann;
mod config;
mod fields;
pub mod replay;
pub mod trial;

pub use ascend::run;
pub use config::{Config, Mode};
