//! The process's contexts. Work in any of them may write to the memory that we restore.

use std::sync::Mutex;

use super::lane::{UNTIMED_EVENT, refused, wait_for};
use crate::cuda::api::*;
use crate::engine::Declined;
use crate::hook::Missing;
use crate::host::fork::PerProcess;
use crate::host::lock;

static CONTEXTS: PerProcess<Mutex<Vec<Context>>> = PerProcess::new();

pub fn context_created(context: Context) {
    lock(CONTEXTS.get()).push(context);
}

pub fn context_ending(context: Context) {
    lock(CONTEXTS.get()).retain(|&known| known != context);
    super::cache::forget(context);
}

/// Unlike a synchronisation, this can be given up.
pub fn drain_all() -> Result<(), Declined> {
    let contexts = lock(CONTEXTS.get()).clone();
    contexts.into_iter().try_for_each(|context| {
        cuCtxPushCurrent_v2(context).checked().map_err(refused)?;
        let event = ask(|event| cuEventCreate(event, UNTIMED_EVENT));
        cuCtxPopCurrent_v2(Out::of(&mut 0));
        let event = event.map_err(refused)?;
        let drained = match cuCtxRecordEvent(context, event) {
            OK => wait_for(|| cuEventQuery(event)),
            Status::MISSING => Err("replay needs a driver for CUDA 12.5 or later".into()),
            status => Err(refused(status)),
        };
        cuEventDestroy_v2(event);
        drained
    })
}
