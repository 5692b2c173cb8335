//! The L2 cache's counters, per task: channel 47.

use super::{Record, Subject};
use crate::bus::Address;
use crate::channel::Buffer;
use crate::counters::Run;

pub const RECORD_SIZE: usize = 72;

pub struct Config {
    pub events: Vec<u32>,
}

impl Config {
    pub fn parse(config: Address, size: usize) -> Option<Self> {
        let count = (size >= 4).then(|| config.get::<u32>(0) as usize)?;
        let events = (1..=count).map(|slot| config.get(slot * 4));
        (count <= 8 && size >= 4 + 4 * count).then(|| Self { events: events.collect() })
    }

    pub fn write(&self, buffer: &mut Buffer, subject: &Subject, run: &Run) {
        let mut record = Record::new(0, buffer.next_count(), subject);
        record.put_longs(8, self.events.iter().map(|&event| run.l2_count(event)));
        buffer.push(&record.0);
    }
}
