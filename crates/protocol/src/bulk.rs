//! Values too large for a packet. Each travels in a memory file, beside its packet.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::os::fd::OwnedFd;

use rustix::fs::{MemfdFlags, memfd_create};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::packet;

pub fn write(value: &impl Serialize) -> io::Result<OwnedFd> {
    let mut out = BufWriter::new(File::from(memfd_create("kernscope-bulk", MemfdFlags::CLOEXEC)?));
    packet::encode_bulk(value, &mut out)?;
    out.flush()?;
    Ok(out.into_inner()?.into())
}

pub fn read<T: DeserializeOwned>(memory: OwnedFd) -> io::Result<T> {
    let mut file = File::from(memory);
    file.rewind()?;
    packet::decode_bulk(&mut BufReader::new(file))
}
