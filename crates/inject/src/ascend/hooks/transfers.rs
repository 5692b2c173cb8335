//! Copies and fills.

use crate::ascend::api::*;
use crate::ascend::transfers::{Transfer, blocking, queued};

/// Has the direction looked up.
const BY_ADDRESS: u32 = u32::MAX;

fn copy(to: Address, from: Address, bytes: u64, kind: u32) -> Transfer {
    Transfer::Copy { to, from, kind, bytes }
}

/// All copies of a batch go the same way.
fn batch(to: In<Address>, from: In<Address>, sizes: In<u64>, count: usize) -> Transfer {
    let first = |addresses: In<Address>| addresses.items(count).next().unwrap_or(0);
    copy(first(to), first(from), sizes.items(count).fold(0, u64::saturating_add), BY_ADDRESS)
}

status_hooks! {
    |real, forward|

    fn aclrtMemcpyImpl | rtMemcpy | rtMemcpyEx(to: Address, room: u64, from: Address, bytes: u64, kind: u32) {
        blocking(copy(to, from, bytes, kind), forward)
    }
    fn rtsMemcpy(to: Address, room: u64, from: Address, bytes: u64, kind: u32, config: Opaque) {
        blocking(copy(to, from, bytes, kind), forward)
    }
    fn aclrtMemcpy2dImpl | rtMemcpy2d(to: Address, to_pitch: u64, from: Address, from_pitch: u64, width: u64, height: u64, kind: u32) {
        blocking(copy(to, from, width.saturating_mul(height), kind), forward)
    }
    fn aclrtMemcpyBatchImpl(to: In<Address>, rooms: Opaque, from: In<Address>, sizes: In<u64>, count: usize,
            attributes: Opaque, indices: Opaque, attribute_count: usize, failed: Opaque) {
        blocking(batch(to, from, sizes, count), forward)
    }
    fn aclrtMemcpyBatchV2Impl(to: In<Address>, rooms: Opaque, from: In<Address>, sizes: In<u64>, count: usize,
            attributes: Opaque, indices: Opaque, attribute_count: usize) {
        blocking(batch(to, from, sizes, count), forward)
    }
    fn aclrtMemsetImpl | rtMemset | rtsMemset(to: Address, room: u64, value: u32, bytes: u64) {
        blocking(Transfer::Fill(bytes), forward)
    }
    fn aclrtMemsetD32Impl(to: Address, room: u64, value: u32, words: u64) {
        blocking(Transfer::Fill(words.saturating_mul(4)), forward)
    }

    fn aclrtMemcpyAsyncImpl | aclrtMemcpyAsyncWithConditionImpl | rtMemcpyAsync | rtMemcpyAsyncWithoutCheckKind(to: Address, room: u64,
            from: Address, bytes: u64, kind: u32, stream: Stream) {
        queued(copy(to, from, bytes, kind), stream, true, forward)
    }
    fn rtMemcpyAsyncEx | rtMemcpyAsyncWithCfg | rtMemcpyAsyncWithCfgV2(to: Address, room: u64, from: Address, bytes: u64, kind: u32,
            stream: Stream, config: Opaque) {
        queued(copy(to, from, bytes, kind), stream, true, forward)
    }
    fn rtsMemcpyAsync(to: Address, room: u64, from: Address, bytes: u64, kind: u32, config: Opaque, stream: Stream) {
        queued(copy(to, from, bytes, kind), stream, true, forward)
    }
    fn aclrtMemcpy2dAsyncImpl | rtMemcpy2dAsync(to: Address, to_pitch: u64, from: Address, from_pitch: u64, width: u64, height: u64,
            kind: u32, stream: Stream) {
        queued(copy(to, from, width.saturating_mul(height), kind), stream, false, forward)
    }
    fn aclrtMemcpyBatchAsyncImpl(to: In<Address>, rooms: Opaque, from: In<Address>, sizes: In<u64>, count: usize,
            attributes: Opaque, indices: Opaque, attribute_count: usize, failed: Opaque, stream: Stream) {
        queued(batch(to, from, sizes, count), stream, false, forward)
    }
    fn aclrtMemcpyBatchAsyncV2Impl(to: In<Address>, rooms: Opaque, from: In<Address>, sizes: In<u64>, count: usize,
            attributes: Opaque, indices: Opaque, attribute_count: usize, stream: Stream) {
        queued(batch(to, from, sizes, count), stream, false, forward)
    }
    fn aclrtMemsetAsyncImpl | rtMemsetAsync | rtsMemsetAsync(to: Address, room: u64, value: u32, bytes: u64, stream: Stream) {
        queued(Transfer::Fill(bytes), stream, true, forward)
    }
    fn aclrtMemsetD32AsyncImpl(to: Address, room: u64, value: u32, words: u64, stream: Stream) {
        queued(Transfer::Fill(words.saturating_mul(4)), stream, true, forward)
    }
}
