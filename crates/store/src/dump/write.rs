//! Writes a dump of ours.

use std::path::Path;

use super::{
    AI_CPU_FILE, COLLECTION_FILE, Dump, INFO_FILE, L2_FILE, STAMPS_FILE, Stored, TASK_LOG_FILE,
    pass_file,
};
use crate::FORMAT;
use crate::error::Result;
use crate::file::{replace, write_json};
use crate::folder::create_folder;

impl Dump {
    /// `folder` is the `dump/` itself, and is created.
    pub fn write(&self, folder: &Path) -> Result<()> {
        create_folder(folder)?;
        for (index, bytes) in self.counters.iter().enumerate() {
            replace(&folder.join(pass_file(index + 1)), bytes)?;
        }
        for (name, bytes) in [
            (TASK_LOG_FILE, &self.task_log),
            (L2_FILE, &self.l2),
            (STAMPS_FILE, &self.stamps),
            (AI_CPU_FILE, &self.ai_cpu),
        ] {
            if !bytes.is_empty() {
                replace(&folder.join(name), bytes)?;
            }
        }
        let (kernel, collection) = (self.info.name.clone(), self.collection.clone());
        write_json(&folder.join(COLLECTION_FILE), &Stored { format: FORMAT, kernel, collection })?;
        // Last, since this file is what makes the folder a dump.
        replace(&folder.join(INFO_FILE), self.info.to_text().as_bytes())
    }
}

/// Adds the kernel's ELF, and its address on the device or 0, to the dump in `folder`.
pub fn write_kernel(folder: &Path, binary: &[u8], address: u64) -> Result<()> {
    create_folder(folder)?;
    replace(&folder.join(super::BINARY_FILE), binary)?;
    replace(&folder.join(super::ADDRESS_FILE), format!("{address:#x}").as_bytes())
}
