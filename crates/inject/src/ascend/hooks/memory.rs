//! Allocating, mapping and sharing memory. Only `profile` needs to know.

use super::noting;
use crate::ascend::api::*;
use crate::ascend::aside::quietly;
use crate::ascend::memory::{Memory, memory};
use crate::ascend::replay::watch;
use crate::ascend::submit::pass_gate;
use crate::engine::Sharing;
use crate::session::session;

/// A bit of both a policy and a memory type. No kernel writes there, and no restore could.
const READ_ONLY: u32 = 0x10_0000;

/// A replay that is under way ends first.
fn changing<T>(call: impl FnOnce() -> Status, change: impl FnOnce(&mut Memory) -> T) -> Status {
    let passage = session().and_then(pass_gate);
    noting(call(), |_| passage.as_ref().map(|_| change(&mut memory())))
}

/// Before the call, since another thread may be given the address right after.
fn releasing(call: impl FnOnce() -> Status, change: impl FnOnce(&mut Memory)) -> Status {
    let passage = session().and_then(pass_gate);
    noting(OK, |_| {
        let mut memory = passage.as_ref().map(|_| memory())?;
        change(&mut memory);
        watch::sweep(&memory)
    });
    call()
}

fn allocating(
    call: impl FnOnce() -> Status,
    start: Out<Address>,
    bytes: u64,
    sharing: Option<Sharing>,
) -> Status {
    changing(call, |memory| start.get().map(|start| memory.add(start, bytes, sharing)))
}

fn by_policy(
    call: impl FnOnce() -> Status,
    start: Out<Address>,
    bytes: u64,
    policy: u32,
) -> Status {
    let is_for_peers = matches!(policy & 0xff, 3..=5 | 7);
    let bytes = if policy & READ_ONLY == 0 { bytes } else { 0 };
    allocating(call, start, bytes, is_for_peers.then_some(Sharing::Peer))
}

fn importing(call: impl FnOnce() -> Status, start: Out<Address>, key: Text) -> Status {
    changing(call, |memory| {
        let start = start.get()?;
        let bytes =
            quietly(|| ask(|bytes| rtMemGetAddressRange(start, Out::of(&mut 0), bytes)).ok());
        memory.import(text(key), start, bytes);
        Some(())
    })
}

status_hooks! {
    |real, forward|

    fn aclrtMallocImpl | aclrtMallocAlign32Impl | aclrtMallocCachedImpl(start: Out<Address>, bytes: u64, policy: u32) {
        // Kernels work in units of 32 bytes, and the runtime rounds up for them.
        by_policy(forward, start, bytes.checked_next_multiple_of(32).unwrap_or(bytes), policy)
    }
    fn aclrtMallocWithCfgImpl | aclrtMallocForTaskSchedulerImpl(start: Out<Address>, bytes: u64, policy: u32, config: Opaque) {
        by_policy(forward, start, bytes, policy)
    }
    fn rtsMalloc(start: Out<Address>, bytes: u64, policy: u32, advice: u32, config: Opaque) {
        by_policy(forward, start, bytes, policy)
    }
    fn rtMalloc | rtMallocCached(start: Out<Address>, bytes: u64, kind: u32, module: u16) {
        const PEER_POLICIES: u32 = 0x2000 | 0x4000 | 0x8000 | 0x2_0000;
        let sharing = match kind & 0x3ff {
            0x81 | 0x90 => Some(Sharing::Host),
            0x3 | 0x10 | 0x11 => Some(Sharing::Peer),
            _ => (kind & PEER_POLICIES != 0).then_some(Sharing::Peer),
        };
        allocating(forward, start, if kind & READ_ONLY == 0 { bytes } else { 0 }, sharing)
    }
    fn aclrtMemPoolMallocAsyncImpl | rtMemPoolMallocAsync(start: Out<Address>, bytes: u64, pool: Opaque, stream: Stream) {
        allocating(forward, start, bytes, None)
    }
    fn aclrtFreeImpl | aclrtFreeWithDevSyncImpl | aclrtFreeHostImpl | aclrtFreeHostWithDevSyncImpl | aclrtUnmapMemImpl | rtFree
            | rtsFree | rtFreeWithDevSync | rtFreeHost | rtsFreeHost | rtFreeHostWithDevSync | rtMemFreeManaged | rtUnmapMem
            | rtsMemUnmap | rtIpcCloseMemory(start: Address) {
        releasing(forward, |memory| memory.remove(start))
    }
    fn aclrtMemPoolFreeAsyncImpl | rtMemPoolFreeAsync(start: Address, stream: Stream) {
        releasing(forward, |memory| memory.remove(start))
    }

    fn aclrtMallocHostImpl(start: Out<Address>, bytes: u64) {
        allocating(forward, start, bytes, Some(Sharing::Host))
    }
    // The last parameter is a word of some kind in each.
    fn aclrtMallocHostWithCfgImpl | aclrtMemAllocManagedImpl | rtMallocHost | rtsMallocHost(start: Out<Address>, bytes: u64, more: Opaque) {
        allocating(forward, start, bytes, Some(Sharing::Host))
    }
    fn rtMemAllocManaged(start: Out<Address>, bytes: u64, flag: u32, module: u16) {
        allocating(forward, start, bytes, Some(Sharing::Host))
    }
    fn aclrtHostRegisterImpl | rtsHostRegister(host: Address, bytes: u64, kind: u32, start: Out<Address>) {
        allocating(forward, start, bytes, Some(Sharing::Host))
    }
    fn aclrtHostGetDevicePointerImpl | rtHostGetDevicePointer(host: Address, start: Out<Address>, flag: u32) {
        changing(forward, |memory| start.get().map(|start| memory.add_unless_known(start, Sharing::Host)))
    }

    fn aclrtMapMemImpl | rtMapMem | rtsMemMap(start: Address, bytes: u64, offset: u64, handle: Opaque, flags: u64) {
        changing(forward, |memory| memory.map(start, bytes, handle))
    }
    fn aclrtMemExportToShareableHandleImpl | aclrtMemExportToShareableHandleV2Impl | rtMemExportToShareableHandle
            | rtMemExportToShareableHandleV2 | rtsMemExportToShareableHandle(handle: Opaque, first: u64, second: u64, shared: Opaque) {
        changing(forward, |memory| memory.share_handle(handle))
    }
    fn aclrtMemImportFromShareableHandleImpl | rtMemImportFromShareableHandle | rtsMemImportFromShareableHandle(shared: u64, device: i32,
            handle: Out<Opaque>) {
        changing(forward, |memory| handle.get().map(|handle| memory.share_handle(handle)))
    }
    fn aclrtMemImportFromShareableHandleV2Impl(shared: Opaque, kind: u32, flags: u64, handle: Out<Opaque>) {
        changing(forward, |memory| handle.get().map(|handle| memory.share_handle(handle)))
    }

    fn aclrtIpcMemGetExportKeyImpl | rtsIpcMemGetExportKey(start: Address, bytes: u64, key: Opaque, room: usize, flags: u64) {
        changing(forward, |memory| memory.share(start))
    }
    fn rtIpcSetMemoryName(start: Address, bytes: u64, key: Opaque, room: u32) {
        changing(forward, |memory| memory.share(start))
    }
    fn aclrtIpcMemImportByKeyImpl | rtsIpcMemImportByKey(start: Out<Address>, key: Text, flags: u64) {
        importing(forward, start, key)
    }
    fn rtIpcOpenMemory(start: Out<Address>, key: Text) {
        importing(forward, start, key)
    }
    fn aclrtIpcMemCloseImpl | rtsIpcMemClose(key: Text) {
        releasing(forward, |memory| memory.close_import(text(key)))
    }
}
