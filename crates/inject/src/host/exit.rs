//! A runtime's last chance to publish device times.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use super::{fork, guard};

/// Work to do before the process ends. It must be bounded.
pub struct AtExit {
    work: fn(),
    /// Whether it is also fit for `_exit`, which may come from a signal handler.
    abrupt_too: bool,
    armed: AtomicBool,
    /// The process that armed it. A child of `vfork` shares this memory.
    pid: AtomicU32,
    generation: AtomicU32,
}

/// More than this library has.
static KNOWN: [OnceLock<&AtExit>; 8] = [const { OnceLock::new() }; 8];

impl AtExit {
    pub const fn orderly(work: fn()) -> Self {
        let (pid, generation) = (AtomicU32::new(0), AtomicU32::new(0));
        Self { work, abrupt_too: false, armed: AtomicBool::new(false), pid, generation }
    }

    pub const fn any(work: fn()) -> Self {
        Self { abrupt_too: true, ..Self::orderly(work) }
    }

    /// Call after each submission. The handler is set after the runtime's own, so it runs before
    /// them; and it is set again if a later handler submits more.
    #[inline(always)]
    pub fn arm(&'static self) {
        if !self.is_armed() || self.generation.load(Relaxed) != fork::generation() as u32 {
            self.arm_anew();
        }
    }

    #[inline(always)]
    pub fn is_armed(&self) -> bool {
        self.armed.load(Relaxed)
    }

    #[cold]
    fn arm_anew(&'static self) {
        extern "C" fn handler() {
            run(|_| true);
        }
        KNOWN.iter().find(|slot| std::ptr::eq(*slot.get_or_init(|| self), self));
        self.pid.store(std::process::id(), Relaxed);
        self.generation.store(fork::generation() as u32, Relaxed);
        self.armed.store(true, Relaxed);
        // SAFETY: this library is never unloaded, so the handler stays valid.
        unsafe { libc::atexit(handler) };
    }
}

/// Where the process leaves its exit status, and which process that is.
static STATUS_WORD: AtomicPtr<AtomicU32> = AtomicPtr::new(std::ptr::null_mut());
static STATUS_PID: AtomicU32 = AtomicU32::new(0);

/// The controller is not the parent of a launcher's ranks, so it has no other way to learn it.
pub fn leave_status_in(word: &'static AtomicU32) {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(libc::c_int, usize), argument: usize) -> libc::c_int;
    }
    STATUS_WORD.store(std::ptr::from_ref(word).cast_mut(), Release);
    STATUS_PID.store(std::process::id(), Release);
    // SAFETY: this library is never unloaded, so the handler stays valid.
    unsafe { on_exit(leave_status, 0) };
}

extern "C" fn leave_status(status: libc::c_int, _: usize) {
    if STATUS_PID.load(Acquire) == std::process::id() {
        // SAFETY: this process stored a `&'static` there before it stored its id.
        unsafe { &*STATUS_WORD.load(Acquire) }.store(u32::from(status as u8) + 1, Release);
    }
}

fn run(is_fit: fn(&AtExit) -> bool) {
    for at_exit in KNOWN.iter().filter_map(OnceLock::get) {
        // An exit from a signal handler may have interrupted a hook, with its locks held.
        if is_fit(at_exit)
            && at_exit.pid.load(Relaxed) == std::process::id()
            && let Some(_guard) = guard::enter()
            && at_exit.armed.swap(false, AcqRel)
        {
            guard::shield(|| {
                (at_exit.work)();
                Some(())
            });
        }
    }
}

/// Python's worker processes end this way.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
extern "C" fn _exit(status: libc::c_int) -> ! {
    run(|at_exit| at_exit.abrupt_too);
    leave_status(status, 0);
    loop {
        // SAFETY: this is all that the real function does. Looking that one up could deadlock.
        unsafe { libc::syscall(libc::SYS_exit_group, status) };
    }
}
