//! The buffers that CUPTI fills.

use std::sync::Mutex;

use super::records;
use crate::cuda::api::*;
use crate::host::fork::PerProcess;
use crate::host::guard::{self, shield};
use crate::host::lock;
use crate::session::session;

/// Small ones stay in the cache, and each launching thread holds one.
const WORDS: usize = 32 << 10;
const MOST_KEPT: usize = 64;

type Buffer = Box<[u64; WORDS]>;

/// All zeros, or CUPTI would clear each on the launching thread.
static SPARE: PerProcess<Mutex<Vec<Buffer>>> = PerProcess::new();

pub extern "C" fn wanted(buffer: Out<*mut u8>, size: Out<usize>, most_records: Out<usize>) {
    let fresh = || vec![0; WORDS].try_into().ok();
    let given = shield(|| lock(SPARE.get()).pop().or_else(fresh));
    buffer.set(given.map_or(std::ptr::null_mut(), |it| Box::into_raw(it).cast()));
    size.set(WORDS * 8);
    most_records.set(0);
}

/// # Safety
/// `start` came from [`wanted`], and CUPTI is done with it.
pub unsafe extern "C" fn filled(
    context: Context,
    stream: u32,
    start: *mut u8,
    _: usize,
    used: usize,
) {
    let _guard = guard::enter();
    shield(|| {
        // SAFETY: by this function's contract.
        let mut buffer: Buffer =
            unsafe { Box::from_raw(std::ptr::NonNull::new(start)?.cast().as_ptr()) };
        let session = session()?;
        let (bytes, mut record) = (In::of(&buffer[..]).cast(), In::NULL);
        let all = std::iter::from_fn(|| {
            cuptiActivityGetNextRecord(bytes, used, Out::of(&mut record)).checked().ok()?;
            Some(record)
        });
        records::publish(session, all);
        if ask(|count| cuptiActivityGetNumDroppedRecords(context, stream, count)).unwrap_or(0) > 0 {
            session.gap("CUPTI dropped records");
        }
        buffer.fill(0);
        let mut spare = lock(SPARE.get());
        (spare.len() < MOST_KEPT).then(|| spare.push(buffer))
    });
}
