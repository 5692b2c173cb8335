//! The path of every command that the program enqueues.

use std::sync::atomic::Ordering::Relaxed;

use protocol::record::{NoTime, Record, TaskKey, TransferKind, Work};

use super::api::{ImageOf, Query, clReleaseEvent, clRetainEvent};
use super::queues::{self, Pending, QueueState};
use super::types::*;
use super::{callbacks, harvest};
use crate::engine::{Passage, Profiler, range};
use crate::host::guard::shield;
use crate::host::{now_ns, starting_ns};
use crate::session::{Session, session};
use crate::writer::Writer;

const CLOCK_SAMPLE_EVERY_NS: u64 = 1_000_000;
/// A queue's first calls are slow, and so give loose samples.
const FIRST_CLOCK_SAMPLES: u32 = 8;

/// Under `profile`, waits until no launch is being replayed.
#[inline(always)]
pub fn pass_gate(session: &'static Session) -> Option<Passage<'static>> {
    let profiler = Profiler::of(session).filter(|_| !callbacks::is_inside())?;
    shield(|| Some(profiler.gate().pass()))
}

/// For a command that is not recorded, but orders others.
pub fn unrecorded(command: Command, enqueue: impl FnOnce() -> Status) -> Status {
    let Some(session) = session() else { return enqueue() };
    let _passage = pass_gate(session);
    let status = enqueue();
    if status == OK && command.wait_count > 0 {
        shield(|| queues::with(session, command.queue, |it| it.has_waited.store(true, Relaxed)));
    }
    status
}

/// `describe` runs only once the runtime has accepted the arguments.
pub fn transfer(
    command: Command,
    blocking: Bool,
    describe: impl FnOnce() -> (TransferKind, usize),
    enqueue: impl FnOnce(Out<Event>) -> Status,
) -> Status {
    let Some(session) = session() else { return enqueue(command.event) };
    let work = || {
        let (kind, bytes) = describe();
        let work = Work::Transfer { kind, bytes: bytes as u64 };
        Profiler::of(session).inspect(|&profiler| range::note_transfer(profiler, work));
        Some(work)
    };
    let status = recorded(session, &command, work, enqueue);
    if blocking != cl::CL_FALSE && status == OK {
        harvest::after_queue_wait(command.queue);
    }
    status
}

/// `work` gives `None` for a kernel that could not be defined.
#[inline(always)]
pub fn recorded(
    session: &'static Session,
    command: &Command,
    work: impl FnOnce() -> Option<Work>,
    enqueue: impl FnOnce(Out<Event>) -> Status,
) -> Status {
    if !session.is_recording() {
        return unrecorded(*command, || enqueue(command.event));
    }
    let _passage = pass_gate(session);
    recorded_past_gate(session, command, work, enqueue)
}

/// For a caller that has passed the gate, or holds it.
#[inline(always)]
pub fn recorded_past_gate(
    session: &'static Session,
    command: &Command,
    work: impl FnOnce() -> Option<Work>,
    enqueue: impl FnOnce(Out<Event>) -> Status,
) -> Status {
    let mut own_event = Event::default();
    let out = if command.event.is_null() { Out::of(&mut own_event) } else { command.event };
    let host_ns = starting_ns();
    let status = enqueue(out);
    if status != OK {
        return status;
    }
    shield(|| {
        let event = out.get()?;
        if !command.event.is_null() {
            clRetainEvent(event);
        }
        let work = work();
        let tracked = work.as_ref().and_then(|work| {
            queues::with(session, command.queue, |queue| {
                if command.wait_count > 0 {
                    queue.has_waited.store(true, Relaxed);
                }
                if !queue.collects {
                    clReleaseEvent(event);
                } else if session.write(|writer| track(writer, queue, event, host_ns, work)) {
                    harvest::one(session, queue);
                }
            })
        });
        if tracked.is_none() {
            session.count_dropped(!matches!(work, Some(Work::Transfer { .. })));
            clReleaseEvent(event);
        }
        harvest::AT_EXIT.arm();
        tracked
    });
    status
}

/// Hands our reference to the event over to the queue. Gives whether a harvest is due.
#[inline(always)]
fn track(writer: &mut Writer, queue: &QueueState, event: Event, host_ns: u64, work: &Work) -> bool {
    let (mut tasks, tid) = (queue.tasks(), writer.tid);
    let task = tasks.new_task();
    let clock_sample =
        (host_ns >= tasks.next_clock_sample_ns || task < FIRST_CLOCK_SAMPLES).then(|| {
            tasks.next_clock_sample_ns = host_ns + CLOCK_SAMPLE_EVERY_NS;
            (host_ns, now_ns())
        });
    // Two threads can reach this point in another order than they reached the driver.
    tasks.unordered |= std::mem::replace(&mut tasks.last_tid, tid) != tid && task > 0;
    let selected = matches!(work, Work::Kernel { profile: 1.., .. });
    tasks.pending.push_back(Pending { event, task, selected, clock_sample });
    let due = harvest::is_due(&tasks);
    // Unlocking waits for earlier stores, and those to the ring miss the cache.
    drop(tasks);
    let key = TaskKey { stream: queue.stream, task };
    writer.push(&Record::Submitted { key, tid, host_ns, work: *work });
    due
}

/// Records work that the driver runs without a time of its own.
pub fn untimed(session: &'static Session, queue: &QueueState, host_ns: u64, work: Work) {
    let key = TaskKey { stream: queue.stream, task: queue.tasks().new_task() };
    session.write(|writer| {
        writer.push(&Record::Submitted { key, tid: writer.tid, host_ns, work })
            && writer.push(&Record::Untimed { key, why: NoTime::Unavailable })
    });
}

pub fn region_bytes(region: Sizes) -> usize {
    region.items(3).fold(1, usize::saturating_mul)
}

pub fn image_bytes(image: Mem, region: Sizes) -> usize {
    region_bytes(region).saturating_mul(ImageOf(image).get(cl::CL_IMAGE_ELEMENT_SIZE).unwrap_or(0))
}
