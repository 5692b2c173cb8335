//! msopprof's results for Ascend launches: its files, its folder tree and its console lines.

mod basic_info;
pub mod console;
mod files;
pub mod simulator;
mod tables;
mod viewer;

use std::path::{Path, PathBuf};

use analysis::MetricGroups;
use analysis::ascend::{Block, CoreKind, Launch, analyse};
use store::dump::{self, Dump};
use store::{Error, Result};

pub use files::write_launch;

/// What marks every result of a simulated device.
const SIMULATED: &str = "These figures are from a simulated device, not from an NPU";

/// One more launch is done.
pub struct Progress<'a> {
    pub done: usize,
    pub total: usize,
    /// Where its dump was found.
    pub source: &'a Path,
    /// Its results, and their folder relative to the run.
    pub outcome: std::result::Result<(&'a Launch, &'a Path), &'a Error>,
}

/// Analyses every dump in or below `source`, and writes msopprof's tree of results in `run`.
///
/// Dumps that lie in `run` are moved to their places in the tree, and others are copied there.
/// `wanted` replaces the groups that they were collected for. One bad dump does not stop the
/// others: the result is how many failed.
pub fn write_tree(
    source: &Path,
    run: &Path,
    wanted: Option<&MetricGroups>,
    progress: &mut dyn FnMut(Progress),
) -> Result<usize> {
    let found = dump::find(source)?;
    let (total, mut done, mut failed) = (found.len(), 0, 0);
    let mut report = |source: &Path, outcome: std::result::Result<(&Launch, &Path), &Error>| {
        (done, failed) = (done + 1, failed + usize::from(outcome.is_err()));
        progress(Progress { done, total, source, outcome });
    };
    // The shape of the tree depends on all of the launches.
    let described = found.into_iter().filter_map(|path| {
        let info = Dump::read_info(&path).inspect_err(|error| report(&path, Err(error))).ok()?;
        Some((path, info))
    });
    let (paths, infos): (Vec<PathBuf>, Vec<_>) = described.unzip();
    for (path, folder) in paths.iter().zip(dump::result_folders(&infos)) {
        let written = read_launch(path, wanted).and_then(|launch| {
            dump::place(path, run, &folder)?;
            write_launch(&launch, &run.join(&folder.path), &folder.csv_suffix).map(|()| launch)
        });
        report(path, written.as_ref().map(|launch| (launch, folder.path.as_path())));
    }
    Ok(failed)
}

/// The results of one `dump/` folder.
pub fn read_launch(dump: &Path, wanted: Option<&MetricGroups>) -> Result<Launch> {
    analyse(&Dump::read(dump)?, wanted)
        .map_err(|cause| Error::Unsupported { path: dump.into(), cause })
}

fn kind_name(kind: CoreKind) -> &'static str {
    if kind == CoreKind::Cube { "cube" } else { "vector" }
}

/// `vector1`
fn sub_block_name(block: Block) -> String {
    format!("{}{}", kind_name(block.kind), block.sub_block)
}
