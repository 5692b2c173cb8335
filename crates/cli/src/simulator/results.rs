//! From a launch's logs to its results, with a progress bar.

use std::path::Path;

use analysis::simulator::{Study, Subject};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use report::msopprof::{console, simulator};
use store::simulator::Logs;

use super::Request;

pub fn analyse(request: &Request, logs: &Logs, folder: &Path, csv_suffix: &str) -> Result<()> {
    let study = Study::open(logs, &request.options())?;
    let style = ProgressStyle::with_template(
        "Reading the logs {wide_bar} {bytes} of {total_bytes}, {eta} left",
    )?;
    let bar = ProgressBar::new(study.subjects.iter().map(Subject::bytes).sum());
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    bar.tick();
    let simulation = simulator::write(&study, folder, csv_suffix, &|core| bar.inc(core.bytes()))?;
    drop(bar);
    print!("{}", console::simulation(&simulation));
    Ok(())
}
