//! msopprof's tree of result folders, whose depth follows what was collected.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{BasicInfo, INFO_FILE};
use crate::RunFolder;
use crate::error::{Error, Result, cannot};

/// Where one launch's results go.
#[derive(Clone, Debug, PartialEq)]
pub struct ResultFolder {
    /// Relative to the run; empty for a run's only launch.
    pub path: PathBuf,
    /// What follows the name of each CSV file: a time stamp, unless it is the only launch.
    pub csv_suffix: String,
}

/// The dumps in or below `folder`, with launch 9 before launch 10.
pub fn find(folder: &Path) -> Result<Vec<PathBuf>> {
    let order = |entry: &DirEntry| (entry.file_name().len(), entry.file_name().to_owned());
    let mut entries = WalkDir::new(folder).sort_by_key(order).into_iter();
    let mut dumps = Vec::new();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(folder).to_owned();
            cannot("read", &path)(
                error.into_io_error().expect("links are not followed, so no loop"),
            )
        })?;
        if entry.path().join(INFO_FILE).exists() {
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
            dumps.push(entry.into_path());
        }
    }
    // A link as the root is the one that is followed, and then its folder was not skipped.
    dumps.dedup_by(|inner, outer| inner.starts_with(outer));
    if dumps.is_empty() { Err(Error::NoDump(folder.into())) } else { Ok(dumps) }
}

/// For all launches of a run, in their order: the root for a single one, `<kernel>/<n>` on one
/// device, and `device<id>/<kernel>/<n>` on several.
pub fn result_folders(launches: &[BasicInfo]) -> Vec<ResultFolder> {
    if let [_] = launches {
        return vec![ResultFolder { path: PathBuf::new(), csv_suffix: String::new() }];
    }
    let one_device = launches.iter().all(|launch| launch.device == launches[0].device);
    let csv_suffix = time_suffix();
    let mut counts = HashMap::new();
    let folders = launches.iter().map(|launch| {
        let device = launch.device.unwrap_or(0);
        let ordinal = *counts.entry((device, &launch.name)).and_modify(|n| *n += 1).or_insert(0);
        let path = RunFolder::profile_folder(device, &launch.name, ordinal);
        let path = path.iter().skip(one_device.into()).collect();
        ResultFolder { path, csv_suffix: csv_suffix.clone() }
    });
    folders.collect()
}

/// What follows the name of a CSV file that is written now.
pub fn time_suffix() -> String {
    jiff::Zoned::now().strftime("_%Y%m%d%H%M%S%3f").to_string()
}
