//! Reads and publishes the times of finished commands.
//!
//! This happens before any call returns that could tell the program of their end. So a program
//! that dies right afterwards has lost none.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use protocol::record::{NoTime, Record, TaskKey};

use super::api::{Query, TimesOf, clReleaseEvent};
use super::queues::{self, Pending, QueueState, Tasks};
use super::types::*;
use crate::engine::Profiler;
use crate::host::exit::AtExit;
use crate::host::guard::shield;
use crate::session::{Session, session};
use crate::writer::Writer;

/// A queue that the program does not wait for is looked at after this many commands.
const BATCH: usize = 128;

thread_local! {
    /// Kept for its capacity.
    static FINISHED: Cell<Vec<(Event, bool)>> = const { Cell::new(Vec::new()) };
}

/// The program may now know that some of this queue's commands are over.
pub fn after_wait(session: &'static Session, queue: &QueueState) {
    if queue.has_waited.load(Relaxed) { all(session) } else { one(session, queue) }
}

pub fn after_queue_wait(handle: Queue) {
    shield(|| session().and_then(|it| queues::with(it, handle, |queue| after_wait(it, queue))));
}

pub fn after_event_wait(events: impl Iterator<Item = Event>) {
    shield(|| {
        let (session, mut previous) = (session()?, Queue::default());
        // A user event has no queue.
        for handle in events.filter_map(|event| event.get::<Queue>(cl::CL_EVENT_COMMAND_QUEUE)) {
            if handle.0 != 0 && std::mem::replace(&mut previous, handle) != handle {
                queues::with(session, handle, |queue| after_wait(session, queue));
            }
        }
        Some(())
    });
}

pub fn all(session: &'static Session) {
    queues::active().iter().for_each(|queue| one(session, queue));
}

/// Our references to their events are all that keeps such queues alive.
pub fn released_queues(session: &'static Session) {
    for queue in queues::released() {
        one(session, &queue);
        queues::retire(&queue);
    }
}

pub fn one(session: &'static Session, queue: &QueueState) {
    let mut finished = FINISHED.try_with(Cell::take).unwrap_or_default();
    session.write(|writer| {
        queue
            .try_tasks()
            .map(|mut tasks| take_finished(&mut tasks, queue.stream, writer, &mut finished))
    });
    // Outside the lock: a release can run the program's destructor callbacks, which take its own.
    for (event, selected) in finished.drain(..) {
        clReleaseEvent(event);
        if let Some(profiler) = selected.then(|| Profiler::of(session)).flatten() {
            profiler.launch_finished(queue.device_index);
        }
    }
    let _ = FINISHED.try_with(|spare| spare.set(finished));
}

fn take_finished(
    tasks: &mut Tasks,
    stream: u32,
    writer: &mut Writer,
    finished: &mut Vec<(Event, bool)>,
) {
    let Some(newest) = tasks.pending.back() else { return };
    let all_complete = !tasks.unordered && newest.event.outcome() == Some(OK);
    let mut take = |pending: &Pending| {
        let over = publish(pending, stream, all_complete, writer);
        if over {
            finished.push((pending.event, pending.selected));
        }
        over
    };
    while tasks.pending.pop_front_if(|pending| take(pending)).is_some() {}
    if tasks.unordered {
        tasks.search_credit += 8 * BATCH;
        if tasks.search_credit >= tasks.pending.len() {
            tasks.search_credit = 0;
            tasks.pending.retain(|pending| !take(pending));
        }
    }
}

/// Whether the command is over. Times are never asked for too early: some drivers would report
/// that to the program's error callback.
#[inline(always)]
fn publish(pending: &Pending, stream: u32, known_complete: bool, writer: &mut Writer) -> bool {
    let (event, key) = (pending.event, TaskKey { stream, task: pending.task });
    let times = if known_complete { event.times() } else { None };
    let times = match times.ok_or_else(|| event.outcome()) {
        Ok(times) => Ok(times),
        Err(None) => return false,
        Err(Some(OK)) => event.times().ok_or(NoTime::Unavailable),
        Err(Some(_)) => Err(NoTime::Failed),
    };
    if let (Ok(_), Some((host_before, host_after))) = (times, pending.clock_sample)
        && let Some(device_ns @ 1..) = TimesOf(event).get(cl::CL_PROFILING_COMMAND_QUEUED)
    {
        writer.push(&Record::Clock { stream, device_ns, host_before, host_after });
    }
    match times {
        Ok((start, end)) => writer.push(&Record::Timed { key, start, end }),
        Err(why) => writer.push(&Record::Untimed { key, why }),
    };
    true
}

#[inline(always)]
pub fn is_due(tasks: &Tasks) -> bool {
    tasks.pending.len().is_multiple_of(BATCH)
}

/// It does not wait: the driver's threads may be using what the exit has torn down.
pub static AT_EXIT: AtExit = AtExit::orderly(|| session().map_or((), all));
