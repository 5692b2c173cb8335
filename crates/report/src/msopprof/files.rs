//! The result files of one launch.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use analysis::ascend::Launch;
use store::{Error, Result};

use super::basic_info::{self, Field};
use super::{tables, viewer};

pub(super) const VIEWER_FILE: &str = "visualize_data.bin";

/// Into an existing `folder`. `csv_suffix` follows the name of each CSV file.
pub fn write_launch(launch: &Launch, folder: &Path, csv_suffix: &str) -> Result<()> {
    let csv = |name: &str| folder.join(format!("{name}{csv_suffix}.csv"));
    let mut fields = Vec::from(basic_info::fields(launch));
    fields.retain(|(name, _)| *name != basic_info::MIX_BLOCK_DIM || !launch.chip.is_unified());
    write_basic_info(&fields, launch.simulated, folder, csv_suffix)?;
    for table in &launch.tables {
        write_file(&csv(&table.group.name()), |out| tables::metrics(launch, table, out))?;
    }
    write_file(&folder.join(VIEWER_FILE), |out| viewer::write(launch, out))
}

pub fn write_basic_info(
    fields: &[Field],
    simulated: bool,
    folder: &Path,
    csv_suffix: &str,
) -> Result<()> {
    write_file(&folder.join(format!("OpBasicInfo{csv_suffix}.csv")), |out| {
        tables::basic_info(fields, simulated, out)
    })
}

pub(super) fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> Result<()> {
    let mut bytes = Vec::new();
    fill(&mut bytes).and_then(|()| create(path)?.write_all(&bytes)).map_err(cannot_write(path))
}

pub(super) fn create(path: &Path) -> io::Result<File> {
    // The viewer refuses a file that others can write.
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o640).open(path)
}

pub(super) fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { action: "write", path: path.into(), cause }
}
