//! Describes a launch as data, with all the memory that it can reach, for `TimelineDetail`.

use protocol::ascend::simulator::{Capture, Step};

use super::lane::{self, Lane};
use super::simulation::tell;
use super::{Candidate, describe, inspect};
use crate::ascend::api::*;
use crate::ascend::arguments::{Arguments, handles};
use crate::engine::{Declined, DeviceMemory, Profiler, Reach};

const MOST_BYTES: u64 = 16 << 30;
const PIECE_BYTES: u64 = 16 << 20;

pub fn send(
    profiler: Profiler,
    context: Context,
    candidate: &Candidate,
    is_mc2: bool,
    profile: u32,
) -> Result<(), Declined> {
    inspect::refuse_if_collective(&candidate.found, is_mc2)?;
    if candidate.grid.local[0] > 0 {
        return Err("it is launched with SIMT threads".into());
    }
    let _closed = lane::hold_and_drain(profiler, candidate.npu, context)?;
    let [cube, vector] = describe::entry_addresses(&candidate.found)
        .ok_or("its binary was not seen being loaded")?;
    let is_mixed = cube != 0 && vector != 0;
    let ffts_address =
        is_mixed.then(|| ask(|address| rtGetC2cCtrlAddr(address, Out::of(&mut 0))).ok()).flatten();
    let (arguments, placeholders) = layout(candidate.arguments, ffts_address)
        .ok_or("only the runtime knows the layout of its arguments")?;

    let (lane, (allocations, roots)) =
        (Lane { stream: candidate.stream }, inspect::memory_of(candidate)?);
    let reach = Reach::find(&lane, &allocations, &roots)?;
    let reached = reach.allocations.iter().filter_map(|&start| allocations.containing(start));
    let regions: Vec<_> = reached.map(|it| (it.start, it.end() - it.start)).collect();
    if regions.iter().map(|(_, size)| size).sum::<u64>() > MOST_BYTES {
        return Err(format!("it can reach more than {} GiB of memory", MOST_BYTES >> 30));
    }
    let tell = |step| tell(profiler, step).ok_or("kernscope did not answer");
    for &(start, size) in &regions {
        for offset in (0..size).step_by(PIECE_BYTES as usize) {
            let mut bytes = vec![0; (size - offset).min(PIECE_BYTES) as usize];
            lane.read(&mut bytes, start + offset)?;
            tell(Step::Memory { profile, bytes })?;
        }
    }
    let capture = Box::new(Capture {
        kernel: String::from_utf8_lossy(candidate.found.kernel.name).into(),
        has_cube_code: cube != 0,
        has_vector_code: vector != 0,
        blocks: describe::blocks(candidate.grid),
        arguments,
        placeholders,
        ffts_address,
        regions,
        tables: reach.blocks.iter().map(|block| (block.start, block.end)).collect(),
    });
    Ok(tell(Step::Captured { profile, capture })?)
}

/// The bytes that the kernel gets, and their placeholders.
fn layout(arguments: Arguments, ffts_address: Option<u64>) -> Option<(Vec<u8>, Vec<[u32; 2]>)> {
    let plain = |bytes| Some((bytes, Vec::new()));
    match arguments {
        Arguments::OnHost(..) => plain(arguments.bytes()?),
        Arguments::Placed(_, _, places, count) => {
            Some((arguments.bytes()?, places.items(count).collect()))
        }
        // Their own address leads what was read.
        Arguments::OnDevice(..) => plain(arguments.bytes()?.split_off(size_of::<Address>())),
        Arguments::Either(pointer) => match pointer.get()? {
            it @ ArgsEx { on_device: 0, .. } => {
                let tiling = (it.has_tiling != 0).then_some(it.tiling);
                Some((
                    arguments.bytes()?,
                    it.host_inputs.items(it.host_input_count.into()).chain(tiling).collect(),
                ))
            }
            it => layout(Arguments::OnDevice(it.args.address() as Address, it.size as usize), None),
        },
        Arguments::Array(function, values) => {
            let (mut bytes, count) =
                (Vec::new(), ask(|count| rtFunctionGetParamCount(function, count)).ok()?);
            for (index, value) in values.items(count).enumerate() {
                let mut offset = 0;
                let size =
                    ask(|size| rtFunctionGetParamInfo(function, index, Out::of(&mut offset), size))
                        .ok()?;
                bytes.resize(bytes.len().max(offset + size), 0);
                bytes[offset..][..size].copy_from_slice(value.bytes(size));
            }
            plain(bytes)
        }
        Arguments::Handle(handle) => {
            handles().get(&handle).filter(|it| it.updated.is_empty() && it.buffers.is_empty())?;
            plain(
                ffts_address
                    .into_iter()
                    .flat_map(u64::to_ne_bytes)
                    .chain(arguments.bytes()?)
                    .collect(),
            )
        }
        Arguments::Unknown => None,
    }
}
