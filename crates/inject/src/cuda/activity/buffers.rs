//! The buffers that CUPTI fills.

use std::ptr::NonNull;
use std::sync::Mutex;

use super::records;
use crate::cuda::api::*;
use crate::host::fork::PerProcess;
use crate::host::guard::shield;
use crate::host::lock;
use crate::session::Session;

/// Small ones stay in the cache, and each launching thread holds one.
const WORDS: usize = 32 << 10;
const MOST_SPARE: usize = 64;

type Buffer = Box<[u64; WORDS]>;

#[derive(Default)]
struct Buffers {
    spare: Vec<Buffer>,
    /// Each with the bytes in use.
    filled: Vec<(Buffer, usize)>,
}

static BUFFERS: PerProcess<Mutex<Buffers>> = PerProcess::new();

pub extern "C" fn wanted(buffer: Out<*mut u8>, size: Out<usize>, most_records: Out<usize>) {
    let fresh = || vec![0; WORDS].try_into().ok();
    let given = shield(|| lock(BUFFERS.get()).spare.pop().or_else(fresh));
    buffer.set(given.map_or(std::ptr::null_mut(), |it| Box::into_raw(it).cast()));
    size.set(WORDS * 8);
    most_records.set(0);
}

/// Launches may wait while this runs, so the records are read later.
///
/// # Safety
/// `start` came from [`wanted`], and CUPTI is done with it.
pub unsafe extern "C" fn filled(_: Context, _: u32, start: *mut u8, _: usize, used: usize) {
    shield(|| {
        // SAFETY: by this function's contract.
        let buffer = unsafe { Box::from_raw(NonNull::new(start)?.cast().as_ptr()) };
        lock(BUFFERS.get()).filled.push((buffer, used));
        Some(())
    });
}

pub fn publish_filled(session: &'static Session) {
    let filled = std::mem::take(&mut lock(BUFFERS.get()).filled);
    for (buffer, used) in filled {
        let (bytes, mut record) = (In::of(&buffer[..]).cast(), In::NULL);
        let next = || {
            cuptiActivityGetNextRecord(bytes, used, Out::of(&mut record)).checked().ok()?;
            Some(record)
        };
        records::publish(session, std::iter::from_fn(next));
        let spare = &mut lock(BUFFERS.get()).spare;
        spare.extend((spare.len() < MOST_SPARE).then_some(buffer));
    }
    if ask(|count| cuptiActivityGetNumDroppedRecords(0, 0, count)).unwrap_or(0) > 0 {
        session.gap("CUPTI dropped records");
    }
}
