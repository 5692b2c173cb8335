//! Threads of our own, which take none of the program's signals and enter no hook.

use std::thread::{self, Builder};

use super::guard;

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Option<()> {
    without_signals(|| Builder::new().name(name.into()).spawn(|| as_ours(work))).ok().map(drop)
}

/// Waits for `work`, which may use what the caller was lent.
pub fn on_own_thread<T>(work: impl FnOnce() -> T) -> Option<T> {
    struct Lent<T>(T);
    // SAFETY: the caller does nothing until the thread has ended, and what is lent are pointers
    // and handles, of which none belongs to a thread.
    unsafe impl<T> Send for Lent<T> {}
    let work = Lent(work);
    let run = || {
        let whole = work;
        Lent(as_ours(whole.0))
    };
    thread::scope(|scope| {
        without_signals(|| Builder::new().spawn_scoped(scope, run)).ok()?.join().ok()?.0
    })
}

fn as_ours<T>(work: impl FnOnce() -> T) -> Option<T> {
    let _guard = guard::enter();
    guard::shield(|| Some(work()))
}

/// A new thread starts with its creator's mask.
pub(super) fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid set, and both calls get live ones.
    let before = unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        before
    };
    let spawned = spawn();
    // SAFETY: this puts back the mask that was read above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut()) };
    spawned
}
