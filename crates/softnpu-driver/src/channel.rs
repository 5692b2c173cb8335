//! A profiling channel: a bounded buffer of whole records, and what it was asked to record.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

use crate::bus::Address;
use crate::doorbell;
use crate::settings::SETTINGS;

pub struct Channel<Config> {
    /// Spares a device the lock while nobody profiles.
    started: AtomicBool,
    session: Mutex<Option<(Config, Buffer)>>,
}

pub struct Buffer {
    record_size: usize,
    bytes: VecDeque<u8>,
    /// When each of the newest records, which are still delayed, becomes readable.
    delayed: VecDeque<Instant>,
    written: u16,
}

/// What all channels have in common, whatever they record.
pub trait Readable {
    fn is_started(&self) -> bool;
    /// Does nothing unless the channel is started.
    fn with_buffer(&self, action: &mut dyn FnMut(&mut Buffer));
    fn stop(&self);
}

impl<Config> Default for Channel<Config> {
    fn default() -> Self {
        Self { started: AtomicBool::new(false), session: Mutex::new(None) }
    }
}

impl<Config> Channel<Config> {
    /// Returns false if it was started already.
    pub fn start(&self, config: Config, record_size: usize) -> bool {
        let mut session = self.session.lock();
        if session.is_some() {
            return false;
        }
        let (bytes, delayed) = Default::default();
        *session = Some((config, Buffer { record_size, bytes, delayed, written: 0 }));
        self.started.store(true, Ordering::SeqCst);
        true
    }

    pub fn record(&self, write: impl FnOnce(&Config, &mut Buffer)) {
        if self.is_started() {
            if let Some((config, buffer)) = &mut *self.session.lock() {
                write(config, buffer);
            }
            doorbell::ring();
        }
    }
}

impl<Config> Readable for Channel<Config> {
    fn is_started(&self) -> bool {
        self.started.load(Ordering::SeqCst)
    }

    fn with_buffer(&self, action: &mut dyn FnMut(&mut Buffer)) {
        if let Some((_, buffer)) = &mut *self.session.lock() {
            action(buffer);
        }
    }

    fn stop(&self) {
        let mut session = self.session.lock();
        self.started.store(false, Ordering::SeqCst);
        *session = None;
    }
}

impl Buffer {
    /// The rolling count for the next record. One that is then dropped leaves a gap.
    pub fn next_count(&mut self) -> u16 {
        let count = self.written;
        self.written = (count + 1) % 16;
        count
    }

    /// A full buffer drops the new record.
    pub fn push(&mut self, record: &[u8]) {
        if self.bytes.len() + self.record_size <= SETTINGS.buffer_bytes {
            self.bytes.extend(&record[..self.record_size]);
            if !SETTINGS.delay.is_zero() {
                self.delayed.push_back(Instant::now() + SETTINGS.delay);
            }
        }
    }

    pub fn readable_bytes(&mut self) -> usize {
        while self.delayed.pop_front_if(|due| *due <= Instant::now()).is_some() {}
        self.bytes.len() - self.delayed.len() * self.record_size
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.delayed.front().copied()
    }

    /// Ends all delays, and returns the bytes unread.
    pub fn flush(&mut self) -> usize {
        self.delayed.clear();
        self.bytes.len()
    }

    pub fn read(&mut self, to: Address, room: usize) -> usize {
        let size = self.readable_bytes().min(room - room % self.record_size);
        let (front, back) = self.bytes.as_slices();
        let split = front.len().min(size);
        to.set_bytes(&front[..split]);
        to.at(split).set_bytes(&back[..size - split]);
        self.bytes.drain(..size);
        size
    }
}
