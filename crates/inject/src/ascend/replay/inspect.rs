//! Whether a launch can be replayed, and from where it reaches memory.

use super::Candidate;
use crate::ascend::api::*;
use crate::ascend::kernels::Found;
use crate::ascend::memory::memory;
use crate::engine::{self, Allocations, Declined, WAITS_FOR_PEER};

pub fn refuse_if_collective(found: &Found, is_mc2: bool) -> Result<(), Declined> {
    let is_marked = is_mc2 || found.binary.contents.is_lccl;
    match is_marked
        || engine::decline_collective(found.kernel, protocol::rank::ASCEND_COLLECTIVES).is_err()
    {
        true => Err(format!("{WAITS_FOR_PEER}; --replay-mode application gives its counters")),
        false => Ok(()),
    }
}

pub fn refuse_by_kind(found: &Found, is_mc2: bool) -> Result<(), Declined> {
    refuse_if_collective(found, is_mc2)?;
    match found.binary.contents.prints {
        true => Err("it may call printf".into()),
        false => Ok(()),
    }
}

/// All memory, and the words that may point into it. The device is idle.
pub fn memory_of(candidate: &Candidate) -> Result<(Allocations, Vec<u64>), Declined> {
    let (arguments, mut memory) = (candidate.arguments.bytes(), memory());
    let mut allocations = memory.seen_from(candidate.npu.user_id);
    let mut roots: Vec<_> = match arguments {
        Some(bytes) => engine::addresses_in(&bytes).collect(),
        None => allocations.iter().map(|it| it.start).collect(),
    };
    roots.extend(roots.iter().flat_map(|&root| memory.mapped_behind(root)).collect::<Vec<_>>());
    roots.extend(add_variables(&candidate.found, &mut allocations));
    Ok((allocations, roots))
}

/// A binary's variables lie in its image on the device. Gives where that starts.
pub fn add_variables(found: &Found, allocations: &mut Allocations) -> Option<Address> {
    found.binary.contents.has_variables.then_some(())?;
    let mut size = 0;
    let start =
        ask(|start| rtsBinaryGetDevAddress(found.handle, start, Out::of(&mut size))).ok()?;
    allocations.add(start, size.into(), None);
    Some(start)
}
