//! What was amiss in the logs, and the words for it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use store::simulator::{CoreLogs, CoreName};

use super::core::Core;

#[derive(Default)]
pub(super) struct Unread {
    lines: u64,
    first: Option<String>,
}

impl Unread {
    pub fn add(&mut self, file: &Path, number: u64) {
        self.lines += 1;
        self.first.get_or_insert_with(|| {
            format!("line {number} of {}", file.file_name().unwrap_or_default().display())
        });
    }
}

/// Of one core, or of several.
#[derive(Default)]
pub struct Flaws {
    unread: Unread,
    unpaired: u64,
    /// The cores that each remark is about.
    remarks: BTreeMap<String, BTreeSet<CoreName>>,
}

impl Flaws {
    pub(super) fn of(name: CoreName, logs: &CoreLogs, core: &Core, unread: Unread) -> Self {
        let mut remarks = Vec::new();
        let mut unpaired = core.unpaired;
        for (parts, log) in [(&logs.starts, "instr_popped_log"), (&logs.ends, "instr_log")] {
            if parts.is_empty() {
                remarks.push(format!("The {log} is missing or empty, so there are no results"));
                unpaired = 0;
            }
        }
        remarks.extend(core.broken_marks.iter().map(|number| {
            format!(
                "Mark 0x{number} is left out where it is nested, or lacks its start or its stop"
            )
        }));
        Self {
            unread,
            unpaired,
            remarks: remarks.into_iter().map(|it| (it, [name].into())).collect(),
        }
    }

    pub fn include(&mut self, other: Self) {
        self.unread.lines += other.unread.lines;
        self.unread.first = self.unread.first.take().or(other.unread.first);
        self.unpaired += other.unpaired;
        for (remark, cores) in other.remarks {
            self.remarks.entry(remark).or_default().extend(cores);
        }
    }

    pub(super) fn unread_lines(&self) -> u64 {
        self.unread.lines
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let lines = |count| crate::explain::counted(count, "line", "lines");
        let unread = self.unread.first.iter().map(|first| {
            format!("{} could not be read. The first is {first}.", lines(self.unread.lines))
        });
        let unpaired = (self.unpaired > 0).then(|| {
            format!(
                "{} had no partner in the other instruction log, as when a log is cut short.",
                lines(self.unpaired)
            )
        });
        let remarks = self.remarks.iter().map(|(remark, cores)| {
            let names: Vec<_> = cores.iter().map(CoreName::to_string).collect();
            format!(
                "{remark}: {}.",
                crate::explain::listed(names.iter().map(String::as_str).collect())
            )
        });
        unread.chain(unpaired).chain(remarks).collect()
    }
}
