//! Brings a device to rest, and reaches its memory through one stream.

use crate::ascend::api::*;
use crate::ascend::graphs;
use crate::ascend::npu::Npu;
use crate::engine::{Closed, Declined, DeviceMemory, LONGEST_WAIT, Profiler};
use crate::host::{lock, poll};

const WAIT_MS: i32 = LONGEST_WAIT.as_millis() as i32;
const TIMED_OUT: Status = Status(507_046);
const HBM: u32 = 1;
/// For what the runtime allocates as it launches.
const BYTES_LEFT_FREE: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub struct Lane {
    pub stream: Stream,
}

pub fn refused(status: Status) -> Declined {
    match status {
        TIMED_OUT => format!("the device was still busy after {LONGEST_WAIT:?}"),
        Status(error) => format!("the runtime refused a step of the replay, with error {error}"),
    }
}

/// Holds the program's other threads, and waits for the work of all its contexts on the device.
pub fn hold_and_drain(
    profiler: Profiler,
    npu: &Npu,
    own: Context,
) -> Result<Closed<'static>, Declined> {
    let closed = hold(profiler)?;
    drain(npu, own, WAIT_MS).map(|()| closed)
}

pub fn drain(npu: &Npu, own: Context, wait_ms: i32) -> Result<(), Declined> {
    let mut others = lock(&npu.contexts).clone();
    others.retain(|&context| context != own);
    for context in others.into_iter().chain([own]) {
        // One that is refused went with a reset, and so did its work.
        if rtCtxSetCurrent(context) == OK {
            rtDeviceSynchronizeWithTimeout(wait_ms).checked().map_err(refused)?;
        }
    }
    Ok(())
}

pub fn hold(profiler: Profiler) -> Result<Closed<'static>, Declined> {
    let closed = profiler.gate().close();
    poll(LONGEST_WAIT, || closed.is_quiet().then_some(()))
        .ok_or("another thread stayed inside the runtime")?;
    match graphs::with(|graphs| graphs.is_capturing()) {
        true => Err("a graph was being captured meanwhile".into()),
        false => Ok(closed),
    }
}

impl DeviceMemory for Lane {
    fn room(&self) -> u64 {
        let free = ask(|free| rtMemGetInfoEx(HBM, free, Out::of(&mut 0)));
        free.unwrap_or(0).saturating_sub(BYTES_LEFT_FREE)
    }

    fn allocate(&self, bytes: u64) -> Option<u64> {
        ask(|address| rtMalloc(address, bytes, 0, 0)).ok()
    }

    fn free(&self, address: u64) {
        rtFree(address);
    }

    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<(), Declined> {
        rtMemcpyAsync(to, bytes, from, bytes, DEVICE_TO_DEVICE, self.stream)
            .checked()
            .map_err(refused)
    }

    fn read(&self, to: &mut [u8], from: u64) -> Result<(), Declined> {
        self.wait()?;
        let bytes = to.len() as u64;
        rtMemcpy(to.as_mut_ptr() as Address, bytes, from, bytes, DEVICE_TO_HOST)
            .checked()
            .map_err(refused)
    }

    /// A restore cannot be given up, and the real launch would wait for this stream as well.
    fn write(&self, to: u64, from: &[u8]) -> Result<(), Declined> {
        rtStreamSynchronize(self.stream);
        let bytes = from.len() as u64;
        rtMemcpy(to, bytes, from.as_ptr() as Address, bytes, HOST_TO_DEVICE)
            .checked()
            .map_err(refused)
    }

    fn wait(&self) -> Result<(), Declined> {
        rtStreamSynchronizeWithTimeout(self.stream, WAIT_MS).checked().map_err(refused)
    }
}
