//! The ends of streams, contexts and devices, and the program's own use of the driver's channels.

use std::sync::atomic::Ordering::Release;

use super::noting;
use crate::ascend::api::*;
use crate::ascend::binaries::HANDLES;
use crate::ascend::memory::memory;
use crate::ascend::npu::{self, CONTEXTS, STREAM_HANDLES};
use crate::ascend::submit::pass_gate;
use crate::ascend::{channels, graphs};
use crate::host::guard::lifted;
use crate::host::lock;
use crate::ranges;
use crate::session::session;

/// For a call that may destroy streams, whose numbers are then free for new ones.
pub fn tearing_down(call: impl FnOnce() -> Status) -> Status {
    let mark = || npu::all().into_iter().for_each(|npu| npu.streams.tear_down());
    let _passage = session().and_then(pass_gate);
    noting(OK, |_| mark());
    let status = call();
    noting(OK, |_| {
        STREAM_HANDLES.advance();
        mark();
        channels::flush_all();
    });
    status
}

fn destroy_stream(stream: Stream, call: impl FnOnce() -> Status) -> Status {
    noting(OK, |_| graphs::with(|graphs| graphs.forget_stream(stream)));
    tearing_down(call)
}

fn release_contexts(call: impl FnOnce() -> Status) -> Status {
    noting(OK, |_| channels::flush_all());
    noting(tearing_down(call), |_| {
        CONTEXTS.advance();
        HANDLES.advance();
        memory().may_have_shrunk = true;
        npu::all().into_iter().for_each(|npu| npu.listening.store(false, Release));
    })
}

fn take_back(place: (u32, u32)) {
    if channels::take_back(place) && !npu::all().is_empty() {
        ranges::mark(b"kernscope", b"the program's profiler stopped");
    }
}

status_hooks! {
    |real, forward|

    fn aclrtDestroyStreamImpl | aclrtDestroyStreamForceImpl | rtStreamDestroy | rtStreamDestroyForce(stream: Stream) {
        destroy_stream(stream, forward)
    }
    fn rtsStreamDestroy(stream: Stream, flags: u64) {
        destroy_stream(stream, forward)
    }
    fn aclrtDestroyContextImpl | rtCtxDestroy | rtCtxDestroyEx | rtsCtxDestroy(context: Context) {
        noting(OK, |_| npu::all().into_iter().for_each(|npu| lock(&npu.contexts).retain(|&it| it != context)));
        release_contexts(forward)
    }
    // A profiler of the program's stops its channels from within this call.
    fn aclrtResetDeviceImpl | aclrtResetDeviceForceImpl | rtDeviceReset | rtDeviceResetEx | rtDeviceResetForce
            | rtDeviceResetWithoutTsd | rtsResetDevice | rtsDeviceResetForce(device: i32) {
        noting(OK, |_| npu::all().into_iter().find(|npu| npu.user_id == device).map(|npu| npu.device.close()));
        release_contexts(|| if channels::program_has_any() { lifted(forward) } else { forward() })
    }

    fn prof_drv_start(device: u32, channel: u32, start: Opaque) {
        noting(OK, |_| {
            channels::give_way((device, channel)).then(|| ranges::mark(b"kernscope", b"the program's profiler started"))
        });
        let status = forward();
        noting(OK, |_| (status != OK).then(|| take_back((device, channel))));
        status
    }
    fn prof_stop(device: u32, channel: u32) {
        let status = forward();
        noting(OK, |_| take_back((device, channel)));
        status
    }
}
