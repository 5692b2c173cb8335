//! Writes a dump of ours.

use std::fs;
use std::path::Path;

use super::{
    AI_CPU_FILE, COLLECTION_FILE, Dump, INFO_FILE, L2_FILE, STAMPS_FILE, Stored, TASK_LOG_FILE,
    pass_file,
};
use crate::FORMAT;
use crate::error::{Result, cannot};
use crate::folder::{create_folder, write_json};

impl Dump {
    /// `folder` is the `dump/` itself, and is created.
    pub fn write(&self, folder: &Path) -> Result<()> {
        create_folder(folder)?;
        for (index, bytes) in self.counters.iter().enumerate() {
            write_file(folder, &pass_file(index + 1), bytes)?;
        }
        for (name, bytes) in [
            (TASK_LOG_FILE, &self.task_log),
            (L2_FILE, &self.l2),
            (STAMPS_FILE, &self.stamps),
            (AI_CPU_FILE, &self.ai_cpu),
        ] {
            if !bytes.is_empty() {
                write_file(folder, name, bytes)?;
            }
        }
        let (kernel, collection) = (self.info.name.clone(), self.collection.clone());
        write_json(&folder.join(COLLECTION_FILE), &Stored { format: FORMAT, kernel, collection })?;
        // Last, since this file is what makes the folder a dump.
        write_file(folder, INFO_FILE, self.info.to_text().as_bytes())
    }
}

/// Adds the kernel's ELF, and its address on the device or 0, to the dump in `folder`.
pub fn write_kernel(folder: &Path, binary: &[u8], address: u64) -> Result<()> {
    create_folder(folder)?;
    write_file(folder, super::BINARY_FILE, binary)?;
    write_file(folder, super::ADDRESS_FILE, format!("{address:#x}").as_bytes())
}

fn write_file(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let file = folder.join(name);
    fs::write(&file, bytes).map_err(cannot("write", &file))
}
