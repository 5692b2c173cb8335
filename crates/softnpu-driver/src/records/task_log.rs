//! The start and end of each task: channel 50, or 45 on the 310P.

use super::{FFTS_PLUS, Record, Subject, context_type};
use crate::bus::Address;
use crate::channel::Buffer;
use crate::chip::Family;
use crate::clock;
use crate::kernel::Cores;
use crate::settings::SETTINGS;

pub struct Config {
    tasks: bool,
    contexts: bool,
}

#[derive(Clone, Copy)]
pub enum Edge {
    Start = 0,
    End = 1,
}

pub struct Entry {
    pub subject: Subject,
    pub edge: Edge,
    pub time: u64,
    /// `None` for a copy.
    pub cores: Option<Cores>,
    pub dropped: bool,
}

pub fn record_size() -> usize {
    if SETTINGS.chip.family == Family::Ascend950 { 32 } else { 64 }
}

impl Config {
    pub fn parse(config: Address, size: usize) -> Option<Self> {
        let is_on = |offset| config.get::<u32>(offset) == 1;
        match (SETTINGS.chip.family, size) {
            (Family::Ascend910B, 36 | 44) => Some(Self { tasks: is_on(0), contexts: is_on(24) }),
            (Family::Ascend950, 44) => Some(Self { tasks: is_on(0), contexts: false }),
            (Family::Ascend310P, 4) => Some(Self { tasks: true, contexts: false }),
            _ => None,
        }
    }

    pub fn write(&self, buffer: &mut Buffer, entry: &Entry) {
        if !if entry.subject.context.is_some() { self.contexts } else { self.tasks } {
            return;
        }
        let mut record = header(entry, buffer.next_count());
        record.put_longs(8, [clock::counter(entry.subject.device, entry.time)]);
        if !entry.dropped {
            buffer.push(&record.0);
        }
    }
}

fn header(entry: &Entry, count: u16) -> Record {
    let (edge, subject) = (entry.edge as u16, &entry.subject);
    match (SETTINGS.chip.family, subject.context) {
        (Family::Ascend910B, None) => Record::new(edge, count, subject),
        (Family::Ascend910B, Some(context)) => {
            let mut record = Record::new(0x22 + edge, count, subject);
            record.put(16, [entry.cores.map_or(0, context_type)]);
            record.put(18, context.to_le_bytes());
            record.put(21, [FFTS_PLUS << 5]);
            record
        }
        (Family::Ascend950, _) => {
            let sqe_kind = match entry.cores {
                Some(Cores::Cube | Cores::CubeLed) => 0,
                Some(Cores::Vector | Cores::VectorLed) => 1,
                Some(Cores::Cpu) => 5,
                None => subject.sqe_kind,
            };
            Record::new(edge, count, &Subject { sqe_kind, ..*subject })
        }
        (Family::Ascend310P, _) => {
            let mut record = Record::new(edge, count, subject);
            record.put(0, (edge | count << 4).to_le_bytes());
            record.put(4, [0, 0]);
            record.put(16, (subject.ids & 0xffff).to_le_bytes());
            record
        }
    }
}
