//! The files of a timeline, which several threads add events to.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use store::Result;

use super::TRACE_FILE;
use crate::msopprof::files::{VIEWER_FILE, cannot_write, create};
use crate::msopprof::viewer::{self, HEADER_BYTES};

const TIMELINE_BLOCK: u8 = 2;

pub struct TraceFiles {
    trace: (File, PathBuf),
    /// The timeline of all cores is also the viewer's first block.
    viewer: Option<(File, PathBuf)>,
    length: AtomicU64,
}

impl TraceFiles {
    pub fn create(folder: &Path, of_all_cores: bool) -> Result<Self> {
        let open = |name| {
            let path = folder.join(name);
            Ok((create(&path).map_err(cannot_write(&path))?, path))
        };
        let (trace, viewer) =
            (open(TRACE_FILE)?, of_all_cores.then(|| open(VIEWER_FILE)).transpose()?);
        let (files, version) =
            (Self { trace, viewer, length: 0.into() }, 1 + u8::from(of_all_cores));
        let opening = format!(
            r#"{{"displayTimeUnit":"ns","profilingType":"op","schemaVersion":{version},"traceEvents":["#
        );
        files.append(opening.as_bytes()).map(|()| files)
    }

    /// Whole events, each followed by a comma.
    pub fn append(&self, events: &[u8]) -> Result<()> {
        let offset = self.length.fetch_add(events.len() as u64, Ordering::Relaxed);
        let viewer = self.viewer.iter().map(|file| (file, offset + HEADER_BYTES as u64));
        let mut places = [(&self.trace, offset)].into_iter().chain(viewer);
        places.try_for_each(|((file, path), offset)| {
            file.write_all_at(events, offset).map_err(cannot_write(path))
        })
    }

    /// After at least one event. Gives the viewer's file, ready for further blocks.
    pub fn finish(self) -> Result<Option<(File, PathBuf)>> {
        self.length.fetch_sub(",".len() as u64, Ordering::Relaxed);
        self.append(b"]}")?;
        let Some((mut file, path)) = self.viewer else { return Ok(None) };
        let (header, padded) = viewer::header(TIMELINE_BLOCK, self.length.into_inner());
        let end = HEADER_BYTES as u64 + padded;
        (file.write_all_at(&header, 0).and_then(|()| file.set_len(end)))
            .and_then(|()| file.seek(SeekFrom::Start(end)))
            .map_err(cannot_write(&path))?;
        Ok(Some((file, path)))
    }
}
