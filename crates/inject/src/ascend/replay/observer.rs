//! Application replay: the program's own launch is one pass.

use protocol::ascend::TaskId;
use protocol::packet::Measurement;

use super::lane::{self, Lane};
use super::meter::{self, Meter, Step};
use super::passes::Queued;
use super::{Candidate, describe, inspect};
use crate::ascend::api::Context;
use crate::engine::{Closed, Declined, DeviceMemory, Profiler};

pub struct Observer {
    meter: Meter,
    lane: Lane,
    blocks: u32,
    refusal: Option<String>,
    closed: Closed<'static>,
}

impl Observer {
    pub fn start(
        profiler: Profiler,
        context: Context,
        candidate: &Candidate,
        is_mc2: bool,
        pass: u32,
    ) -> Result<Self, Declined> {
        let npu = candidate.npu;
        // What a collective has queued already may be waiting for this very launch.
        let closed = match inspect::refuse_if_collective(&candidate.found, is_mc2) {
            Ok(()) => lane::hold_and_drain(profiler, npu, context)?,
            Err(_) => lane::hold(profiler)?,
        };
        let step = meter::plan_for(profiler.settings, npu)
            .and_then(|it| meter::steps(it).nth(pass as usize));
        let mut meter = Meter::new(npu)?;
        if pass == 0 && profiler.session.settings.probes.stamps {
            meter.start(Step::Stamp).ok();
        }
        let refusal = meter.start(step.unwrap_or(Step::Time)).err();
        let (lane, blocks) = (Lane { stream: candidate.stream }, describe::blocks(candidate.grid));
        Ok(Self { meter, lane, blocks, refusal, closed })
    }

    pub fn finish(self, task: Option<TaskId>, into: &mut Measurement) {
        let Self { meter, lane, blocks, refusal, closed } = self;
        let Some(task) = task else { return };
        into.notes.extend(refusal.map(|why| format!("Counters are missing: {why}.")));
        let measured = lane
            .wait()
            .and_then(|()| meter.finish(&[Queued { task, blocks }], std::slice::from_mut(into)));
        into.reason = measured.err();
        drop(closed);
    }
}
