//! Writes records into one ring.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use protocol::arena::Arena;
use protocol::record::{Record, Work};
use protocol::ring::{Producer, RING_WORDS, Ring};

use crate::host::poll;

/// How long a full ring may hold the program, once for each stall of the controller.
const LONGEST_HOLD: Duration = Duration::from_secs(1);
const WORDS_BETWEEN_WAKES: u64 = RING_WORDS as u64 / 4;

pub struct Writer {
    /// The thread that is writing.
    pub tid: u32,
    arena: &'static Arena,
    producer: Producer<'static>,
    wake_at: u64,
    /// A wait was in vain: there is no other until the controller has made room.
    stalled_until: u64,
}

impl Writer {
    pub fn new(arena: &'static Arena, ring: &'static Ring) -> Self {
        let producer = Producer::new(ring);
        Self { tid: 0, arena, producer, wake_at: WORDS_BETWEEN_WAKES, stalled_until: 0 }
    }

    /// Whether the record was published. Work that is dropped is counted.
    #[inline(always)]
    pub fn push(&mut self, record: &Record) -> bool {
        let pushed =
            record.encode(|words| self.producer.try_push(words) || self.wait_and_push(words));
        if self.producer.written() >= self.wake_at {
            self.wake_at = self.producer.written() + WORDS_BETWEEN_WAKES;
            self.arena.wake_controller();
        }
        if let (
            false,
            Record::Submitted { work, .. }
            | Record::Node { work, .. }
            | Record::Blocking { work, .. },
        ) = (pushed, record)
        {
            count_dropped(self.arena, matches!(work, Work::Kernel { .. }));
        }
        pushed
    }

    #[cold]
    fn wait_and_push(&mut self, words: &[u64]) -> bool {
        if self.producer.written() < self.stalled_until {
            return false;
        }
        self.arena.wake_controller();
        let pushed = poll(LONGEST_HOLD, || self.producer.try_push(words).then_some(())).is_some();
        if !pushed {
            // Shorter records may still fit, without the controller having moved.
            self.stalled_until = self.producer.written() + WORDS_BETWEEN_WAKES;
        }
        pushed
    }
}

pub fn count_dropped(arena: &Arena, is_kernel: bool) {
    let count = if is_kernel { &arena.dropped_launches } else { &arena.dropped_transfers };
    count.fetch_add(1, Relaxed);
}
