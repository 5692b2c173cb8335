//! Each kind of channel's configuration and records, as the chips lay them out.

pub mod ai_cpu;
pub mod l2;
pub mod pmu;
pub mod task_log;

use crate::kernel::Cores;

const MAGIC: u16 = 0x6bd3;
const FFTS_PLUS: u8 = 4;

/// The task that a record is about.
#[derive(Clone, Copy)]
pub struct Subject {
    pub device: u32,
    /// As the entry has them.
    pub ids: u32,
    pub sqe_kind: u8,
    /// Within an FFTS+ task.
    pub context: Option<u16>,
}

struct Record([u8; 128]);

impl Record {
    /// Most records start like this.
    fn new(kind: u16, count: u16, subject: &Subject) -> Self {
        let mut record = Self([0; 128]);
        record.put(0, (kind | count << 6 | u16::from(subject.sqe_kind) << 10).to_le_bytes());
        record.put(2, MAGIC.to_le_bytes());
        record.put(4, subject.ids.to_le_bytes());
        record
    }

    fn put<const N: usize>(&mut self, offset: usize, bytes: [u8; N]) {
        self.0[offset..offset + N].copy_from_slice(&bytes);
    }

    fn put_longs(&mut self, offset: usize, values: impl IntoIterator<Item = u64>) {
        for (index, value) in values.into_iter().enumerate() {
            self.put(offset + index * 8, value.to_le_bytes());
        }
    }
}

fn context_type(cores: Cores) -> u8 {
    match cores {
        Cores::Cube | Cores::Cpu => 0,
        Cores::Vector => 1,
        Cores::CubeLed => 6,
        Cores::VectorLed => 7,
    }
}
