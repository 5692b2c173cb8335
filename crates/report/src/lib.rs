//! Prints a run, with one file for each format.

#![forbid(unsafe_code)]

pub mod chrome;
pub mod csv;
pub mod diff;
pub mod html;
pub mod json;
mod labels;
mod listing;
pub mod msopprof;
pub mod parquet;
pub mod perfetto;
pub mod plugin_tables;
mod ranks;
pub mod replay;
mod screen;
mod shorten;
pub mod simulations;
pub mod table;
mod text;
mod watch;

pub use listing::Listing;
pub use screen::Screen;
pub use text::{choice, printable};
