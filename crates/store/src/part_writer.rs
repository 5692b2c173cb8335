//! Appends one process's catalogue and rows to its part.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use crate::error::{Error, Result, cannot};
use crate::rows::RowCodec;
use crate::{Entry, Row, frame};

const FRAME_BYTES: usize = 64 << 10;

/// After a failed write it discards what it is given, so that the rings keep being drained.
pub struct PartWriter {
    path: PathBuf,
    file: Result<File>,
    catalogue: Vec<u8>,
    rows: Vec<u8>,
    codec: RowCodec,
    earliest_ns: u64,
}

impl PartWriter {
    pub(crate) fn create(path: PathBuf) -> Self {
        let file = File::create_new(&path).map_err(cannot("create", &path));
        let (catalogue, rows, codec) = Default::default();
        Self { path, file, catalogue, rows, codec, earliest_ns: u64::MAX }
    }

    pub fn entry(&mut self, entry: &Entry) {
        serde_json::to_writer(&mut self.catalogue, entry).expect("entries are plain data");
        self.catalogue.push(b'\n');
        if self.catalogue.len() >= FRAME_BYTES {
            self.flush();
        }
    }

    #[inline(always)]
    pub fn row(&mut self, row: &Row) {
        self.codec.encode(row, &mut self.rows);
        self.earliest_ns = self.earliest_ns.min(row.time.map_or(u64::MAX, |span| span.start_ns));
        if self.rows.len() >= FRAME_BYTES {
            self.flush();
        }
    }

    /// The catalogue goes first, so that no stored row lacks its site.
    pub fn flush(&mut self) {
        let mut bytes = Vec::new();
        if !self.catalogue.is_empty() {
            frame::append(frame::CATALOGUE, 0, &self.catalogue, &mut bytes);
        }
        if !self.rows.is_empty() {
            frame::append(frame::ROWS, self.earliest_ns, &self.rows, &mut bytes);
        }
        self.catalogue.clear();
        self.rows.clear();
        (self.codec, self.earliest_ns) = (RowCodec::default(), u64::MAX);
        if let Ok(Err(cause)) = self.file.as_mut().map(|file| file.write_all(&bytes)) {
            self.file = Err(Error::Io { action: "write", path: self.path.clone(), cause });
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush();
        self.entry(&Entry::End);
        self.flush();
        self.file.map(drop)
    }
}
