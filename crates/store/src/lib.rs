//! The run folder: written as the program runs, and readable after a crash at any moment.
//! `docs/formats.md` describes it.

#![forbid(unsafe_code)]

pub mod capture;
pub mod dump;
mod error;
mod file;
mod folder;
mod frame;
mod import;
mod job;
mod model;
mod orders;
mod part_reader;
mod part_writer;
mod probed;
mod rows;
mod run;
pub mod simulator;
pub mod watch;

pub use error::{Error, Result};
pub use file::read_input;
pub use folder::{RunFolder, create_folder};
pub use job::{ClockReading, Member, Membership, Ticket};
pub use model::*;
pub use orders::{Order, Orders};
pub use part_reader::{Block, Part};
pub use part_writer::PartWriter;
pub use probed::*;
pub use run::Run;

/// The version of the run folder that this release writes.
pub const FORMAT: u32 = 1;

const MANIFEST_FILE: &str = "run.json";
const PARTS_FOLDER: &str = "parts";
const PROFILE_FILE: &str = "launch.json";
