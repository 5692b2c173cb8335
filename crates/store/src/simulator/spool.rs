//! Where logs gather while the program runs: the simulator's own files, and below
//! them a folder for each selected launch.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use protocol::ascend::simulator::{CACHE, ENDS, LogName, STARTS};

use super::logs::{CoreName, Unit, age_of};
use crate::error::{Result, cannot};
use crate::run::children;

const FOLDER: &str = "tmp_dump";

#[derive(Clone)]
pub struct Spool {
    /// What the simulator is told to write into.
    pub folder: PathBuf,
}

impl Spool {
    pub fn of(run: &Path) -> Self {
        Self { folder: run.join(FOLDER) }
    }

    pub fn launch(&self, profile: u32) -> PathBuf {
        self.folder.join(profile.to_string())
    }

    /// Empties the simulator's files, into the folder of `profile` if there is one.
    pub fn take_logs(&self, profile: Option<u32>) -> Result<()> {
        for file in children(&self.folder)? {
            let Some(age) = age_of(&file).filter(|_| file.metadata().is_ok_and(|it| it.len() > 0))
            else {
                continue;
            };
            let copy = profile.map(|it| self.launch(it).join(file.file_name().unwrap_or_default()));
            let empty = || File::options().write(true).truncate(true).open(&file).map(drop);
            // The simulator holds the newest part of each log open.
            let taken = match (age, copy) {
                (0, Some(copy)) => fs::copy(&file, copy).and_then(|_| empty()),
                (0, None) => empty(),
                (_, Some(copy)) => fs::rename(&file, copy),
                (_, None) => fs::remove_file(&file),
            };
            taken.map_err(cannot("move", &file))?;
        }
        Ok(())
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Writes one process's streamed lines into the files that the simulator would have. After a failed
/// write it discards what it is given, so that the rings keep being drained.
pub struct LogWriter {
    spool: Spool,
    profile: u32,
    files: HashMap<LogName, BufWriter<File>>,
    written: Result<()>,
}

impl LogWriter {
    pub fn new(spool: Spool) -> Self {
        Self { spool, profile: 0, files: HashMap::new(), written: Ok(()) }
    }

    pub fn line(&mut self, profile: u32, log: LogName, line: &[u8]) {
        if self.written.is_ok() {
            self.written = self
                .write(profile, log, line)
                .map_err(|cause| cannot("write in", &self.spool.folder)(cause));
        }
    }

    pub fn finish(mut self) -> Result<()> {
        let closed = self.close();
        self.written.and(closed.map_err(cannot("write in", &self.spool.folder)))
    }

    fn write(&mut self, profile: u32, log: LogName, line: &[u8]) -> std::io::Result<()> {
        if std::mem::replace(&mut self.profile, profile) != profile {
            self.close()?;
        }
        let file = match self.files.entry(log) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let path = self.spool.launch(profile).join(file_name(log));
                entry.insert(BufWriter::new(File::options().create(true).append(true).open(path)?))
            }
        };
        file.write_all(line).and_then(|()| file.write_all(b"\n"))
    }

    fn close(&mut self) -> std::io::Result<()> {
        self.files.drain().try_for_each(|(_, mut file)| file.flush())
    }
}

fn file_name(LogName { core: number, unit, kind }: LogName) -> String {
    let unit =
        Some(unit.checked_sub(1).map_or((Unit::Cube, 0), |index| (Unit::Vector, index.into())));
    let (unit, kind) = match kind {
        STARTS => (unit, "instr_popped_log"),
        ENDS => (unit, "instr_log"),
        CACHE => (unit, "ifu.icache_log"),
        _ => (None, "mte_log"),
    };
    format!("{}.{kind}.dump", CoreName { number, unit })
}
