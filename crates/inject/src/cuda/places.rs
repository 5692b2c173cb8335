//! Defines CUDA's devices and streams.

use std::ffi::CStr;
use std::sync::Mutex;

use foldhash::HashMap;
use protocol::record::Runtime;

use super::api::{self, Ordinal, Out, Status};
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::session::{Device, Session};

static STREAMS: PerProcess<Mutex<HashMap<(Ordinal, u32), u32>>> = PerProcess::new();

pub fn device(session: &Session, ordinal: Ordinal) -> Option<Device> {
    session.device(Runtime::Cuda, ordinal as usize, false, || {
        let text = |get: fn(Out<u8>, u32, Ordinal) -> Status| {
            let mut text = [0; 256];
            get(Out::of_slice(&mut text), 255, ordinal);
            CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned()
        };
        let name = format!("{} ({})", text(api::cuDeviceGetName), text(api::cuDeviceGetPCIBusId));
        // Each rank of a job may see its own device as 0.
        let visible = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or_default();
        let index = visible.split(',').nth(ordinal as usize).and_then(|it| it.trim().parse().ok());
        (index.unwrap_or(ordinal), name.into())
    })
}

/// Of the thread's device.
pub fn is_switched_off(session: &Session) -> bool {
    let current = api::ask(api::cuCtxGetDevice).ok().and_then(|ordinal| device(session, ordinal));
    current.is_some_and(|it| !it.collects(session))
}

/// `number` is CUPTI's id, which other profilers show too. `None` on a device that is switched off.
pub fn stream(session: &Session, ordinal: Ordinal, number: u32) -> Option<u32> {
    let known = lock(STREAMS.get()).get(&(ordinal, number)).copied();
    known.or_else(|| {
        let device = device(session, ordinal).filter(|it| it.collects(session))?;
        let id = session.stream(device, Some(number))?;
        Some(*lock(STREAMS.get()).entry((ordinal, number)).or_insert(id))
    })
}
