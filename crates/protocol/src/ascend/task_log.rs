//! The scheduler's log of when tasks start and end.

use super::{Family, Format, LoggedIds, u16_at, u32_at, u64_at};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskLog {
    pub edge: Edge,
    /// Present where this is about one FFTS+ context of the task, and not the task itself.
    pub context: Option<u16>,
    /// 0 under HWTS, which does not log it.
    pub sqe_type: u8,
    /// Goes up by one with each record of the channel, modulo 16.
    pub count: u8,
    pub ids: LoggedIds,
    /// The device's system counter.
    pub ticks: u64,
}

/// Every family's fields lie in this many leading words of a record.
pub const TASK_LOG_WORDS: usize = 3;

const PLACEHOLDER_SQE: u8 = 3;
const EVENT_RECORD_SQE: u8 = 4;

/// The starts and ends among the whole records of `bytes`.
#[inline]
pub fn task_logs(family: &Family, bytes: &[u8]) -> impl Iterator<Item = TaskLog> {
    bytes.chunks_exact(family.task_log_bytes).filter_map(|record| TaskLog::decode(family, record))
}

impl TaskLog {
    /// `None` for a record of another type, or a cut one.
    #[inline]
    pub fn decode(family: &Family, record: &[u8]) -> Option<Self> {
        let record: &[u8; 8 * TASK_LOG_WORDS] = record.first_chunk()?;
        let (head, stream, task) = (u16_at(record, 0), u16_at(record, 4), u16_at(record, 6));
        let (kind, count, sqe_type) = match family.format {
            Format::Hwts => (head & 7, head >> 4, 0),
            Format::Stars | Format::StarsSerial => (head & 0x3f, head >> 6, (head >> 10) as u8),
        };
        let context = match (kind, family.format) {
            (0 | 1, _) => None,
            (0x22 | 0x23, Format::Stars) => Some(u16_at(record, 18)),
            _ => return None,
        };
        let ids = match (family.format, sqe_type) {
            (Format::Stars, PLACEHOLDER_SQE | EVENT_RECORD_SQE) => {
                LoggedIds::Marked { stream, task }
            }
            (Format::Stars, _) => LoggedIds::Packed { stream, task },
            (Format::StarsSerial, _) => LoggedIds::Serial(u32_at(record, 4)),
            (Format::Hwts, _) => LoggedIds::Plain { stream: u32_at(record, 16), task },
        };
        let edge = if kind & 1 == 0 { Edge::Start } else { Edge::End };
        let count = (count & 0xf) as u8;
        Some(Self { edge, context, sqe_type, count, ids, ticks: u64_at(record, 8) })
    }

    /// Whether this is the start or the end of a whole AI Core task.
    #[inline]
    pub fn is_kernel(&self, family: &Family) -> bool {
        self.context.is_none() && family.kernel_sqe_types.contains(&self.sqe_type)
    }
}
