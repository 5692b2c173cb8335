//! Computes results from a stored run, and from nothing else.

#![forbid(unsafe_code)]

mod busy;
mod durations;
mod explain;
pub mod names;
mod ranges;
mod results;
mod summarise;

pub use durations::Timing;
pub use results::*;
pub use summarise::summarise;
