//! Values too large for a packet. Each travels in a memory file, beside its packet.
//!
//! The file holds any raw blocks that the value refers to, the value, and where the value starts.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rustix::fs::{MemfdFlags, memfd_create};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::packet;

/// Where a block lies in its file.
pub type Block = Range<u64>;

pub struct Writer(pub File);

impl Writer {
    pub fn in_memory() -> io::Result<Self> {
        Ok(Self(memfd_create("kernscope-bulk", MemfdFlags::CLOEXEC)?.into()))
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Block> {
        let start = self.0.stream_position()?;
        self.0.write_all(bytes).map(|()| start..start + bytes.len() as u64)
    }

    pub fn finish(mut self, value: &impl Serialize) -> io::Result<File> {
        let (start, mut out) = (self.0.stream_position()?, BufWriter::new(self.0));
        packet::encode_bulk(value, &mut out)?;
        out.write_all(&start.to_le_bytes())?;
        Ok(out.into_inner()?)
    }
}

pub fn write(value: &impl Serialize) -> io::Result<File> {
    Writer::in_memory()?.finish(value)
}

pub fn read<T: DeserializeOwned>(mut file: &File) -> io::Result<T> {
    let mut start = [0; 8];
    let end = file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut start)?;
    let start = file.seek(SeekFrom::Start(u64::from_le_bytes(start)))?;
    packet::decode_value(&mut BufReader::new(file), end.saturating_sub(start))
}

pub fn read_block(file: &File, block: &Block) -> io::Result<Vec<u8>> {
    if block.end > file.metadata()?.len() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut bytes = vec![0; block.end.saturating_sub(block.start) as usize];
    file.read_exact_at(&mut bytes, block.start).map(|()| bytes)
}
