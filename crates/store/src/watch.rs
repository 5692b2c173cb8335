//! The `watch/` folder of a run: what was asked, and a folder for each process with what it saw.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use protocol::pattern::NamePatterns;
pub use protocol::watch::{Cause, Difference, Ending, Event, Launch};
use serde::{Deserialize, Serialize};

use crate::error::{Result, cannot, damaged};
use crate::file::{self, read_json, write_json};
use crate::folder::create_folder;
use crate::run::children;

const FOLDER: &str = "watch";
const OPTIONS_FILE: &str = "options.json";
const EVENTS_FILE: &str = "events.jsonl";
const LONGEST_EVENT: u64 = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub start: Option<String>,
    pub argument: Option<u32>,
    pub end: Option<String>,
    pub full_content: bool,
}

/// One process's folder.
pub struct Log {
    pub pid: u32,
    run: PathBuf,
    /// Relative to the run.
    folder: PathBuf,
}

impl Options {
    pub fn write(&self, run: &Path) -> Result<()> {
        create_folder(&run.join(FOLDER))?;
        write_json(&run.join(FOLDER).join(OPTIONS_FILE), self)
    }

    /// `None` for a run without `--watch`.
    pub fn read(run: &Path) -> Result<Option<Self>> {
        folders(run)?.first().map(|it| read_json(&run.join(it).join(OPTIONS_FILE))).transpose()
    }
}

impl Log {
    pub fn of(run: &Path, part: u32, pid: u32) -> Self {
        Self { pid, run: run.into(), folder: Path::new(FOLDER).join(format!("{part:06}-{pid}")) }
    }

    pub fn all(run: &Path) -> Result<Vec<Self>> {
        let mut logs = Vec::new();
        for folder in folders(run)? {
            let log = |path: PathBuf| {
                let name = path.file_name()?.to_str()?;
                let pid = name.split_once('-')?.1.parse().ok()?;
                Some(Self { pid, run: run.into(), folder: folder.join(name) })
            };
            logs.extend(children(&run.join(&folder))?.into_iter().filter_map(log));
        }
        Ok(logs)
    }

    /// The file, relative to the run, of a buffer that has changed `version` times.
    pub fn content(&self, buffer: u32, version: u64) -> PathBuf {
        self.folder.join(format!("buffer{buffer}_{version}.bin"))
    }

    pub fn add_content(&self, buffer: u32, version: u64, bytes: &[u8]) -> Result<()> {
        self.append(&self.content(buffer, version), bytes)
    }

    pub fn add_events(&self, events: &[Event]) -> Result<()> {
        let line = |event| serde_json::to_string(event).expect("it is plain data") + "\n";
        self.append(
            &self.folder.join(EVENTS_FILE),
            String::from_iter(events.iter().map(line)).as_bytes(),
        )
    }

    /// Those before any damage are given.
    pub fn for_each_event(&self, mut act: impl FnMut(Event)) -> Result<()> {
        let path = self.run.join(&self.folder).join(EVENTS_FILE);
        let mut file = BufReader::new(file::open(&path).map_err(cannot("read", &path))?);
        let (mut line, damaged) = (Vec::new(), |cause: io::Error| damaged(&path, cause));
        while (&mut file).take(LONGEST_EVENT).read_until(b'\n', &mut line).map_err(damaged)? > 0 {
            act(serde_json::from_slice(&line).map_err(|cause| damaged(cause.into()))?);
            line.clear();
        }
        Ok(())
    }

    /// It is the program's data, so only its owner may read it.
    fn append(&self, file: &Path, bytes: &[u8]) -> Result<()> {
        create_folder(&self.run.join(&self.folder))?;
        let path = self.run.join(file);
        let file = File::options().create(true).append(true).mode(0o600).open(&path);
        file.and_then(|mut it| it.write_all(bytes)).map_err(cannot("write", &path))
    }
}

/// What the start or the end of a watch matches.
pub fn names(text: &str) -> std::result::Result<NamePatterns, &'static str> {
    NamePatterns::parse_whole(text.as_bytes())
}

/// The run's own, or those of its ranks, relative to it.
fn folders(run: &Path) -> Result<Vec<PathBuf>> {
    let below = children(run)?.into_iter().filter_map(|it| it.file_name().map(PathBuf::from));
    let all = [PathBuf::new()].into_iter().chain(below).map(|it| it.join(FOLDER));
    Ok(all.filter(|it| run.join(it).join(OPTIONS_FILE).exists()).collect())
}
