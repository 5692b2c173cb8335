//! Reads a dump, ours or msopprof's, and refuses one whose numbers would come out wrong.

use std::io::ErrorKind;
use std::path::Path;

use protocol::ascend::{Family, Format, L2_RECORD_BYTES, PMU_RECORD_BYTES, has_magic};

use super::{
    AI_CPU_FILE, AI_CPU_RECORD_BYTES, BasicInfo, COLLECTION_FILE, Dump, L2_FILE, STAMPS_FILE,
    Stored, TASK_LOG_FILE, pass_file, releases,
};
use crate::FORMAT;
use crate::error::{Error, Result, cannot, damaged};
use crate::file::{self, read_json};
use crate::run::children;

impl Dump {
    pub fn read(folder: &Path) -> Result<Self> {
        let unsupported = |cause| Error::Unsupported { path: folder.into(), cause };
        let (info, stored) = read_description(folder)?;
        let family = Family::of_soc(&info.soc)
            .ok_or_else(|| unsupported(format!("the chip {:?} is not known", info.soc)))?;
        let pass_count = match &stored {
            Some(stored) => stored.collection.passes.len(),
            None => last_pass_number(folder)?,
        };
        let read_pass = |number| {
            let file = folder.join(pass_file(number));
            let bytes = file::read(&file).map_err(cannot("read", &file))?;
            // What precedes the counts in an HWTS record is not known.
            check(&file, bytes, PMU_RECORD_BYTES, family.format != Format::Hwts)
        };
        let read_optional = |name, record_bytes, with_magic| {
            let file = folder.join(name);
            match file::read(&file) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
                bytes => {
                    check(&file, bytes.map_err(cannot("read", &file))?, record_bytes, with_magic)
                }
            }
        };
        let mut dump = Self {
            counters: (1..=pass_count).map(read_pass).collect::<Result<_>>()?,
            task_log: read_optional(TASK_LOG_FILE, family.task_log_bytes, true)?,
            l2: read_optional(L2_FILE, L2_RECORD_BYTES, false)?,
            // Those of an LCCL kernel have another size.
            stamps: read_optional(STAMPS_FILE, 1, false)?,
            ai_cpu: read_optional(AI_CPU_FILE, AI_CPU_RECORD_BYTES, false)?,
            info,
            ..Self::default()
        };
        dump.collection = match stored {
            Some(stored) => stored.collection,
            None => releases::recognise(family, &dump).map_err(unsupported)?,
        };
        let mut passes = dump.collection.passes.iter();
        if passes.any(|pass| pass.cube.len().max(pass.vector.len()) > family.slots) {
            let cause =
                format!("a pass lists more events than the chip's {} counters", family.slots);
            return Err(damaged(&folder.join(COLLECTION_FILE), cause));
        }
        Ok(dump)
    }

    /// Without the records.
    pub fn read_info(folder: &Path) -> Result<BasicInfo> {
        read_description(folder).map(|(info, _)| info)
    }
}

fn read_description(folder: &Path) -> Result<(BasicInfo, Option<Stored>)> {
    let (info, file) = (BasicInfo::read(folder)?, folder.join(COLLECTION_FILE));
    if !file.exists() {
        return Ok((info, None));
    }
    match read_json::<Stored>(&file)? {
        Stored { format: found, .. } if found > FORMAT => {
            Err(Error::NewerFormat { path: file, found })
        }
        stored => Ok((BasicInfo { name: stored.kernel.clone(), ..info }, Some(stored))),
    }
}

fn last_pass_number(folder: &Path) -> Result<usize> {
    let files = children(folder)?;
    let names = files.iter().filter_map(|file| file.file_name()?.to_str());
    let numbers = names.filter_map(|name| name.strip_prefix("DeviceProf")?.strip_suffix(".bin"));
    Ok(numbers.filter_map(|number| number.parse().ok()).max().unwrap_or(0))
}

fn check(file: &Path, bytes: Vec<u8>, record_bytes: usize, with_magic: bool) -> Result<Vec<u8>> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(damaged(file, "it is a Git LFS pointer: run 'git lfs pull'"));
    }
    if !bytes.len().is_multiple_of(record_bytes) {
        let cause = format!(
            "its {} bytes are not whole records of {record_bytes}: it was cut short, or copied as text",
            bytes.len()
        );
        return Err(damaged(file, cause));
    }
    match bytes.chunks(record_bytes).position(|record| with_magic && !has_magic(record)) {
        Some(index) => Err(damaged(file, format!("record {} is not a device's record", index + 1))),
        None => Ok(bytes),
    }
}
