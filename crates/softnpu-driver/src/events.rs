//! A device's events, which order one stream after another.

use std::collections::HashMap;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
struct Event {
    sent: u64,
    finished: u64,
    finished_at: u64,
}

#[derive(Default)]
pub struct Events {
    by_id: Mutex<HashMap<u16, Event>>,
    finished: Condvar,
}

/// An event's latest record at some moment. A wait is for that one, not for later ones.
#[derive(Clone, Copy)]
pub struct Ticket {
    event: u16,
    record: u64,
}

impl Events {
    pub fn note_sent(&self, event: u16) -> Ticket {
        let mut events = self.by_id.lock();
        let sent = &mut events.entry(event).or_default().sent;
        *sent += 1;
        Ticket { event, record: *sent }
    }

    pub fn latest(&self, event: u16) -> Ticket {
        Ticket { event, record: self.by_id.lock().entry(event).or_default().sent }
    }

    pub fn finish(&self, ticket: Ticket, time: u64) {
        let mut events = self.by_id.lock();
        let event = events.entry(ticket.event).or_default();
        event.finished = event.finished.max(ticket.record);
        event.finished_at = event.finished_at.max(time);
        self.finished.notify_all();
    }

    /// Returns when the record finished.
    pub fn wait(&self, ticket: Ticket) -> u64 {
        let mut events = self.by_id.lock();
        self.finished.wait_while(&mut events, |it| it[&ticket.event].finished < ticket.record);
        events[&ticket.event].finished_at
    }
}
