//! What the AI CPU reports of its kernels: channel 143.

use crate::channel::Buffer;

pub const RECORD_SIZE: usize = 256;

/// Magic, the AI CPU's level, and the type of an MC2 server's turn.
const TURN: u64 = 0x5a5a | 6000 << 16 | 4 << 32;

/// One turn, all of which is its fifth phase: execution.
pub fn write(buffer: &mut Buffer, start: u64, end: u64) {
    let mut words = [0; RECORD_SIZE / 8];
    words[..10].copy_from_slice(&[TURN, 0, 0, start, start, start, start, start, end, end]);
    buffer.push(words.map(u64::to_le_bytes).as_flattened());
}
