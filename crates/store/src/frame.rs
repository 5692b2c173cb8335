//! A part is a sequence of checksummed frames, so a cut or damaged one is readable up to there.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

pub const CATALOGUE: u32 = 1;
pub const ROWS: u32 = 2;

const HEADER_BYTES: usize = 20;
const MAX_PAYLOAD_BYTES: u32 = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub kind: u32,
    /// Of rows: no device time in the frame starts before this.
    pub earliest_ns: u64,
    payload_at: u64,
    length: u32,
    checksum: u32,
}

pub fn append(kind: u32, earliest_ns: u64, payload: &[u8], out: &mut Vec<u8>) {
    out.extend(kind.to_le_bytes());
    out.extend((payload.len() as u32).to_le_bytes());
    out.extend(checksum(earliest_ns, payload).to_le_bytes());
    out.extend(earliest_ns.to_le_bytes());
    out.extend(payload);
}

fn checksum(earliest_ns: u64, payload: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&earliest_ns.to_le_bytes());
    hasher.update(payload);
    hasher.finalize()
}

impl Frame {
    pub fn read_header(file: &File, at: u64) -> io::Result<Self> {
        let mut words = [[0; 4]; HEADER_BYTES / 4];
        file.read_exact_at(words.as_flattened_mut(), at)?;
        let [kind, length, checksum, low, high] = words.map(u32::from_le_bytes);
        if length > MAX_PAYLOAD_BYTES || ![CATALOGUE, ROWS].contains(&kind) {
            return Err(io::Error::other(format!("no frame starts at byte {at}")));
        }
        let earliest_ns = u64::from(low) | u64::from(high) << 32;
        Ok(Self { kind, earliest_ns, payload_at: at + HEADER_BYTES as u64, length, checksum })
    }

    pub fn end(&self) -> u64 {
        self.payload_at + u64::from(self.length)
    }

    pub fn read_payload(&self, file: &File) -> io::Result<Vec<u8>> {
        let mut payload = vec![0; self.length as usize];
        file.read_exact_at(&mut payload, self.payload_at)?;
        if checksum(self.earliest_ns, &payload) != self.checksum {
            return Err(io::Error::other(format!("wrong checksum at byte {}", self.payload_at)));
        }
        Ok(payload)
    }
}
