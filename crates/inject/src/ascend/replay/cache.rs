//! Fills the L2 cache with memory of ours. We can compile no kernel that would read it, so it is
//! copied and prefetched.

use super::lane::Lane;
use crate::ascend::api::*;
use crate::ascend::npu::Npu;
use crate::engine::{Declined, DeviceMemory};

const L2_BYTES: u32 = 302;
/// The largest of the known chips', for a runtime that does not say.
const LARGEST_L2_BYTES: u64 = 192 << 20;
const PREFETCH: u32 = 6;

/// Owns two caches' worth of memory.
pub struct Sweeper {
    lane: Lane,
    start: u64,
    cache_bytes: u64,
}

impl Sweeper {
    /// `None` if the device has no room.
    pub fn new(npu: &Npu, lane: Lane) -> Option<Self> {
        let reported = ask(|bytes| rtsDeviceGetInfo(npu.user_id, L2_BYTES, bytes)).ok();
        let cache_bytes = reported.filter(|&bytes| bytes > 0).unwrap_or(LARGEST_L2_BYTES);
        Some(Self { lane, start: lane.allocate(2 * cache_bytes)?, cache_bytes })
    }

    /// Each of the two steps passes a whole cache's worth through it.
    pub fn sweep(&self) -> Result<(), Declined> {
        let Self { lane, start, cache_bytes } = *self;
        let (half, second) = (cache_bytes / 2, start + cache_bytes);
        lane.copy(start + half, start, half)?;
        match rtCmoAsync(second, cache_bytes, PREFETCH, lane.stream) {
            OK => Ok(()),
            _ => lane.copy(second + half, second, half),
        }
    }
}

impl Drop for Sweeper {
    /// Work that is still queued must keep its memory.
    fn drop(&mut self) {
        if rtStreamQuery(self.lane.stream) == OK {
            self.lane.free(self.start);
        }
    }
}
