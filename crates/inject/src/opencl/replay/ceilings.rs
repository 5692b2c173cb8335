//! Measures the most that a device can compute and move, for the roofline.

use protocol::probes::{Ceilings, Form};

use super::instrumented::{build, timed};
use super::quiet::refused;
use super::{accepted, copies, own_kernel};
use crate::engine::Declined;
use crate::opencl::api::{self, Query};
use crate::opencl::queues::QueueState;
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

const STREAMING_TASKS: [(u32, f64); 3] = [(0, 1.0), (1, 1.0), (2, 2.0)];
const CACHE_TASK: u32 = 3;
/// In the order of their tasks, which come next.
const TYPES: [(&str, u32); 4] = [
    ("fp32", cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
    ("int32", cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_INT),
    ("fp64", cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE),
    ("fp16", cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF),
];
const OPERATIONS_PER_ROUND: usize = 24;
const PIECES_PER_ROUND: usize = 8;
const PIECES_PER_ITEM: usize = 4;

const SMALLEST_BYTES: usize = 1 << 20;
const LARGEST_BYTES: usize = 256 << 20;
/// Long enough for the start of a launch not to matter.
const LONG_ENOUGH_NS: u64 = 2_000_000;

struct Bench<'a> {
    sequence: &'a mut Sequence,
    kernel: Kernel,
    group: usize,
}

pub fn measure(queue: &QueueState, sequence: &mut Sequence) -> Result<Ceilings, Declined> {
    let device = queue.device;
    let widths = TYPES.map(|(_, query)| device.get::<u32>(query).unwrap_or(0) as usize);
    let piece = widths[1].max(4);
    let mut options = format!("-DPIECE={piece}");
    for ((name, _), width) in TYPES.iter().zip(widths) {
        options += &format!(" -D{}_WIDTH={width}", name.to_uppercase());
    }
    let source = (Form::Source, &include_bytes!("ceilings.cl")[..]);
    let program = build(queue.context, device, source, &options)?;
    let kernel = own_kernel(program.0, b"ceiling")?;

    let most = device.get::<u64>(cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap_or(0) as usize;
    let largest = 1 << most.clamp(SMALLEST_BYTES, LARGEST_BYTES).ilog2();
    copies::check_room(queue, largest)?;
    let data = copies::create(|it| api::clCreateBuffer(queue.context, 0, largest, Address(0), it))?;
    let zero = In::of(&[0; 64]);
    let fill = |Command { queue, wait_count, waits, event }: Command| {
        api::clEnqueueFillBuffer(queue, data.0, zero, 64, 0, largest, wait_count, waits, event)
    };
    sequence.then(fill).map_err(refused)?;
    set(kernel.0, 0, &data.0.0.to_ne_bytes())?;

    let group = device.get::<usize>(cl::CL_DEVICE_MAX_WORK_GROUP_SIZE).unwrap_or(1).clamp(1, 128);
    let mut bench = Bench { sequence, kernel: kernel.0, group: 1 << group.ilog2() };
    let (mut ceilings, piece_bytes) = (Ceilings::default(), 4 * piece);
    let sizes = std::iter::successors(Some(largest), |size| Some(size / 4));
    for size in sizes.take_while(|&size| size >= SMALLEST_BYTES) {
        let mut best = 0f64;
        for (task, crossings) in STREAMING_TASKS {
            let seconds = bench.fastest(task, size / piece_bytes / PIECES_PER_ITEM, 1)?;
            best = best.max(crossings * size as f64 / seconds);
        }
        ceilings.memory_bytes.push((size as u64, best));
    }
    let units = device.get::<u32>(cl::CL_DEVICE_MAX_COMPUTE_UNITS).unwrap_or(1).max(1);
    let items = units as usize * 32 * bench.group;
    ceilings.cache_bytes = bench.rate(CACHE_TASK, items, PIECES_PER_ROUND * piece_bytes)?;
    for ((task, (name, _)), width) in (CACHE_TASK + 1..).zip(TYPES).zip(widths) {
        if width > 0 {
            let rate = bench.rate(task, items, OPERATIONS_PER_ROUND * width)?;
            ceilings.operations.push((name.into(), rate));
        }
    }
    Ok(ceilings)
}

impl Bench<'_> {
    /// Of a task that does so much work in each round of each work-item.
    fn rate(&mut self, task: u32, items: usize, work: usize) -> Result<f64, Declined> {
        let mut rounds = 512;
        while rounds < 1 << 20 && self.once(task, items, rounds)? < LONG_ENOUGH_NS {
            rounds *= 2;
        }
        Ok((items * work) as f64 * f64::from(rounds) / self.fastest(task, items, rounds)?)
    }

    /// In seconds. Other work on the machine can only slow a launch, so the best one counts.
    fn fastest(&mut self, task: u32, items: usize, rounds: u32) -> Result<f64, Declined> {
        let (mut best, mut spent) = (u64::MAX, 0);
        for launches in 1..=20 {
            let duration = self.once(task, items, rounds)?.max(1);
            (best, spent) = (best.min(duration), spent + duration);
            if launches >= 3 && spent > 15 * LONG_ENOUGH_NS {
                break;
            }
        }
        Ok(best as f64 / 1e9)
    }

    fn once(&mut self, task: u32, items: usize, rounds: u32) -> Result<u64, Declined> {
        set(self.kernel, 1, &task.to_ne_bytes())?;
        set(self.kernel, 2, &rounds.to_ne_bytes())?;
        let (global, local) = ([items], [self.group]);
        let (global, local) = (In::of(&global), In::of(&local));
        let launch = Launch { kernel: self.kernel, dimensions: 1, offset: In::NULL, global, local };
        timed(self.sequence, launch)
    }
}

fn set(kernel: Kernel, index: u32, value: &[u8]) -> Result<(), Declined> {
    accepted(api::clSetKernelArg(kernel, index, value.len(), In::of(value)))
}
