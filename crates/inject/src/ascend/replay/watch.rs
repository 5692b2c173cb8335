//! Ascend's side of `--watch`. Arguments are plain pointers, so no tensor's end is known.

use std::ops::Range;

use protocol::rank::ASCEND_COLLECTIVES;
use protocol::record::Runtime;

use super::inspect;
use super::lane::{self, Lane};
use crate::ascend::api::*;
use crate::ascend::arguments::Arguments;
use crate::ascend::aside::{current_context, in_context};
use crate::ascend::launch::{Launch, Subject};
use crate::ascend::memory::{Memory, memory};
use crate::ascend::npu::{self, Npu};
use crate::engine::watch::{self, Check, Domain, Pointer, Region, Registration, Watchable};
use crate::engine::{self, Allocation, Closed, Declined, DeviceMemory, Profiler};
use crate::engine::{Allocations, Sharing, WAITS_FOR_PEER};

/// The AI CPU kernels that serve collectives.
const SERVERS: &[&str] = &["rpcsrv", "kfc"];

/// A launch that is being checked, until the runtime has taken it.
pub struct Turn<'a>(Check, Watching<'a>);

struct Watching<'a> {
    profiler: Profiler,
    context: Context,
    npu: &'static Npu,
    stream: Stream,
    arguments: Arguments<'a>,
    waits_for_peer: bool,
}

pub fn before<'a>(profiler: Profiler, launch: &Launch<'a>, is_mc2: bool) -> Option<Turn<'a>> {
    let (session, stream) = (profiler.watch().map(|_| profiler.session)?, launch.stream);
    let (npu, kernel) = (npu::of(session, stream)?, launch.kernel(session)?);
    let (mut check, context) = (Check::of(profiler, npu.device.index, kernel)?, current_context()?);
    let (arguments, allowed) = match (launch.subject, launch.found(session)) {
        (Subject::Core(_, arguments), Some(found)) => {
            (arguments, inspect::refuse_if_collective(&found, is_mc2))
        }
        _ => (
            Arguments::Unknown,
            engine::decline_collective(kernel, &[ASCEND_COLLECTIVES, SERVERS].concat()),
        ),
    };
    let waits_for_peer = is_mc2 || allowed.is_err();
    let side = Watching { profiler, context, npu, stream, arguments, waits_for_peer };
    in_context(context, || check.before(&side));
    Some(Turn(check, side))
}

impl Turn<'_> {
    pub fn holds_gate(&self) -> bool {
        self.0.holds_gate()
    }

    pub fn after(self, accepted: bool) -> Option<()> {
        let Self(check, side) = self;
        in_context(side.context, || check.after(&side, accepted))
    }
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
        Lane { stream: self.stream }
    }
}

impl Watchable for Watching<'_> {
    fn domain(&self) -> Domain {
        (Runtime::Ascend, self.npu.user_id as usize)
    }

    fn hold(&self) -> Result<Closed<'static>, Declined> {
        if self.waits_for_peer {
            return Err(WAITS_FOR_PEER.into());
        }
        let closed = lane::hold_and_drain(self.profiler, self.npu, self.context)?;
        let mut memory = memory();
        memory.forget_what_is_gone();
        sweep(&memory);
        Ok(closed)
    }

    fn finish(&self) -> Result<(), Declined> {
        self.lane().wait()
    }

    /// Each word of 8 bytes counts as an argument. A buffer ends where another argument's starts.
    fn pointers(&self) -> Option<Vec<Pointer>> {
        let bytes =
            self.arguments.layout(None).map(|it| it.0).or_else(|| self.arguments.bytes())?;
        let mut memory = memory();
        let all = memory.seen_from(self.npu.user_id);
        let words = || engine::addresses_in(&bytes);
        let pointer = |(half_word, address): (u32, Address)| {
            let found = all.containing(address).filter(|it| it.sharing.is_none())?;
            let mut region = from(address, found, &all, &memory);
            region.bytes.end = words().filter(|&it| it > address).fold(region.bytes.end, u64::min);
            Some(Pointer { argument: half_word / 2, region, is_bounded: false })
        };
        Some((0..).zip(words()).filter_map(pointer).collect())
    }

    fn locate(&self, wanted: &Registration) -> Result<Option<Region>, Declined> {
        let (address, mut memory) = (wanted.memory as Address, memory());
        let all = memory.seen_from(self.npu.user_id);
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
