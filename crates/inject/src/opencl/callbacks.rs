//! Stands between the driver and the program's event callbacks.
//!
//! A callback tells the program that a command is over, and may enqueue more. It runs on a thread
//! that the device's progress may depend on, so it is never held at the gate.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::harvest;
use super::types::*;
use crate::host::fork::PerProcess;
use crate::host::guard;

#[derive(Default)]
pub struct Counts {
    pub set: AtomicUsize,
    pub started: AtomicUsize,
    pub returned: AtomicUsize,
}

pub static COUNTS: PerProcess<Counts> = PerProcess::new();

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

pub fn is_inside() -> bool {
    IN_CALLBACK.get()
}

/// `set` makes the real call, with our callback and its data.
pub fn wrap(
    callback: EventCallback,
    data: *mut c_void,
    set: impl FnOnce(EventCallback, *mut c_void) -> Status,
) -> Status {
    let wrapped = Box::into_raw(Box::new((callback, data)));
    COUNTS.get().set.fetch_add(1, SeqCst);
    let status = set(call, wrapped.cast());
    if status != OK {
        COUNTS.get().set.fetch_sub(1, SeqCst);
        // SAFETY: the driver refused the callback, so the box is still ours alone.
        drop(unsafe { Box::from_raw(wrapped) });
    }
    status
}

extern "C-unwind" fn call(event: Event, status: Status, wrapped: *mut c_void) {
    // SAFETY: this is the box from `wrap`, and the driver calls a callback once.
    let (callback, data) =
        *unsafe { Box::from_raw(wrapped.cast::<(EventCallback, *mut c_void)>()) };
    COUNTS.get().started.fetch_add(1, SeqCst);
    let was_inside = IN_CALLBACK.replace(true);
    guard::lifted(|| {
        if let Some(_guard) = guard::enter().filter(|_| status <= cl::CL_COMPLETE) {
            harvest::after_event_wait([event].into_iter());
        }
        callback(event, status, data);
    });
    IN_CALLBACK.set(was_inside);
    COUNTS.get().returned.fetch_add(1, SeqCst);
}
