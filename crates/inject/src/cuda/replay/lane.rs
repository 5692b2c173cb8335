//! The stream that a replay runs on.

use crate::cuda::api::*;
use crate::engine::{Declined, DeviceMemory, LONGEST_WAIT};
use crate::host::poll;

const NOT_READY: Status = Status(600);
const NON_BLOCKING: u32 = 1;
pub const UNTIMED_EVENT: u32 = 2;
/// For the kernel's local memory, and for CUPTI's buffers.
const BYTES_LEFT_FREE: u64 = 1 << 30;

pub struct Lane {
    pub stream: Stream,
    /// CUPTI's id.
    pub number: u32,
    /// The stream of the real launch.
    program_stream: Stream,
}

pub fn refused(status: Status) -> Declined {
    format!("the driver refused a step of the replay, with error {}", status.0)
}

pub fn wait_for(query: impl Fn() -> Status) -> Result<(), Declined> {
    let status = poll(LONGEST_WAIT, || Some(query()).filter(|&status| status != NOT_READY));
    status.ok_or("the device stayed busy for a minute")?.checked().map_err(refused)
}

impl Lane {
    pub fn new(context: Context, program_stream: Stream) -> Result<Self, Declined> {
        let stream = ask(|stream| cuStreamCreate(stream, NON_BLOCKING)).map_err(refused)?;
        let mut lane = Self { stream, number: 0, program_stream };
        lane.number = ask(|id| cuptiGetStreamIdEx(context, stream, 0, id)).map_err(cupti_error)?;
        Ok(lane)
    }

    pub fn wait_then(&self, next: impl FnOnce() -> Result<(), Declined>) -> Result<(), Declined> {
        self.wait().and_then(|()| next())
    }
}

impl DeviceMemory for Lane {
    fn room(&self) -> u64 {
        let free = ask(|free| cuMemGetInfo_v2(free, Out::of(&mut 0))).unwrap_or(0);
        free.saturating_sub(BYTES_LEFT_FREE)
    }

    fn allocate(&self, bytes: u64) -> Option<u64> {
        ask(|address| cuMemAlloc_v2(address, bytes)).ok()
    }

    fn free(&self, address: u64) {
        cuMemFree_v2(address);
    }

    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<(), Declined> {
        cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream).checked().map_err(refused)
    }

    // With pageable memory, the host's side of these two is done on return.
    fn read(&self, to: &mut [u8], from: u64) -> Result<(), Declined> {
        let bytes = to.len();
        cuMemcpyDtoHAsync_v2(Out::of_slice(to), from, bytes, self.stream).checked().map_err(refused)
    }

    fn write(&self, to: u64, from: &[u8]) -> Result<(), Declined> {
        cuMemcpyHtoDAsync_v2(to, In::of(from), from.len(), self.stream).checked().map_err(refused)
    }

    fn wait(&self) -> Result<(), Declined> {
        wait_for(|| cuStreamQuery(self.stream))
    }
}

impl Drop for Lane {
    /// If a wait was given up, the real launch must still come after the restore.
    fn drop(&mut self) {
        if cuStreamQuery(self.stream) == NOT_READY
            && let Ok(event) = ask(|event| cuEventCreate(event, UNTIMED_EVENT))
        {
            cuEventRecord(event, self.stream);
            cuStreamWaitEvent(self.program_stream, event, 0);
            cuEventDestroy_v2(event);
        }
        cuStreamDestroy_v2(self.stream);
    }
}
