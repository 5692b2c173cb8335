//! Turns CUPTI's activity records into ours.
//!
//! The structures are the first bytes of CUPTI's, which are the same from CUDA 12 on.

use std::ffi::c_char;

use protocol::record::{Grid, Record, TransferKind, Work};
use twox_hash::XxHash64;

use super::selected;
use crate::cuda::api::{In, Ordinal, ask, cuptiGetTimestamp};
use crate::cuda::places;
use crate::host::now_ns;
use crate::session::Session;

const COPY: u32 = 1;
const FILL: u32 = 2;
pub const KERNEL: u32 = 10;
const PEER_COPY: u32 = 22;
pub const KINDS: [u32; 4] = [KERNEL, COPY, FILL, PEER_COPY];

#[repr(C)]
#[derive(Clone, Copy)]
struct KernelRecord<'a> {
    _kind_and_cache: [u16; 3],
    registers: u16,
    _partitioning: u64,
    start: u64,
    end: u64,
    _completed: u64,
    device: Ordinal,
    _context: u32,
    stream: u32,
    grid: [u32; 3],
    block: [u32; 3],
    static_and_dynamic_shared_bytes: [u32; 2],
    local_bytes_per_thread: u32,
    _local_bytes: u32,
    call: u32,
    _grid_id: u64,
    name: In<'a, c_char>,
    _reserved_and_latencies: [u64; 4],
    graph_node: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct TransferRecord {
    _kind: u32,
    direction: u8,
    bytes: u64,
    start: u64,
    end: u64,
    device: Ordinal,
    _context: u32,
    stream: u32,
    /// The call's id comes first, or in a peer copy last.
    rest: [u32; 5],
}

pub struct Task {
    pub call: u32,
    pub stream_number: u32,
    pub start: u64,
    pub end: u64,
    pub work: Work,
    device: Ordinal,
    in_graph: bool,
}

pub fn publish<'a>(session: &'static Session, records: impl Iterator<Item = In<'a, u8>>) {
    let mut clock_read_for = None;
    for task in records.filter_map(|record| read(session, record)) {
        let Task { call: id, work, start, end, .. } = task;
        selected::sort_out(session, &task, || {
            let stream = places::stream(session, task.device, task.stream_number)?;
            if clock_read_for.replace(task.device) != Some(task.device) {
                observe_clock(session, stream);
            }
            let ran = Record::Ran { id, stream, work, start, end };
            // For any other kernel, the controller misses the record by itself.
            if !session.write_late(|writer| writer.push(&ran)) && task.in_graph {
                session.count_dropped(true);
            }
            if task.in_graph && session.settings.profile.is_some() {
                session.note(
                    "Kernels in CUDA graphs are timed, but never selected. For their counters, run \
                     the program without graphs.",
                );
            }
            Some(())
        });
    }
}

fn read(session: &Session, record: In<u8>) -> Option<Task> {
    let kind = record.cast::<u32>().get()?;
    if kind == KERNEL {
        return read_kernel(session, record.cast().get()?);
    }
    KINDS.contains(&kind).then_some(())?;
    let TransferRecord { direction, bytes, start, end, device, stream, rest, .. } =
        record.cast().get()?;
    let call = rest[if kind == PEER_COPY { 4 } else { 0 }];
    let kind = match direction {
        _ if kind == FILL => TransferKind::Fill,
        1 | 3 => TransferKind::HostToDevice,
        2 | 4 => TransferKind::DeviceToHost,
        9 => TransferKind::HostToHost,
        _ => TransferKind::DeviceToDevice,
    };
    let work = Work::Transfer { kind, bytes };
    Some(Task { call, stream_number: stream, start, end, work, device, in_graph: false })
}

pub fn work_sizes(grid: [u32; 3], block: [u32; 3]) -> Grid {
    let dimensions = (1..3).rfind(|&axis| (grid[axis], block[axis]) != (1, 1)).unwrap_or(0) + 1;
    let local: [u32; 3] = std::array::from_fn(|axis| block[axis] * u32::from(axis < dimensions));
    let global = std::array::from_fn(|axis| u64::from(grid[axis]) * u64::from(local[axis]));
    Grid { global, local }
}

fn read_kernel(session: &Session, record: KernelRecord) -> Option<Task> {
    let KernelRecord { call, start, end, device, grid, block, .. } = record;
    // The record does not say which binary it was. An autotuner's builds differ in these.
    let [fixed, dynamic] = record.static_and_dynamic_shared_bytes;
    let build = [record.registers.into(), fixed, dynamic, record.local_bytes_per_thread];
    let binary = XxHash64::oneshot(0, build.map(u32::to_le_bytes).as_flattened());
    let kernel = session.kernel(record.name.text().unwrap_or_default().to_bytes(), binary)?.id;

    let work = Work::Kernel { kernel, profile: 0, scope: 0, grid: work_sizes(grid, block) };
    let (stream_number, in_graph) = (record.stream, record.graph_node != 0);
    Some(Task { call, stream_number, start, end, work, device, in_graph })
}

/// CUPTI gives times on a wall clock. Another clock cannot be set without harm to a later tenant.
fn observe_clock(session: &Session, stream: u32) -> Option<()> {
    let (host_before, device_ns, host_after) = (now_ns(), ask(cuptiGetTimestamp).ok()?, now_ns());
    let clock = Record::Clock { stream, device_ns, host_before, host_after };
    session.write_late(|writer| writer.push(&clock)).then_some(())
}
