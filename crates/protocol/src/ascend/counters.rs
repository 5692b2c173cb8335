//! The records of the PMU and L2 channels. They hold counts, but not which events were counted.

use std::array;

use super::{Family, Format, LoggedIds, u16_at, u32_at, u64_at};

pub const PMU_RECORD_BYTES: usize = 128;
/// The most counters that any family has in a pass.
pub const MAX_SLOTS: usize = 10;
pub const L2_RECORD_BYTES: usize = 72;
pub const L2_SLOTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CoreKind {
    Cube,
    Vector,
}

/// One sub-block of a launch, and where it ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub block: u16,
    pub kind: CoreKind,
    pub sub_block: u16,
    pub core: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterRecord {
    /// Absent under HWTS, where their place in the record is not known.
    pub ids: Option<LoggedIds>,
    /// Absent where the record covers a whole task.
    pub block: Option<Block>,
    /// Of the core's clock.
    pub cycles: u64,
    /// In the order of the programmed events; 0 past the family's slots.
    pub counts: [u64; MAX_SLOTS],
    /// The system counter at the start and the end; 0 under HWTS.
    pub ticks: [u64; 2],
}

/// The block and task records among the whole records of `bytes`.
pub fn counter_records(family: &Family, bytes: &[u8]) -> impl Iterator<Item = CounterRecord> {
    bytes.as_chunks().0.iter().filter_map(|record| CounterRecord::decode(family, record))
}

/// The counts of each whole record, in the order of [`Family::l2_events`].
pub fn l2_records(bytes: &[u8]) -> impl Iterator<Item = [u64; L2_SLOTS]> {
    let records = bytes.as_chunks::<L2_RECORD_BYTES>().0.iter();
    records.map(|record| array::from_fn(|slot| u64_at(record, 8 + 8 * slot)))
}

impl CounterRecord {
    /// `None` for a record of another type.
    pub fn decode(family: &Family, record: &[u8; PMU_RECORD_BYTES]) -> Option<Self> {
        let block = |core, sub_block_at| Block {
            block: u16_at(record, sub_block_at + 2),
            kind: if record[20] & 1 == 0 { CoreKind::Cube } else { CoreKind::Vector },
            sub_block: u16_at(record, sub_block_at),
            core,
        };
        let packed = Some(LoggedIds::Packed { stream: u16_at(record, 4), task: u16_at(record, 6) });
        let serial = Some(LoggedIds::Serial(u32_at(record, 4)));
        let (ids, block, cycles_at, counts_at) = match (family.format, record[0] & 0x3f) {
            (Format::Stars, 0x28) => (packed, None, 32, 48),
            (Format::Stars, 0x29) => (packed, Some(block(record[20] >> 1, 28)), 32, 48),
            (Format::StarsSerial, 0x29) => (serial, Some(block(record[21], 24)), 8, 32),
            (Format::StarsSerial, 0x2a) => (serial, None, 8, 32),
            (Format::Hwts, _) => (None, None, 16, 32),
            _ => return None,
        };
        let count =
            |slot| if slot < family.slots { u64_at(record, counts_at + 8 * slot) } else { 0 };
        Some(Self {
            ids,
            block,
            cycles: u64_at(record, cycles_at),
            counts: array::from_fn(count),
            ticks: ids.map_or([0; 2], |_| [u64_at(record, 112), u64_at(record, 120)]),
        })
    }
}
