//! Prints a run, with one file for each format.

#![forbid(unsafe_code)]

pub mod csv;
pub mod json;
mod listing;
pub mod msopprof;
pub mod plugin_tables;
pub mod table;
mod text;

pub use listing::Listing;
pub use text::printable;
