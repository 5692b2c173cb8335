//! Collects CUPTI's records of what ran.

mod buffers;
mod records;
mod selected;

use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use rustix::thread::futex;

pub use self::records::work_sizes;
pub use self::selected::{has_finished, replayed_duration, set_apart, settled};
use super::api::*;
use crate::host::exit::AtExit;
use crate::host::fork::PerProcess;
use crate::host::{lock, poll, spawn};
use crate::session::Session;

/// A program that is killed loses the device times of this long at most.
const FLUSH_EVERY: Duration = Duration::from_millis(50);
const LONGEST_WAIT_AT_EXIT: Duration = Duration::from_secs(3);

/// Empty unless we collect.
static COLLECTING: PerProcess<Mutex<Option<&Session>>> = PerProcess::new();
/// 1 while the exit waits for the last flush.
static EXITING: AtomicU32 = AtomicU32::new(0);

/// Our thread does the work, which keeps this fit for a signal handler.
pub static AT_EXIT: AtExit = AtExit::any(|| {
    EXITING.store(1, Release);
    let _ = futex::wake(&EXITING, futex::Flags::PRIVATE, 1);
    poll(LONGEST_WAIT_AT_EXIT, || (EXITING.load(Acquire) == 0).then_some(()));
});

pub fn start(session: &'static Session) -> Result<(), Status> {
    cuptiActivityRegisterCallbacks(buffers::wanted, buffers::filled).checked()?;
    records::KINDS.into_iter().try_for_each(|kind| cuptiActivityEnable(kind).checked())?;
    *lock(COLLECTING.get()) = Some(session);
    if spawn("kernscope", flush_for_ever).is_none() {
        session.gap("no thread could be started to collect CUDA's records");
    }
    Ok(())
}

pub fn stop() {
    for kind in records::KINDS {
        cuptiActivityDisable(kind);
    }
    flush_with(1);
    *lock(COLLECTING.get()) = None;
}

/// Publishes the buffers whose tasks are all over. It does not wait for the device.
pub fn flush() {
    flush_with(0);
}

/// Runs `work` without the code that CUPTI adds to kernels to time them, which counters would count.
pub fn untimed<T>(work: impl FnOnce() -> T) -> T {
    cuptiActivityDisable(records::KERNEL);
    let result = work();
    cuptiActivityEnable(records::KERNEL);
    result
}

fn flush_with(forced: u32) {
    if let Some(session) = *lock(COLLECTING.get()) {
        cuptiActivityFlushAll(forced);
        buffers::publish_filled(session);
    }
}

fn flush_for_ever() {
    let timeout = FLUSH_EVERY.try_into().ok();
    loop {
        let _ = futex::wait(&EXITING, futex::Flags::PRIVATE, 0, timeout.as_ref());
        if EXITING.load(Acquire) == 1 {
            flush_with(1);
            EXITING.store(0, Release);
        } else if AT_EXIT.is_armed() {
            // Once the exit has begun, CUPTI may be torn down.
            flush();
        }
    }
}
