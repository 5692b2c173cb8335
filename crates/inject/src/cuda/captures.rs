//! Which streams are being captured into a graph. A launch on one runs nothing.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::{self, ThreadId};

use foldhash::HashSet;

use super::api::{PER_THREAD_STREAM, Stream, ask, cuStreamIsCapturing};
use crate::host::fork::PerProcess;
use crate::host::lock;

/// The per-thread stream has one handle for all threads.
type Origin = (Stream, Option<ThreadId>);

static ORIGINS: PerProcess<Mutex<HashSet<Origin>>> = PerProcess::new();
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// Call after each attempt to begin or end a capture.
pub fn changed(stream: Stream) {
    let origin = (stream, (stream == PER_THREAD_STREAM).then(|| thread::current().id()));
    let (captures, mut origins) = (ask_driver(stream), lock(ORIGINS.get()));
    if captures {
        origins.insert(origin);
    } else {
        origins.remove(&origin);
    }
    COUNT.store(origins.len(), Release);
}

#[inline(always)]
pub fn any() -> bool {
    COUNT.load(Acquire) > 0
}

#[inline(always)]
pub fn includes(stream: Stream) -> bool {
    any() && ask_driver(stream)
}

fn ask_driver(stream: Stream) -> bool {
    ask(|status| cuStreamIsCapturing(stream, status)).is_ok_and(|status| status != 0)
}
