//! Loads a part's catalogue, and leaves its rows on disk until they are asked for.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;

use protocol::rank::MOST_RANKS;

use crate::error::{Result, TOO_MANY_RANKS, cannot, damaged};
use crate::file;
use crate::frame::{self, Frame};
use crate::rows::RowCodec;
use crate::{Device, Dropped, Entry, Exit, Kernel, Label, Process, Row, Scope, Site, Stream, Work};

/// No more are recorded, and a longer chain would take quadratic time.
const DEEPEST_RANGES: usize = 256;

/// One process's share of a run. Every id that a site or a stream names is defined.
#[derive(Default)]
pub struct Part {
    pub process: Process,
    pub devices: HashMap<u32, Device>,
    pub streams: HashMap<u32, Stream>,
    pub kernels: HashMap<u32, Kernel>,
    pub labels: HashMap<u32, Label>,
    scopes: HashMap<u32, Scope>,
    pub sites: Vec<Site>,
    pub notes: Vec<String>,
    pub gaps: Vec<String>,
    pub dropped: Dropped,
    pub exit: Option<Exit>,
    /// An index into [`crate::Run::members`].
    pub member: Option<usize>,
    /// What is added to its times as they are read.
    pub shift_ns: u64,
    pub(crate) path: PathBuf,
    pub(crate) row_frames: Vec<Frame>,
    ended: bool,
}

/// Some thousands of rows of one part.
pub struct Block<'a> {
    /// An index into [`crate::Run::parts`].
    pub part_index: usize,
    pub(crate) part: &'a Part,
    pub(crate) frame: Frame,
}

impl Part {
    /// Gives what is readable, and the reason if that is not all.
    pub(crate) fn open(path: PathBuf) -> (Self, Result<()>) {
        let mut part = Self { path: path.clone(), ..Self::default() };
        let file = file::open(&path).map_err(cannot("open", &path));
        let result = file.and_then(|file| {
            part.load(&file).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => damaged(&path, "it stops short of its end"),
                _ => damaged(&path, cause),
            })
        });
        (part, result)
    }

    fn load(&mut self, file: &File) -> io::Result<()> {
        let (mut at, length) = (0, file.metadata()?.len());
        while !self.ended {
            let frame = Frame::read_header(file, at)?;
            at = frame.end();
            if at > length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            } else if frame.kind == frame::ROWS {
                self.row_frames.push(frame);
                continue;
            }
            let payload = frame.read_payload(file)?;
            for entry in serde_json::Deserializer::from_slice(&payload).into_iter() {
                self.add(entry?)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry) -> io::Result<()> {
        match entry {
            Entry::Process(process) if process.job_size > Some(MOST_RANKS) => {
                return Err(io::Error::other(TOO_MANY_RANKS));
            }
            Entry::Process(process) => self.process = process,
            Entry::Device(id, device) => drop(self.devices.insert(id, device)),
            Entry::Kernel(id, kernel) => drop(self.kernels.insert(id, kernel)),
            Entry::Stream(id, stream) if self.devices.contains_key(&stream.device) => {
                self.streams.insert(id, stream);
            }
            Entry::Label(id, label) => drop(self.labels.insert(id, label)),
            Entry::Scope(id, scope)
                if scope.outer < id && self.labels.contains_key(&scope.label) =>
            {
                self.scopes.insert(id, scope);
            }
            Entry::Site(site) if self.defines(&site) => self.sites.push(site),
            Entry::Stream(..) | Entry::Scope(..) | Entry::Site(_) => {
                return Err(io::Error::other("its catalogue uses an id that it does not define"));
            }
            Entry::Note(note) => self.notes.push(note),
            Entry::Gap(why) => self.gaps.push(why),
            Entry::Dropped(dropped) => self.dropped = dropped,
            Entry::Exit(exit) => self.exit = Some(exit),
            Entry::End => self.ended = true,
        }
        Ok(())
    }

    fn defines(&self, site: &Site) -> bool {
        let has_stream = site.stream.is_some_and(|stream| self.streams.contains_key(&stream));
        match site.work {
            Work::Kernel { kernel, .. } => has_stream && self.kernels.contains_key(&kernel),
            Work::Transfer(_) => has_stream,
            Work::Range(label) | Work::Mark(label) => {
                site.stream.is_none() && self.labels.contains_key(&label)
            }
        }
    }

    /// The site's device, and its stream's number.
    pub fn place_of(&self, site: &Site) -> Option<(&Device, u32)> {
        let stream = &self.streams[&site.stream?];
        Some((&self.devices[&stream.device], stream.number))
    }

    /// The ranges of a scope, innermost first.
    pub fn labels_in(&self, scope: u32) -> impl Iterator<Item = &Label> {
        let scopes =
            std::iter::successors(self.scopes.get(&scope), |it| self.scopes.get(&it.outer));
        scopes.take(DEEPEST_RANGES).map(|scope| &self.labels[&scope.label])
    }
}

impl Block<'_> {
    /// No device time in this block starts earlier.
    pub fn earliest_ns(&self) -> u64 {
        self.frame.earliest_ns.saturating_add(self.part.shift_ns)
    }

    /// Each row's site is an index into its part's `sites`.
    #[inline]
    pub fn for_each_row(&self, mut visit: impl FnMut(Row)) -> Result<()> {
        let path = &self.part.path;
        let file = file::open(path).map_err(cannot("open", path))?;
        let payload = self.frame.read_payload(&file).map_err(|cause| damaged(path, cause))?;
        let (mut codec, mut rest) = (RowCodec::shifted(self.part.shift_ns), &payload[..]);
        while !rest.is_empty() {
            match codec.decode(&mut rest) {
                Some(row) if (row.site as usize) < self.part.sites.len() => visit(row),
                _ => return Err(damaged(path, "a row cannot be read")),
            }
        }
        Ok(())
    }
}
