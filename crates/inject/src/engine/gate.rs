//! Holds other threads' submissions while one launch is replayed.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::host::lock;

#[derive(Default)]
pub struct Gate {
    state: Mutex<State>,
    opened: Condvar,
}

#[derive(Default)]
struct State {
    closed: bool,
    passing: usize,
}

/// A submission under way.
pub struct Passage<'a>(&'a Gate);

/// The gate stays closed while this lives.
pub struct Closed<'a>(&'a Gate);

impl Gate {
    pub fn pass(&self) -> Passage<'_> {
        self.wait_until_open().passing += 1;
        Passage(self)
    }

    /// Submissions that have begun go on: see [`Closed::is_quiet`].
    pub fn close(&self) -> Closed<'_> {
        self.wait_until_open().closed = true;
        Closed(self)
    }

    /// This ends, because every wait of a replay is bounded.
    fn wait_until_open(&self) -> MutexGuard<'_, State> {
        let state = self.opened.wait_while(lock(&self.state), |state| state.closed);
        state.unwrap_or_else(PoisonError::into_inner)
    }
}

impl Closed<'_> {
    pub fn is_quiet(&self) -> bool {
        lock(&self.0.state).passing == 0
    }
}

impl Drop for Passage<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).passing -= 1;
    }
}

impl Drop for Closed<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).closed = false;
        self.0.opened.notify_all();
    }
}
