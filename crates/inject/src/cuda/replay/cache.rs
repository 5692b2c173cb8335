//! Empties the L2 cache by reading other memory. Writing would leave dirty lines, whose eviction
//! the kernel would pay for.

use std::ffi::CStr;
use std::sync::Mutex;

use foldhash::HashMap;

use super::lane::{Lane, refused};
use crate::cuda::api::*;
use crate::engine::Declined;
use crate::host::fork::PerProcess;
use crate::host::lock;

const L2_BYTES: u32 = 38;
const THREADS: u32 = 256;
const BYTES_PER_THREAD: u64 = 16;
/// The cache does not always evict its oldest line.
const CACHES_READ: u64 = 4;

const SWEEP: &CStr = c"
.version 6.0
.target sm_70
.address_size 64
.visible .entry kernscope_sweep(.param .u64 start) {
    .reg .u32 block, size, thread, index, word<4>;
    .reg .u64 base, address;
    ld.param.u64 base, [start];
    mov.u32 block, %ctaid.x;
    mov.u32 size, %ntid.x;
    mov.u32 thread, %tid.x;
    mad.lo.u32 index, block, size, thread;
    mad.wide.u32 address, index, 16, base;
    ld.volatile.global.v4.u32 {word0, word1, word2, word3}, [address];
    ret;
}";

static KERNELS: PerProcess<Mutex<HashMap<Context, Function>>> = PerProcess::new();

pub struct Sweeper {
    kernel: Function,
    start: u64,
    blocks: u32,
}

pub fn forget(context: Context) {
    lock(KERNELS.get()).remove(&context);
}

impl Sweeper {
    pub fn new(context: Context, device: Ordinal) -> Result<Self, Declined> {
        let known = lock(KERNELS.get()).get(&context).copied();
        let kernel = known.map_or_else(compile, Ok).map_err(refused)?;
        lock(KERNELS.get()).insert(context, kernel);
        let cache = ask(|bytes| cuDeviceGetAttribute(bytes, L2_BYTES, device)).map_err(refused)?;
        let bytes = CACHES_READ * u64::from(cache);
        let start = ask(|start| cuMemAlloc_v2(start, bytes))
            .map_err(|_| "the device has no room to clear its cache; try --warm-cache on")?;
        Ok(Self { kernel, start, blocks: (bytes / BYTES_PER_THREAD) as u32 / THREADS })
    }

    pub fn sweep(&self, lane: &Lane) -> Result<(), Declined> {
        let config = LaunchConfig {
            grid: [self.blocks, 1, 1],
            block: [THREADS, 1, 1],
            shared_bytes: 0,
            stream: lane.stream,
            attributes: In::NULL,
            attribute_count: 0,
        };
        let start = self.start.to_ne_bytes();
        let status = cuLaunchKernelEx(&config, self.kernel, In::of(&[In::of(&start)]), In::NULL);
        status.checked().map_err(refused)
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        cuMemFree_v2(self.start);
    }
}

fn compile() -> Result<Function, Status> {
    let module = ask(|module| cuModuleLoadData(module, In::of_text(SWEEP)))?;
    ask(|kernel| cuModuleGetFunction(kernel, module, In::of_text(c"kernscope_sweep")))
}
