//! Brings the device to rest before a replay, and waits for its passes. Every wait is bounded.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use crate::engine::{Closed, Declined, Gate, LONGEST_WAIT};
use crate::host::poll;
use crate::opencl::api::{self, Owned};
use crate::opencl::callbacks;
use crate::opencl::objects::objects;
use crate::opencl::queues::{self, QueueState};
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

/// A callback that takes longer is probably waiting for the thread that we hold.
const LONGEST_CALLBACK: Duration = Duration::from_secs(1);

pub fn refused(status: Status) -> Declined {
    format!("the runtime refused a step of the replay, with error {status}")
}

pub fn hold_and_drain(
    gate: &'static Gate,
    queue: &QueueState,
    command: Command,
) -> Result<Closed<'static>, Declined> {
    if callbacks::is_inside() {
        return Err("it was launched from an event callback, which must not wait".into());
    }
    let closed = gate.close();
    wait_until(|| no_user_event().map(|()| closed.is_quiet()))?;
    no_user_event()?;

    // Callbacks pass the gate. Their work can only be undone by a restore, so only SVM minds it.
    let has_svm = objects().svm.values().any(|svm| svm.context == queue.context);
    let (counts, started) = (callbacks::COUNTS.get(), Instant::now());
    loop {
        let returned = counts.returned.load(SeqCst);
        drain(queue, command)?;
        if !has_svm || counts.set.load(SeqCst) == returned {
            return Ok(closed);
        } else if started.elapsed() > LONGEST_CALLBACK && counts.returned.load(SeqCst) == returned {
            return Err("an event callback that may use its memory is pending".into());
        } else if started.elapsed() > LONGEST_WAIT {
            return Err("event callbacks keep the device busy".into());
        }
        std::thread::sleep(Duration::from_micros(100));
    }
}

fn no_user_event() -> Result<(), Declined> {
    match objects().pending_user_events.is_empty() {
        true => Ok(()),
        false => Err("a user event is pending, and the launch may wait for it".into()),
    }
}

/// The queues whose work could touch the same memory, or slow the same device.
pub fn neighbours(queue: &QueueState) -> impl Iterator<Item = std::sync::Arc<QueueState>> {
    let related =
        |it: &QueueState| it.context == queue.context || it.device_index == queue.device_index;
    queues::active().into_iter().filter(move |it| related(it))
}

fn drain(queue: &QueueState, command: Command) -> Result<(), Declined> {
    let mut events = Vec::new();
    if command.wait_count > 0 || !command.waits.is_null() {
        events.extend(marker(command)?);
    }
    for other in neighbours(queue) {
        if let Some(held) = queues::hold(&other) {
            let all = Command { queue: held.0, wait_count: 0, waits: In::NULL, event: Out::NULL };
            events.extend(marker(all)?);
        } else if let Some(tasks) = other.try_tasks() {
            let retained = tasks.pending.iter().filter(|it| api::clRetainEvent(it.event) == OK);
            events.extend(retained.filter_map(|it| it.event.owned()));
        }
    }
    wait_until(|| {
        while let Some(outcome) = events.last().and_then(|event| event.0.outcome()) {
            events.pop();
            if outcome != OK {
                return Err(format!("earlier work on the device failed, with error {outcome}"));
            }
        }
        no_user_event().map(|()| events.is_empty())
    })
}

fn marker(after: Command) -> Result<Option<Owned<Event>>, Declined> {
    let (Command { queue, wait_count, waits, .. }, mut event) = (after, Event::default());
    match api::clEnqueueMarkerWithWaitList(queue, wait_count, waits, Out::of(&mut event)) {
        OK => api::clFlush(queue),
        error => return Err(refused(error)),
    };
    Ok(event.owned())
}

pub fn wait_for(sequence: &Sequence) -> Result<(), Declined> {
    api::clFlush(sequence.queue);
    wait_until(|| match sequence.last().map_or(Some(OK), Event::outcome) {
        None => Ok(false),
        Some(OK) => Ok(true),
        Some(error) => Err(format!("the replay failed on the device, with error {error}")),
    })
}

fn wait_until(mut is_over: impl FnMut() -> Result<bool, Declined>) -> Result<(), Declined> {
    let counts = callbacks::COUNTS.get();
    let (mut returned, mut unblocked_at) = (counts.returned.load(SeqCst), Instant::now());
    let result = poll(LONGEST_WAIT, || {
        let before = std::mem::replace(&mut returned, counts.returned.load(SeqCst));
        if before != returned || counts.started.load(SeqCst) == returned {
            unblocked_at = Instant::now();
        }
        match is_over() {
            Ok(false) if unblocked_at.elapsed() > LONGEST_CALLBACK => {
                Some(Err("an event callback of the program's is holding the device up".into()))
            }
            Ok(false) => None,
            over => Some(over.map(drop)),
        }
    });
    result.unwrap_or_else(|| Err(format!("the device was still busy after {LONGEST_WAIT:?}")))
}
