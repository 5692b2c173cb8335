//! The ground truth that tests compare a profile with: a line for each thing that a device did.

use std::fmt::Arguments;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use crate::settings::SETTINGS;

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = SETTINGS.tally.as_ref()?.join(format!("{}.tsv", std::process::id()));
    let file = File::options().create(true).append(true).open(&path);
    Some(file.unwrap_or_else(|cause| panic!("softnpu cannot write {}: {cause}", path.display())))
});

pub fn is_kept() -> bool {
    SETTINGS.tally.is_some()
}

/// Unbuffered, so that it is whole however the process ends.
pub fn note(line: Arguments) {
    if let Some(mut file) = FILE.as_ref() {
        file.write_all(format!("{line}\n").as_bytes()).expect("softnpu cannot write its tally");
    }
}
