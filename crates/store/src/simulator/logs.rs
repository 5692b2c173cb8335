//! Finds the simulator's logs in a folder, and what lies beside them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::dump::{ADDRESS_FILE, BINARY_FILE};
use crate::error::{Error, Result, cannot};
use crate::file::{read_json, write_json};
use crate::run::children;

pub(crate) const ORIGIN_FILE: &str = "origin.json";

pub struct Logs {
    pub folder: PathBuf,
    pub cores: BTreeMap<CoreName, CoreLogs>,
    /// Each core's log of its memory transfer engines.
    pub transfers: Vec<Vec<PathBuf>>,
    pub origin: Option<Origin>,
}

/// Each log is a list of parts, oldest first.
#[derive(Default)]
pub struct CoreLogs {
    pub starts: Vec<PathBuf>,
    pub ends: Vec<PathBuf>,
    pub cache: Vec<PathBuf>,
    pub issues: Vec<PathBuf>,
}

/// What the logs do not say. Only a folder of ours has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// With the suffix of a mixed kernel.
    pub symbol: String,
    pub soc: String,
    /// Whether softnpu's stand-in wrote them.
    pub stand_in: bool,
    /// Whether they came from its callbacks, and not from its files.
    pub streamed: bool,
}

/// `core3.veccore1`, or `core3` on a chip whose cores are whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CoreName {
    pub number: u32,
    pub unit: Option<(Unit, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Cube,
    Mix,
    Vector,
}

impl Unit {
    fn word(self) -> &'static str {
        match self {
            Self::Cube => ".cubecore",
            Self::Mix => ".mixcore",
            Self::Vector => ".veccore",
        }
    }
}

impl fmt::Display for CoreName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "core{}", self.number)?;
        self.unit.map_or(Ok(()), |(unit, number)| write!(out, "{}{number}", unit.word()))
    }
}

impl Logs {
    /// Those in `folder` or, if it has none, in the one folder below it that has some.
    pub fn find(folder: &Path) -> Result<Self> {
        let logs = Self::within(folder)?;
        if !logs.cores.is_empty() {
            return Ok(logs);
        }
        let below = WalkDir::new(folder).max_depth(5).into_iter().flatten();
        let files: Vec<_> =
            below.filter(|it| !it.file_type().is_dir()).map(|it| it.into_path()).collect();
        let logs = files.iter().filter(|it| LogFile::of(it).is_some_and(|it| it.is_instructions()));
        let homes: BTreeSet<_> =
            logs.filter_map(|it| it.parent()).filter(|&it| it != folder).collect();
        let holds = |name: &str| files.iter().any(|file| file.ends_with(name));
        let cause = match Vec::from_iter(homes)[..] {
            [home] => return Self::find(home),
            [first, ..] => {
                format!("several folders below it do. Name one, such as {}", first.display())
            }
            [] if files.is_empty() => "it is empty".into(),
            [] if files.iter().any(|it| LogFile::of(it).is_some()) => {
                "its instruction logs are missing or empty".into()
            }
            [] if holds("op_basic_info.txt") => {
                "it comes from a device, not from the simulator".into()
            }
            [] if holds(BINARY_FILE) => "they were not kept. Run again with --dump on".into(),
            [] => "no file is named like core0.veccore0.instr_log.dump".into(),
        };
        Err(Error::NoLogs { path: folder.into(), cause })
    }

    /// Those in `folder` itself, which may be none.
    pub fn within(folder: &Path) -> Result<Self> {
        let paths = children(folder)?;
        let has_content =
            |path: &&PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
        let mut files: Vec<_> =
            paths.iter().filter(has_content).filter_map(|it| LogFile::of(it)).collect();
        files.sort_by_key(|file| Reverse(file.age));
        let mut cores = BTreeMap::<_, CoreLogs>::new();
        let mut transfers = BTreeMap::<_, Vec<_>>::new();
        for LogFile { path, core, kind, .. } in files {
            let logs = cores.entry(core).or_default();
            let parts = match kind {
                "instr_popped_log" => &mut logs.starts,
                "instr_log" => &mut logs.ends,
                "ifu.icache_log" | "icache_log" => &mut logs.cache,
                "ccu_log" => &mut logs.issues,
                "mte_log" => transfers.entry(core).or_default(),
                _ => continue,
            };
            parts.push(path.to_owned());
        }
        cores.retain(|_, logs| !(logs.starts.is_empty() && logs.ends.is_empty()));
        let origin = folder.join(ORIGIN_FILE);
        let origin = origin.exists().then(|| read_json(&origin)).transpose()?;
        Ok(Self {
            folder: folder.into(),
            cores,
            transfers: transfers.into_values().collect(),
            origin,
        })
    }

    /// Leaves what lies beside them.
    pub fn remove(self) -> Result<()> {
        let mut logs = children(&self.folder)?.into_iter().filter(|file| age_of(file).is_some());
        logs.try_for_each(|file| fs::remove_file(&file).map_err(cannot("remove", &file)))
    }

    /// The kernel's ELF, if it is there.
    pub fn binary(&self) -> Result<Option<Vec<u8>>> {
        let file = self.folder.join(BINARY_FILE);
        file.is_file().then(|| crate::file::read(&file).map_err(cannot("read", &file))).transpose()
    }

    /// Where the binary's address 0 was loaded, if that is known.
    pub fn load_address(&self) -> Result<Option<u64>> {
        let (file, mut text) = (self.folder.join(ADDRESS_FILE), String::new());
        if !file.is_file() {
            return Ok(None);
        }
        super::for_each_line(&file, |line, _| {
            text = String::from_utf8_lossy(line).to_lowercase();
            std::ops::ControlFlow::Break(())
        })?;
        match u64::from_str_radix(text.trim_start_matches("0x"), 16) {
            Ok(address) => Ok(Some(address).filter(|&address| address != 0)),
            Err(_) => Err(crate::error::damaged(&file, "it does not start with an address")),
        }
    }
}

impl Origin {
    pub fn write(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(ORIGIN_FILE), self)
    }
}

/// How often a file of the simulator's has been rotated. It writes many more than are read.
pub(super) fn age_of(path: &Path) -> Option<u32> {
    let is_dump = || path.extension().is_some_and(|it| it == "dump");
    LogFile::of(path).map(|file| file.age).or_else(|| is_dump().then_some(0))
}

struct LogFile<'a> {
    path: &'a Path,
    core: CoreName,
    kind: &'a str,
    /// How often it has been rotated.
    age: u32,
}

impl<'a> LogFile<'a> {
    fn of(path: &'a Path) -> Option<Self> {
        let (number, rest) = leading_number(path.file_name()?.to_str()?.strip_prefix("core")?)?;
        let unit = [Unit::Cube, Unit::Mix, Unit::Vector].into_iter().find_map(|unit| {
            leading_number(rest.strip_prefix(unit.word())?)
                .map(|(index, rest)| ((unit, index), rest))
        });
        let rest = unit.map_or(rest, |(_, rest)| rest).strip_prefix(['.', '_'])?;
        let (kind, ending) = rest.split_at(rest.find("_log.")? + "_log".len());
        let age = match ending.split('.').collect::<Vec<_>>()[1..] {
            ["dump" | "log"] => 0,
            [age, "dump" | "log"] | ["dump", age] => age.parse().ok()?,
            _ => return None,
        };
        Some(Self { path, core: CoreName { number, unit: unit.map(|(unit, _)| unit) }, kind, age })
    }

    fn is_instructions(&self) -> bool {
        self.kind.starts_with("instr_") && self.path.metadata().is_ok_and(|it| it.len() > 0)
    }
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names_give_the_core_the_kind_and_the_age() {
        let read = |name| {
            LogFile::of(Path::new(name)).map(|it| format!("{} {} {}", it.core, it.kind, it.age))
        };
        assert_eq!(
            read("core12.veccore1.instr_log.10.dump").unwrap(),
            "core12.veccore1 instr_log 10"
        );
        assert_eq!(read("core0_instr_popped_log.dump").unwrap(), "core0 instr_popped_log 0");
        assert_eq!(
            read("core0.cubecore0.ifu.icache_log.log").unwrap(),
            "core0.cubecore0 ifu.icache_log 0"
        );
        assert_eq!(read("core3.mte_log.dump.2").unwrap(), "core3 mte_log 2");
        assert_eq!(
            ["core.instr_log.dump", "core0.instr_log.dump.gz", "core0"].map(read),
            [None, None, None]
        );
    }
}
