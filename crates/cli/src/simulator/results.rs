//! From a launch's logs to its results, with a progress bar.

use std::fs;
use std::path::Path;

use analysis::simulator::{Options, Study, Subject};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use store::simulator::Logs;

pub fn analyse(logs: &Logs, options: &Options, folder: &Path, csv_suffix: &str) -> Result<()> {
    let study = Study::open(logs, options)?;
    let style = ProgressStyle::with_template(
        "Reading the logs {wide_bar} {bytes} of {total_bytes}, {eta} left",
    )?;
    let bar = ProgressBar::new(study.subjects.iter().map(Subject::bytes).sum());
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    bar.tick();
    report::msopprof::simulator::write(&study, folder, csv_suffix, &|core| bar.inc(core.bytes()))?;
    Ok(())
}

/// Moves what was `spooled` of a launch to `dump`, and analyses it into `folder`. Logs that were
/// streamed are then removed, unless they could not be analysed.
pub fn of_spooled(
    spooled: &Path,
    dump: &Path,
    options: &Options,
    folder: &Path,
    launches: usize,
) -> Result<()> {
    fs::rename(spooled, dump).with_context(|| format!("cannot move {}", spooled.display()))?;
    let logs = Logs::within(dump)?;
    anyhow::ensure!(!logs.cores.is_empty(), "the simulator logged no instruction of it");
    let csv_suffix = if launches > 1 { store::dump::time_suffix() } else { String::new() };
    analyse(&logs, options, folder, &csv_suffix)?;
    if logs.origin.as_ref().is_some_and(|origin| origin.streamed) {
        logs.remove()?;
    }
    Ok(())
}
