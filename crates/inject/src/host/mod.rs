//! What it takes to live in someone else's process.

pub mod cache;
pub mod exit;
pub mod fork;
pub mod guard;
pub mod loader;
pub mod pointer;
pub mod room;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A panic has switched recording off already, so a poisoned lock needs no second one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Nanoseconds of `CLOCK_MONOTONIC`.
#[inline(always)]
pub fn now_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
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

/// Starts a thread of our own, which takes none of the program's signals and enters no hook.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Option<()> {
    let run = move || {
        let _guard = guard::enter();
        guard::shield(|| {
            work();
            Some(())
        });
    };
    // SAFETY: all zeros is a valid set, and both calls get live ones.
    let before = unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        before
    };
    let spawned = std::thread::Builder::new().name(name.into()).spawn(run);
    // SAFETY: this puts back the mask that was read above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut()) };
    spawned.ok().map(drop)
}
