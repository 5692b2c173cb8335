//! A stand-in for the model in Ascend's simulator. `docs/softnpu.md` is its manual.
//!
//! It runs no code. For each kernel that the driver tells of, it invents a `program`, gives its
//! instructions times on a `schedule`, and writes that to `files` or hands it to callbacks.

mod exports;
mod files;
mod program;
mod schedule;

use std::io;
use std::path::Path;

use files::{Dialect, Files};
use program::Place;

/// Writes a 910B's instruction and cache logs. Each third core is a cube core.
pub fn write_logs(folder: &Path, cores: u32, instructions_each: usize) -> io::Result<()> {
    let mut files = Files::new(folder.into(), Dialect::Ascend910B);
    for core in 0..cores {
        let place = Place { block: core / 3, unit: core % 3 };
        let code = if place.is_cube() { 0x10d1_2000 } else { 0x10d3_2000 };
        let run = schedule::run(place, code, instructions_each, 2000);
        run.iter()
            .filter(|record| record.is_basic())
            .try_for_each(|record| files.write(place, record))?;
    }
    files.flush()
}
