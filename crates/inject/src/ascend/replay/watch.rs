//! Ascend's side of `--watch`. Arguments are plain pointers, so no tensor's end is known.

use std::ops::Range;

use protocol::record::Runtime;

use super::lane::{self, Lane};
use super::{Candidate, inspect, relaunch};
use crate::ascend::api::*;
use crate::ascend::memory::{Memory, memory};
use crate::engine::watch::{self, Domain, Pointer, Region, Registration, Watchable};
use crate::engine::{self, Allocation, Closed, Declined, DeviceMemory, Profiler};
use crate::engine::{Allocations, Sharing, WAITS_FOR_PEER};

pub struct Watching<'a> {
    pub profiler: Profiler,
    pub context: Context,
    pub candidate: Candidate<'a>,
    pub is_mc2: bool,
}

pub fn sweep(memory: &Memory) -> Option<()> {
    watch::sweep(Runtime::Ascend, |Region { bytes, .. }, _| {
        !(memory.holds(bytes.start) && memory.holds(bytes.end - 1))
    })
}

/// From an address to the end of its allocation, and of the ranges mapped right behind that.
fn from(address: Address, found: Allocation, all: &Allocations, memory: &Memory) -> Region {
    let behind = memory.mapped_behind(address).filter_map(|it| all.containing(it));
    let last = behind.take_while(|it| it.sharing.is_none()).last().unwrap_or(found);
    Region { object: 0, bytes: address..last.end(), is_image: false }
}

impl Watching<'_> {
    fn lane(&self) -> Lane {
        Lane { stream: self.candidate.stream }
    }
}

impl Watchable for Watching<'_> {
    fn domain(&self) -> Domain {
        (Runtime::Ascend, self.candidate.npu.user_id as usize)
    }

    fn hold(&self) -> Result<Closed<'static>, Declined> {
        inspect::refuse_if_collective(&self.candidate.found, self.is_mc2)
            .map_err(|_| WAITS_FOR_PEER)?;
        let closed = lane::hold_and_drain(self.profiler, self.candidate.npu, self.context)?;
        let mut memory = memory();
        memory.forget_what_is_gone();
        sweep(&memory);
        Ok(closed)
    }

    fn finish(&self) -> Result<(), Declined> {
        self.lane().wait()
    }

    /// Each word of 8 bytes counts as an argument. A buffer ends where another argument's starts.
    fn pointers(&self) -> Vec<Pointer> {
        let flat = relaunch::flat(&self.candidate).map(|it| it.0);
        let bytes = flat.or_else(|| self.candidate.arguments.bytes()).unwrap_or_default();
        let mut memory = memory();
        let all = memory.seen_from(self.candidate.npu.user_id);
        let words = || engine::addresses_in(&bytes);
        let pointer = |(half_word, address): (u32, Address)| {
            let found = all.containing(address).filter(|it| it.sharing.is_none())?;
            let mut region = from(address, found, &all, &memory);
            region.bytes.end = words().filter(|&it| it > address).fold(region.bytes.end, u64::min);
            Some(Pointer { argument: half_word / 2, region, is_bounded: false })
        };
        (0..).zip(words()).filter_map(pointer).collect()
    }

    fn locate(&self, wanted: &Registration) -> Result<Option<Region>, Declined> {
        let (address, mut memory) = (wanted.memory as Address, memory());
        let all = memory.seen_from(self.candidate.npu.user_id);
        let found = all.containing(address).ok_or("it is not in device memory")?;
        match found.sharing {
            None => from(address, found, &all, &memory).part(wanted).map(Some),
            Some(Sharing::OtherDevice) => Ok(None),
            Some(_) => Err("the host or another process may write to it at any moment".into()),
        }
    }

    fn read(
        &self,
        region: &Region,
        piece: Range<usize>,
        into: &mut Vec<u8>,
    ) -> Result<(), Declined> {
        into.resize(piece.len(), 0);
        self.lane().read(into, region.bytes.start + piece.start as u64)
    }
}
