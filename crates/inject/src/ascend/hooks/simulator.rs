//! What the simulator needs from us before its first launch. Elsewhere these only pass the call on.

use std::env::var_os;
use std::os::unix::ffi::OsStringExt;

use protocol::ascend::simulator::{LOG_VARIABLE, SOC_VARIABLE};

use super::noting;
use crate::ascend::api::*;
use crate::ascend::streamed_logs;
use crate::hook::Missing;
use crate::host::guard::{lifted, shield};

#[repr(transparent)]
pub struct DriverStatus(Status);

impl Missing for DriverStatus {
    /// "Not supported", on which the runtime goes on as it does without the function.
    const MISSING: Self = Self(Status(0xfffe));
}

fn name_chip(name: Out<u8>, room: u32) -> Option<Status> {
    shield(|| {
        var_os(LOG_VARIABLE)?;
        let soc = [var_os(SOC_VARIABLE)?.into_vec(), vec![0]].concat();
        (soc.len() <= room as usize && !name.is_null()).then(|| name.fill(&soc)).map(|()| OK)
    })
}

fn set_device(call: impl FnOnce() -> Status) -> Status {
    if shield(|| var_os(LOG_VARIABLE)).is_some() {
        noting(OK, |session| {
            Some(streamed_logs::attach(session.settings.profile.as_ref()?.simulator.as_ref()?))
        });
    }
    // A profiler of the program's starts its channels from within this call.
    lifted(call)
}

hooks! {
    exported |real, forward|

    fn halGetSocVersion(device: u32, name: Out<u8>, room: u32) -> DriverStatus {
        name_chip(name, room).map_or_else(forward, DriverStatus)
    }
    fn rtGetSocVersion(name: Out<u8>, room: u32) -> Status {
        name_chip(name, room).unwrap_or_else(forward)
    }
    fn aclrtSetDeviceImpl(device: i32) -> Status {
        set_device(forward)
    }
    fn rtSetDevice(device: i32) -> Status {
        set_device(forward)
    }
}
