//! Ascend's side of a capture: the launch as data, and all the allocations that it can reach.

use protocol::capture::{Ascend, Launch, Wanted};
use protocol::probes::Shape;

use super::lane::{self, Lane};
use super::{Candidate, describe, inspect};
use crate::ascend::api::*;
use crate::engine::capture::{Capturable, Reader};
use crate::engine::{Allocation, Allocations, Closed, Declined, DeviceMemory, Profiler};
use crate::engine::{Reach, Snapshot};

pub struct AtRest<'a> {
    candidate: &'a Candidate<'a>,
    all: Allocations,
    roots: Vec<u64>,
    reached: Vec<Allocation>,
    _closed: Closed<'static>,
}

pub fn prepare<'a>(
    profiler: Profiler,
    context: Context,
    (candidate, is_mc2): (&'a Candidate, bool),
    wanted: Wanted,
) -> Result<(Launch, AtRest<'a>), Declined> {
    let found = &candidate.found;
    inspect::refuse_if_collective(found, is_mc2)?;
    if wanted == Wanted::InputAndOutput {
        inspect::refuse_by_kind(found, is_mc2)?;
        if found.binary.contents.has_variables {
            return Err("its binary has variables, which another process would lack".into());
        }
    }
    if candidate.grid.local[0] > 0 {
        return Err("it is launched with SIMT threads".into());
    }
    let _closed = lane::hold_and_drain(profiler, candidate.npu, context)?;
    let [cube, vector] = (describe::entry_addresses(found))
        .filter(|_| !found.binary.image.is_empty())
        .ok_or("its binary was not seen being loaded")?;
    let is_mixed = cube != 0 && vector != 0;
    let ffts_address =
        is_mixed.then(|| ask(|address| rtGetC2cCtrlAddr(address, Out::of(&mut 0))).ok()).flatten();
    let (arguments, placeholders) = (candidate.arguments.layout(ffts_address))
        .ok_or("only the runtime knows the layout of its arguments")?;

    let (all, roots) = inspect::memory_of(candidate)?;
    let reach = Reach::find(&Lane { stream: candidate.stream }, &all, &roots)?;
    let reached = reach.allocations.iter().filter_map(|&start| all.containing(start)).collect();
    let launch = Ascend {
        kernel: String::from_utf8_lossy(found.kernel.name).into(),
        binary: found.binary.image.clone().into(),
        soc: candidate.npu.soc.clone(),
        has_cube_code: cube != 0,
        has_vector_code: vector != 0,
        blocks: describe::blocks(candidate.grid),
        arguments,
        placeholders,
        ffts_address,
        tables: reach.blocks,
    };
    Ok((Launch::Ascend(launch), AtRest { candidate, all, roots, reached, _closed }))
}

impl Capturable for AtRest<'_> {
    fn memories(&self) -> Result<Vec<(Shape, usize)>, Declined> {
        let shape = |it: &Allocation| (Shape::Address(it.start as usize), it.bytes as usize);
        Ok(self.reached.iter().map(shape).collect())
    }

    fn inspect(
        &mut self,
        after_pass: bool,
        look: &mut dyn FnMut(&mut Reader) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        let lane = Lane { stream: self.candidate.stream };
        let mut show = || {
            look(&mut |index, piece| {
                let mut bytes = vec![0; piece.len()];
                lane.read(&mut bytes, self.reached[index].start + piece.start as u64)?;
                Ok(bytes)
            })
        };
        match after_pass {
            false => show(),
            true => Snapshot::take(lane, &self.all, &self.roots, 1)?
                .pass(|_| self.candidate.queue(lane.stream).and_then(|_| show())),
        }
    }
}
