//! What an Ascend driver's profiling channels carry. The records cross to the controller raw, and
//! are decoded there without allocating.

mod collected;
mod counters;
mod family;
mod ids;
pub mod probes;
pub mod simulator;
mod task_log;

pub use collected::{Collected, CollectedPass, CounterPlan, Events};
pub use counters::{
    Block, CoreKind, CounterRecord, L2_RECORD_BYTES, L2_SLOTS, MAX_SLOTS, PMU_RECORD_BYTES,
    counter_records, l2_records,
};
pub use family::{ASCEND_310B, ASCEND_310P, ASCEND_910B, ASCEND_950, FAMILIES, Family, Format};
pub use ids::{IdMode, LoggedIds, TaskId};
pub use task_log::{Edge, TASK_LOG_WORDS, TaskLog, task_logs};

/// Unless it is 0, torch_npu launches from a worker thread.
pub const TASK_QUEUE_VARIABLE: &str = "TASK_QUEUE_ENABLE";

/// The one name that the runtime gives a mixed kernel's two symbols.
pub fn without_mixed_suffix(symbol: &[u8]) -> &[u8] {
    [b"_mix_aic", b"_mix_aiv"].iter().find_map(|it| symbol.strip_suffix(*it)).unwrap_or(symbol)
}

/// Bytes 2 and 3 of every task log and PMU record.
pub const MAGIC: u16 = 0x6bd3;

/// Whether `record` starts like a task log or a PMU record. The decoders do not ask.
pub fn has_magic(record: &[u8]) -> bool {
    record.get(2..4) == Some(&MAGIC.to_le_bytes())
}

#[inline]
fn field<const N: usize>(record: &[u8], at: usize) -> [u8; N] {
    *record[at..].first_chunk().expect("every field lies inside its record")
}

#[inline]
fn u16_at(record: &[u8], at: usize) -> u16 {
    u16::from_le_bytes(field(record, at))
}

#[inline]
fn u32_at(record: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(field(record, at))
}

#[inline]
fn u64_at(record: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(field(record, at))
}
