//! Measures selected launches. All of this runs on a thread of ours, in the launch's context.

mod cache;
pub mod capture;
mod describe;
mod inspect;
mod instrumented;
mod lane;
mod mc2;
mod meter;
mod observer;
mod passes;
mod range;
mod relaunch;
mod simulation;
mod stamps;
pub mod watch;

use protocol::packet::Measurement;
use protocol::record::Grid;

pub use self::describe::described;
use self::lane::{Lane, refused};
pub use self::mc2::Server;
pub use self::observer::Observer;
use self::passes::{Passes, Queued};
pub use self::range::Range;
pub use self::simulation::Simulation;
use super::api::*;
use super::arguments::Arguments;
use super::kernels::{Code, Found};
use super::launch::Extras;
use super::npu::Npu;
use super::streams;
use crate::engine::{Declined, Profiler};

/// A launch on the AI Cores, before it is made.
pub struct Candidate<'a> {
    pub npu: &'static Npu,
    pub code: Code,
    pub found: Found,
    pub grid: Grid,
    pub stream: Stream,
    pub arguments: Arguments<'a>,
    pub extras: Extras,
    pub again: &'a dyn Fn(Stream) -> Status,
}

impl Candidate<'_> {
    fn queue(&self, stream: Stream) -> Result<Queued, Declined> {
        (self.again)(stream).checked().map_err(refused)?;
        let task = streams::last_task().ok_or("the runtime does not tell its task ids")?;
        Ok(Queued { task, blocks: describe::blocks(self.grid) })
    }
}

/// Replays it in place, on its own stream, so that it gets that stream's limits.
pub fn of_kernel(
    profiler: Profiler,
    context: Context,
    candidate: &Candidate,
    is_mc2: bool,
    profile: u32,
) -> Result<Measurement, Declined> {
    inspect::refuse_by_kind(&candidate.found, is_mc2)?;
    let _closed = lane::hold_and_drain(profiler, candidate.npu, context)?;
    let (allocations, roots) = inspect::memory_of(candidate)?;
    let launch = |lane: &Lane| Ok(vec![candidate.queue(lane.stream)?]);
    let lane = Lane { stream: candidate.stream };
    let mut passes =
        Passes::new(profiler, candidate.npu, lane, (&allocations, &roots), (&|_| Ok(()), &launch))?;
    let measurement = profiler.measure_together(1, &mut passes)?.remove(0);
    if profiler.session.settings.probes.instrument {
        instrumented::run(&mut passes, candidate, profile);
    }
    Ok(measurement)
}
