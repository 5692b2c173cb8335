//! What `--watch` found.

use foldhash::HashMap;
use serde::Serialize;
use store::watch::{Cause, Difference, Ending, Event, Launch, Log, Options};

use crate::KernelResult;
use crate::explain::listed;
use crate::names::demangle;

#[derive(Debug, Default, Serialize)]
pub struct Watch {
    #[serde(flatten)]
    pub options: Options,
    pub checked_launches: u64,
    pub unchecked_launches: u64,
    pub buffers: Vec<Buffer>,
    /// By process, in the order in which they happened.
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize)]
pub struct Buffer {
    pub name: String,
    pub pid: u32,
    pub bytes: u64,
    pub changes: u64,
    /// When it was last read.
    pub checksum: String,
    /// Absent if the program ended first.
    pub ended: Option<Ending>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub buffer: String,
    pub pid: u32,
    #[serde(flatten)]
    pub launch: Launch,
    pub demangled: String,
    pub cause: Cause,
    #[serde(flatten)]
    pub difference: Difference,
    /// Before and after.
    pub checksums: [String; 2],
    /// With full content: the same, as files relative to the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<[String; 2]>,
}

impl Watch {
    /// `None` for a run without `--watch`. What cannot be read joins the `problems`.
    pub fn of(run: &store::Run, problems: &mut Vec<String>) -> Option<Self> {
        let mut failed = |cause: store::Error| problems.push(cause.to_string());
        let options = Options::read(&run.path).map_err(&mut failed).ok()??;
        let mut watch = Self { options, ..Self::default() };
        for log in Log::all(&run.path).map_err(&mut failed).unwrap_or_default() {
            let mut places = HashMap::default();
            log.for_each_event(|it| _ = watch.add(&log, &mut places, it))
                .unwrap_or_else(&mut failed);
        }
        Some(watch)
    }

    /// `places` leads from a process's numbers to `buffers`.
    fn add(&mut self, log: &Log, places: &mut HashMap<u32, usize>, event: Event) -> Option<()> {
        let (pid, hex) = (log.pid, |checksum: u64| format!("{checksum:016x}"));
        match event {
            Event::Began { buffer, name, bytes, checksum } => {
                places.insert(buffer, self.buffers.len());
                let checksum = hex(checksum);
                self.buffers.push(Buffer { name, pid, bytes, changes: 0, checksum, ended: None });
            }
            Event::Checked { .. } => self.checked_launches += 1,
            Event::Unchecked { .. } => self.unchecked_launches += 1,
            Event::Changed { buffer: id, launch, cause, difference, checksum } => {
                let buffer = &mut self.buffers[*places.get(&id)?];
                let file = |ahead| log.content(id, buffer.changes + ahead).to_string_lossy().into();
                self.changes.push(Change {
                    buffer: buffer.name.clone(),
                    pid,
                    demangled: demangle(&launch.kernel),
                    launch,
                    cause,
                    difference,
                    files: self.options.full_content.then(|| [0, 1].map(file)),
                    checksums: [
                        std::mem::replace(&mut buffer.checksum, hex(checksum)),
                        hex(checksum),
                    ],
                });
                buffer.changes += 1;
            }
            Event::Ended { buffer, why } => self.buffers[*places.get(&buffer)?].ended = Some(why),
        }
        Some(())
    }

    /// Those by launches that did not have the buffer come first.
    pub fn by_suspicion(&self) -> impl Iterator<Item = &Change> {
        let those =
            |is_stray| self.changes.iter().filter(move |it| (it.cause == Cause::Stray) == is_stray);
        those(true).chain(those(false))
    }

    pub fn strays(&self) -> usize {
        self.changes.iter().filter(|it| it.cause == Cause::Stray).count()
    }

    /// Why it is empty, or went on longer than was asked.
    pub fn note(&self, kernels: &[KernelResult]) -> Option<String> {
        let seen = || listed(kernels.iter().map(|it| it.name.as_str()).collect());
        let was_launched = |pattern: &String| {
            let names = store::watch::names(pattern);
            kernels
                .iter()
                .any(|it| names.as_ref().is_ok_and(|all| all.matches_symbol(it.name.as_bytes())))
        };
        match &self.options {
            Options { start: Some(start), .. } if !was_launched(start) => Some(format!(
                "The watch's start kernel '{start}' was never launched. Names seen: {}.",
                seen()
            )),
            Options { start: None, .. } if self.buffers.is_empty() => Some(
                "Nothing was watched: --watch names no start kernel, and no launch followed a \
                 call of kernscope_watch on device memory."
                    .into(),
            ),
            Options { end: Some(end), .. } if !was_launched(end) => Some(format!(
                "The watch's end kernel '{end}' was never launched, so it went on to the program's \
                 end. Names seen: {}.",
                seen()
            )),
            _ => None,
        }
    }
}
