//! Measures the most that a device can compute and move, for the roofline.

use anyhow::Result;
use opencl_sys as cl;
use protocol::probes::Form;
use store::Ceilings;

use crate::opencl::driver::{Driver, Handle};

/// Each with how often a byte crosses.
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
const LONG_ENOUGH_NS: u64 = 1_000_000;

struct Bench<'a> {
    driver: &'a Driver,
    kernel: Handle,
    group: usize,
}

pub fn measure(driver: &Driver) -> Result<Ceilings> {
    let widths = TYPES.map(|(_, query)| driver.number(query));
    let piece = widths[1].max(4);
    let mut options = format!("-DPIECE={piece}");
    for ((name, _), width) in TYPES.iter().zip(widths) {
        options += &format!(" -D{}_WIDTH={width}", name.to_uppercase());
    }
    let program = driver.build(Form::Source, include_bytes!("ceilings.cl"), options.as_bytes())?;
    let kernel = driver.kernel(program, "ceiling")?;
    let most = driver.number(cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    let largest = 1 << most.clamp(SMALLEST_BYTES, LARGEST_BYTES).ilog2();
    let data = driver.buffer(largest)?;
    driver.zero(data)?;
    driver.set_handle(kernel, 0, data.handle)?;

    let group = 1 << driver.number(cl::CL_DEVICE_MAX_WORK_GROUP_SIZE).clamp(1, 128).ilog2();
    let bench = Bench { driver, kernel, group };
    let (mut ceilings, piece_bytes) = (Ceilings::default(), 4 * piece);
    let sizes = std::iter::successors(Some(largest), |size| Some(size / 2));
    for size in sizes.take_while(|&size| size >= SMALLEST_BYTES) {
        let mut best = 0f64;
        for (task, crossings) in STREAMING_TASKS {
            let seconds = bench.fastest(task, size / piece_bytes / PIECES_PER_ITEM, 1)?;
            best = best.max(crossings * size as f64 / seconds);
        }
        ceilings.memory_bytes.insert(size as u64, best);
    }
    let items = driver.number(cl::CL_DEVICE_MAX_COMPUTE_UNITS).max(1) * 32 * group;
    let cache = bench.rate(CACHE_TASK, items, PIECES_PER_ROUND * piece_bytes)?;
    ceilings.cache_bytes = ceilings.memory_bytes.values().copied().fold(cache, f64::max);
    for ((task, (name, _)), width) in (CACHE_TASK + 1..).zip(TYPES).zip(widths) {
        if width > 0 {
            let rate = bench.rate(task, items, OPERATIONS_PER_ROUND * width)?;
            ceilings.operations.insert(name.into(), rate);
        }
    }
    Ok(ceilings)
}

impl Bench<'_> {
    /// Of a task that does so much work in each round of each work-item.
    fn rate(&self, task: u32, items: usize, work: usize) -> Result<f64> {
        let mut rounds = 512;
        while rounds < 1 << 20 && self.once(task, items, rounds)? < LONG_ENOUGH_NS {
            rounds *= 2;
        }
        Ok((items * work) as f64 * f64::from(rounds) / self.fastest(task, items, rounds)?)
    }

    /// In seconds. Other work on the machine can only slow a launch, so the best one counts.
    fn fastest(&self, task: u32, items: usize, rounds: u32) -> Result<f64> {
        let (mut best, mut spent) = (u64::MAX, 0);
        for launches in 1..=40 {
            let duration = self.once(task, items, rounds)?.max(1);
            (best, spent) = (best.min(duration), spent + duration);
            if launches >= 3 && spent > 20 * LONG_ENOUGH_NS {
                break;
            }
        }
        Ok(best as f64 / 1e9)
    }

    fn once(&self, task: u32, items: usize, rounds: u32) -> Result<u64> {
        self.driver.set(self.kernel, 1, 4, &task.to_ne_bytes())?;
        self.driver.set(self.kernel, 2, 4, &rounds.to_ne_bytes())?;
        self.driver.run(self.kernel, [&[], &[items], &[self.group]])
    }
}
