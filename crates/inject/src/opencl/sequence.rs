//! Commands of ours that run one after another, also on an out-of-order queue.

use super::api::{Owned, clRetainEvent};
use super::types::*;

pub struct Sequence {
    pub queue: Queue,
    last: Option<Owned<Event>>,
}

impl Sequence {
    pub fn new(queue: Queue) -> Self {
        Self { queue, last: None }
    }

    pub fn last(&self) -> Option<Event> {
        self.last.as_ref().map(|event| event.0)
    }

    pub fn hold_last(&self) -> Option<Owned<Event>> {
        self.last().filter(|&event| clRetainEvent(event) == OK)?.owned()
    }

    pub fn into_last(self) -> Option<Owned<Event>> {
        self.last
    }

    /// Enqueues a command behind the last one.
    pub fn then(&mut self, enqueue: impl FnOnce(Command) -> Status) -> Result<(), Status> {
        let (last, mut event) = (self.last(), Event::default());
        let (wait_count, waits) = (last.is_some().into(), In::of(last.as_slice()));
        match enqueue(Command { queue: self.queue, wait_count, waits, event: Out::of(&mut event) })
        {
            OK => self.last = event.owned(),
            error => return Err(error),
        }
        Ok(())
    }
}
