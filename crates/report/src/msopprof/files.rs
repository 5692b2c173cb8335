//! The result files of one launch.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use analysis::ascend::Launch;
use store::{Error, Result};

use super::basic_info::{self, Field};
use super::{tables, viewer};

/// Into an existing `folder`. `csv_suffix` follows the name of each CSV file.
pub fn write_launch(launch: &Launch, folder: &Path, csv_suffix: &str) -> Result<()> {
    let csv = |name: &str| folder.join(format!("{name}{csv_suffix}.csv"));
    let mut fields = Vec::from(basic_info::fields(launch));
    fields.retain(|(name, _)| *name != basic_info::MIX_BLOCK_DIM || !launch.chip.is_unified());
    write_basic_info(&fields, launch.simulated, folder, csv_suffix)?;
    for table in &launch.tables {
        write_file(&csv(&table.group.name()), |out| tables::metrics(launch, table, out))?;
    }
    write_file(&folder.join("visualize_data.bin"), |out| viewer::write(launch, out))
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

fn write_file(path: &Path, fill: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<()> {
    let mut bytes = Vec::new();
    // The viewer refuses a file that others can write.
    let open = || OpenOptions::new().write(true).create(true).truncate(true).mode(0o640).open(path);
    let written = fill(&mut bytes).and_then(|()| open()?.write_all(&bytes));
    written.map_err(|cause| Error::Io { action: "write", path: path.into(), cause })
}
