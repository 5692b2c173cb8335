//! Gives each stream an id of ours. The driver's numbers pass from one stream to the next, whose
//! tasks count from 0 again.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, OnceLock};

use protocol::ascend::TaskId;
use protocol::record::TaskKey;

use super::api::{Out, ask, rtGetTaskIdAndStreamID};
use crate::host::{lock, now_ns};
use crate::session::{Device, Session};

/// What the runtime reports before a thread's first task. Blocking copies are shown under it.
pub const NO_STREAM: u32 = 0xffff;

pub struct Streams {
    /// By the high and the low byte of their number.
    slots: [OnceLock<Box<[Slot; 256]>>; 256],
    /// When some of them may last have been destroyed.
    torn_down_ns: AtomicU64,
    renaming: Mutex<()>,
}

#[derive(Default)]
#[repr(align(64))]
struct Slot {
    id: AtomicU32,
    newest_task: AtomicU32,
    /// The teardown that the id is known to have outlived. 0: there is no id yet.
    checked_ns: AtomicU64,
}

impl Default for Streams {
    fn default() -> Self {
        let slots = [const { OnceLock::new() }; 256];
        Self { slots, torn_down_ns: AtomicU64::new(1), renaming: Mutex::default() }
    }
}

/// The last task that this thread submitted.
#[inline(always)]
pub fn last_task() -> Option<TaskId> {
    let mut stream = 0;
    let task = ask(|task| rtGetTaskIdAndStreamID(task, Out::of(&mut stream))).ok()?;
    Some(TaskId { stream, task })
}

impl Streams {
    pub fn tear_down(&self) {
        self.torn_down_ns.fetch_max(now_ns(), Release);
    }

    /// For a task whose call began at `host_ns`.
    #[inline(always)]
    pub fn key(
        &self,
        session: &Session,
        device: Device,
        id: TaskId,
        host_ns: u64,
    ) -> Option<TaskKey> {
        let [low, high, ..] = id.stream.to_le_bytes();
        let new_slots = || Box::new(std::array::from_fn(|_| Slot::default()));
        let slot = &self.slots[usize::from(high)].get_or_init(new_slots)[usize::from(low)];
        if slot.checked_ns.load(Acquire) < self.torn_down_ns.load(Acquire) {
            self.check(slot, session, device, id, host_ns)?;
        } else {
            slot.newest_task.store(id.task, Relaxed);
        }
        Some(TaskKey { stream: slot.id.load(Relaxed), task: id.task })
    }

    #[cold]
    fn check(
        &self,
        slot: &Slot,
        session: &Session,
        device: Device,
        id: TaskId,
        host_ns: u64,
    ) -> Option<()> {
        let _only_us = lock(&self.renaming);
        let (checked_ns, torn_down_ns) =
            (slot.checked_ns.load(Relaxed), self.torn_down_ns.load(Relaxed));
        // A call from before the teardown says nothing about what came after.
        if checked_ns != 0 && (checked_ns >= torn_down_ns || host_ns < torn_down_ns) {
            return Some(());
        }
        let has_restarted =
            id.task.wrapping_sub(slot.newest_task.swap(id.task, Relaxed)) as i32 <= 0;
        if checked_ns == 0 || has_restarted && id.stream != NO_STREAM {
            slot.id.store(session.stream(device, Some(id.stream))?, Relaxed);
        }
        slot.checked_ns.store(torn_down_ns, Release);
        Some(())
    }
}
