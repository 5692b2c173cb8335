//! State that a forked child starts afresh.
//!
//! The child has one thread, and may have inherited any lock held. So its parent's state is left
//! untouched and leaked.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use once_cell::race::OnceBool;

static GENERATION: AtomicU64 = AtomicU64::new(0);

/// Grows with each fork that led to this process.
#[inline(always)]
pub fn generation() -> u64 {
    GENERATION.load(Relaxed)
}

/// A value made on first use in each process, and never freed.
pub struct PerProcess<T>(AtomicPtr<(u64, T)>, PhantomData<T>);

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        self.get_inheriting(|_| T::default())
    }

    /// `inherit` makes a child's value from its parent's, whose locks may be held for good.
    #[inline(always)]
    pub fn get_inheriting(&self, inherit: fn(&T) -> T) -> &T {
        loop {
            let current = self.0.load(Acquire);
            // SAFETY: the pointer is null or a box that `replace` leaked.
            match unsafe { current.as_ref() } {
                Some((made_in, value)) if *made_in == generation() => return value,
                stale => self.replace(current, stale.map(|(_, value)| value), inherit),
            }
        }
    }

    /// A thread that loses the race leaks its value.
    #[cold]
    fn replace(&self, stale: *mut (u64, T), parents: Option<&T>, inherit: fn(&T) -> T) {
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Relaxed);
        }
        static WATCHING: OnceBool = OnceBool::new();
        // SAFETY: the handler only touches an atomic, and does no harm if a race registers it twice.
        WATCHING.get_or_init(|| unsafe { libc::pthread_atfork(None, None, Some(in_child)) == 0 });
        let fresh =
            Box::into_raw(Box::new((generation(), parents.map(inherit).unwrap_or_default())));
        let _ = self.0.compare_exchange(stale, fresh, AcqRel, Acquire);
    }
}
