//! What it takes to live in someone else's process.

pub mod cache;
mod clock;
mod detach;
pub mod exit;
pub mod fork;
pub mod guard;
pub mod loader;
pub mod pointer;
pub mod room;
mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use self::clock::{now_ns, starting_ns};
pub use self::detach::spawn_detached;
pub use self::threads::{on_own_thread, spawn};

/// A panic has switched recording off already, so a poisoned lock needs no second one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Asks until there is an answer or `limit` is up, ever less often.
pub fn poll<T>(limit: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let waited = started.elapsed();
        match ask() {
            None if waited < limit => std::thread::sleep(
                (waited / 8).clamp(Duration::from_micros(20), Duration::from_millis(5)),
            ),
            answer => return answer,
        }
    }
}
