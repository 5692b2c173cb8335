//! Instruments Ascend launches with the vendor's probes and toolchain, and decodes what they record.

mod blocks;
mod chart;
mod control;
pub mod fuzzing;
mod kernel;
mod l2;
mod moves;
mod operands;
mod probe;
mod results;
mod samples;
mod timelines;
mod toolchain;

use std::fs::File;

use anyhow::{Context as _, Result, anyhow, ensure};
use foldhash::HashMap;
use parking_lot::Mutex;
use protocol::ascend::probes::{Launch, Pass, PassResult};
use store::{Cell, Probed, Table};

pub use self::control::main as write_control_file;
use self::kernel::Kernel;
use self::probe::Probe;
use self::toolchain::Toolchain;
pub use self::toolchain::tools;
use crate::context::Context;

#[derive(Default)]
pub struct Ascend {
    /// By profile.
    planned: Mutex<HashMap<u32, Planned>>,
}

struct Planned {
    kernel: Kernel,
    /// One for each pass, with the map that the tools wrote for it, if any.
    probes: Vec<(Probe, String)>,
    notes: Vec<String>,
}

impl Ascend {
    /// Also gives what is known if there are no passes.
    pub fn plan(
        &self,
        context: &Context,
        profile: u32,
        launch: Result<Launch, String>,
    ) -> Result<(Vec<Pass>, Probed)> {
        let launch = launch.map_err(|why| anyhow!(why))?;
        ensure!(!launch.binary.is_empty(), "its binary was not seen being loaded");
        let (mut passes, mut probes, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let wanted = Probe::wanted(&context.wanted, &launch, &mut notes);
        let kernel = Kernel::new(launch);
        let toolchain = Toolchain { builds: &context.builds, kernel: &kernel };
        for probe in wanted {
            let built = toolchain.instrument(probe, &context.wanted.instruction_pipes);
            match built.and_then(|(binary, map)| Ok((probe.pass(&kernel, binary, &map)?, map))) {
                Ok((pass, map)) => (passes.push(pass), probes.push((probe, map))).0,
                Err(why) => notes.push(format!("No {probe}: {why:#}.")),
            }
        }
        let so_far = Probed { notes: notes.clone(), ..Probed::default() };
        if !passes.is_empty() {
            self.planned.lock().insert(profile, Planned { kernel, probes, notes });
        }
        Ok((passes, so_far))
    }

    /// `job` holds the results' blocks.
    pub fn finish(
        &self,
        context: &Context,
        profile: u32,
        results: Vec<Result<PassResult, String>>,
        job: &File,
    ) -> Result<Probed> {
        let Planned { kernel, probes, notes } =
            self.planned.lock().remove(&profile).context("it has no plan")?;
        let mut found = results::Found::new(context, &kernel, notes);
        for ((probe, map), result) in probes.into_iter().zip(results) {
            let decoded =
                result.map_err(|why| anyhow!(why)).and_then(|it| found.add(probe, &map, &it, job));
            found.notes.extend(decoded.err().map(|why| format!("No {probe}: {why:#}.")));
        }
        Ok(found.finish())
    }
}

/// Little-endian fields by offset. Past the end, they read as 0.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn get<const BYTES: usize>(self, at: usize) -> u64 {
        let bytes = self.0.get(at..at + BYTES).unwrap_or_default();
        bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}

fn table<const N: usize>(
    name: &str,
    columns: [&str; N],
    rows: impl IntoIterator<Item = [Cell; N]>,
) -> Table {
    let rows = rows.into_iter().map(Vec::from).collect();
    Table { name: name.into(), columns: columns.map(String::from).into(), rows }
}

fn whole(number: u64) -> Cell {
    Cell::Whole(number.try_into().unwrap_or(i64::MAX))
}

fn text(text: impl Into<String>) -> Cell {
    Cell::Text(text.into())
}

fn address(offset: u64) -> Cell {
    text(format!("{offset:#x}"))
}

/// Empty where there is nothing to take a share of.
fn percentage(part: u64, all: u64) -> Cell {
    if all == 0 { text("") } else { Cell::Number(100.0 * part as f64 / all as f64) }
}
