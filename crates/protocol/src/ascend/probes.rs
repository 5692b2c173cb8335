//! An Ascend launch's instrumented passes, as [`bulk`](crate::bulk) values.

use serde::{Deserialize, Serialize};

use crate::bulk::Block;
use crate::probes::Bytes;

/// Three for each of six groups of cores: the cube's, and then the two vector cores'.
pub const INSTRUCTION_CHANNELS: std::ops::Range<u32> = 11..29;

/// In a slot's length: it is full, and the other bits count all records, lost ones included.
pub const SLOT_OVERFLOW: u64 = 1 << 63;

#[derive(Default, Serialize, Deserialize)]
pub struct Launch {
    pub soc: String,
    /// With the suffix of a mixed kernel.
    pub symbol: Vec<u8>,
    pub binary: Bytes,
    /// What the binary was registered as, or 0.
    pub magic: u32,
    pub tiling_key: Option<u64>,
    pub blocks: u32,
    pub has_simt: bool,
    /// Where the buffer's address goes among the arguments.
    pub argument_offset: u32,
}

/// The launch once more, with another binary and a zeroed buffer as an extra argument.
#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub binary: Bytes,
    pub buffer_bytes: u64,
    pub slots: Option<Slots>,
    /// To read the instruction channels meanwhile: 0 for a timeline, and 1 for samples.
    pub channel_mode: Option<u32>,
}

/// The buffer is a row of slots, each a header and records. Only the headers need to be zero, and
/// only as many records are read as a header's second word has bytes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Slots {
    pub count: u64,
    pub stride: u64,
    pub header_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct PassResult {
    /// The whole buffer, or else each slot.
    pub buffer: Vec<Block>,
    pub channels: Vec<Block>,
    /// The instrumented kernel's, on the device.
    pub address: u64,
}
