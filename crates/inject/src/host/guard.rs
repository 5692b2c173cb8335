//! Keeps our work apart from the program's: nested calls, panics and `errno`.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    // Constant and without a destructor, so it works while a thread is being torn down.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

static PANICKED: AtomicBool = AtomicBool::new(false);

/// Puts the thread's flag back, also when a C++ exception passes.
pub struct Guard(bool);

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        INSIDE.set(self.0);
    }
}

/// `None` if the call is to go straight to the real function: it comes from within another hook,
/// or a panic has switched us off.
#[inline(always)]
pub fn enter() -> Option<Guard> {
    (!PANICKED.load(Relaxed) && !INSIDE.replace(true)).then(|| Guard(false))
}

/// Runs code that may be the program's own, whose calls are hooked as usual.
pub fn lifted<T>(call: impl FnOnce() -> T) -> T {
    let _guard = Guard(INSIDE.replace(false));
    call()
}

/// Runs our own work. Real calls stay outside it.
#[inline(always)]
pub fn shield<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    // SAFETY: the call has no conditions, and gives this thread's own, always valid, errno.
    let errno = unsafe { &*libc::__errno_location().cast::<Cell<libc::c_int>>() };
    let saved = errno.get();
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        PANICKED.store(true, Relaxed);
        None
    });
    errno.set(saved);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_calls_step_aside_until_lifted_and_a_panic_ends_it_all() {
        let outer = enter().unwrap();
        assert!(enter().is_none());
        assert!(lifted(|| enter().is_some()));
        assert!(enter().is_none());
        drop(outer);

        assert!(std::fs::File::open("").is_err());
        let result: Option<()> = shield(|| panic!("{:?}", std::fs::read_dir("/dev/null")));
        assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::ENOENT));
        assert!(result.is_none() && enter().is_none());
    }
}
