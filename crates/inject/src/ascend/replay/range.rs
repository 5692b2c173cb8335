//! Range replay. The program's launches run as usual. Each is also captured as a graph of ours,
//! which keeps its arguments whatever the route, and what it reaches first is saved.

use protocol::ascend::Format;
use protocol::packet::Measurement;
use protocol::record::Grid;

use super::lane::{self, Lane, refused};
use super::passes::{Passes, Queued};
use super::{Candidate, described, inspect};
use crate::ascend::api::*;
use crate::ascend::aside::in_context;
use crate::ascend::binaries::HANDLES;
use crate::ascend::kernels::Found;
use crate::ascend::memory::memory;
use crate::ascend::npu::{CONTEXTS, Npu};
use crate::engine::range::Recording;
use crate::engine::{Declined, DeviceMemory, FirstTouch, Profiler};

const RELAXED_CAPTURE: u32 = 2;

#[derive(Default)]
pub struct Range(Option<Recorded>);

struct Recorded {
    npu: &'static Npu,
    context: Context,
    /// Of contexts and of binaries, at the first launch.
    epochs: [u64; 2],
    lane: Lane,
    start: FirstTouch,
    roots: Vec<u64>,
    launches: Vec<(Graph, Queued, Found, Grid)>,
}

impl Range {
    pub fn add(
        &mut self,
        profiler: Profiler,
        context: Context,
        candidate: &Candidate,
        is_mc2: bool,
    ) -> Result<(), Declined> {
        inspect::refuse_by_kind(&candidate.found, is_mc2)?;
        let npu = candidate.npu;
        if npu.family.is_some_and(|family| family.format == Format::Hwts) {
            return Err("range replay needs a 910B, an A3 or a 950".into());
        }
        let _closed = lane::hold_and_drain(profiler, npu, context)?;
        let recorded = match &mut self.0 {
            Some(recorded) => recorded,
            empty => empty.insert(Recorded::new(npu, context)?),
        };
        if recorded.context != context {
            return Err("its range uses more than one context".into());
        }
        let (allocations, roots) = inspect::memory_of(candidate)?;
        recorded.start.extend(&recorded.lane, &allocations, &roots)?;
        recorded.roots.extend(roots);

        let stream = recorded.lane.stream;
        rtStreamBeginCapture(stream, RELAXED_CAPTURE).checked().map_err(refused)?;
        let queued = candidate.queue(stream);
        let graph = ask(|graph| rtStreamEndCapture(stream, graph)).map_err(refused)?;
        let queued = queued.inspect_err(|_| _ = rtModelDestroy(graph))?;
        recorded.launches.push((graph, queued, candidate.found.clone(), candidate.grid));
        Ok(())
    }
}

impl Recording for Range {
    fn replay(&mut self, profiler: Profiler) -> Result<Vec<Measurement>, Declined> {
        let recorded = self.0.as_ref().ok_or("its range has no launch")?;
        if recorded.epochs != epochs() {
            return Err("a binary or a context was released before its range closed".into());
        }
        in_context(recorded.context, || recorded.replay(profiler))
            .ok_or("no thread could be started")?
    }
}

fn epochs() -> [u64; 2] {
    [CONTEXTS.now(), HANDLES.now()]
}

impl Recorded {
    fn new(npu: &'static Npu, context: Context) -> Result<Self, Declined> {
        let lane = Lane { stream: ask(|stream| rtStreamCreate(stream, 0)).map_err(refused)? };
        let (start, roots, launches) = Default::default();
        Ok(Self { npu, context, epochs: epochs(), lane, start, roots, launches })
    }

    fn replay(&self, profiler: Profiler) -> Result<Vec<Measurement>, Declined> {
        let _closed = lane::hold_and_drain(profiler, self.npu, self.context)?;
        let mut allocations = memory().seen_from(self.npu.user_id);
        for (.., found, _) in &self.launches {
            inspect::add_variables(found, &mut allocations);
        }
        if !self.start.is_within(&allocations) {
            return Err("memory that its range uses was freed before the range closed".into());
        }
        let set_up = |lane: &Lane| self.start.put_back(lane);
        let launch = |lane: &Lane| {
            let execute = |&(graph, queued, ..): &(Graph, Queued, Found, Grid)| {
                rtModelExecute(graph, lane.stream, 0).checked().map(|()| queued)
            };
            self.launches.iter().map(execute).collect::<Result<_, _>>().map_err(refused)
        };
        let passes = Passes::new(
            profiler,
            self.npu,
            self.lane,
            (&allocations, &self.roots),
            (&set_up, &launch),
        );
        // The program's next work is on other streams, and must come after the restore.
        let measured =
            passes.and_then(|mut it| profiler.measure_together(self.launches.len(), &mut it));
        rtStreamSynchronize(self.lane.stream);
        let mut measurements = measured?;
        for (measurement, (_, _, found, grid)) in measurements.iter_mut().zip(&self.launches) {
            let records = measurement.ascend.take().unwrap_or_default();
            measurement.ascend = Some(described(records, self.npu, found, *grid, false));
        }
        Ok(measurements)
    }
}

impl Drop for Recorded {
    /// What a released context held may be gone, and is left alone.
    fn drop(&mut self) {
        if self.epochs[0] == CONTEXTS.now() {
            in_context(self.context, || {
                self.launches.iter().for_each(|launch| _ = rtModelDestroy(launch.0));
                self.start.twins().for_each(|twin| self.lane.free(twin));
                rtStreamDestroy(self.lane.stream);
            });
        }
    }
}
