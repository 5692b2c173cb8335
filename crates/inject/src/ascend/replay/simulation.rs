//! On the simulator nothing is replayed: a selected launch runs alone, so that the logs are its own.

use protocol::ascend::simulator::{Settings, Step};
use protocol::packet::Request;

use super::{Candidate, described, lane};
use crate::ascend::api::*;
use crate::ascend::streamed_logs;
use crate::engine::{Closed, Declined, Profiler};

/// A simulation may take hours. `--timeout` is what bounds it.
const NO_LIMIT: i32 = -1;

pub struct Simulation {
    profiler: Profiler,
    profile: u32,
    stream: Stream,
    _closed: Closed<'static>,
}

impl Simulation {
    /// For a launch that is not selected, whose logs would fill the disk.
    pub fn skip(profiler: Profiler, settings: &Settings) {
        if !streamed_logs::attach(settings) {
            tell(profiler, Step::Skip);
        }
    }

    pub fn start(
        profiler: Profiler,
        settings: &Settings,
        context: Context,
        candidate: &Candidate,
        profile: u32,
    ) -> Result<Self, Declined> {
        let &Candidate { npu, ref found, grid, stream, .. } = candidate;
        let (streamed, closed) = (streamed_logs::attach(settings), lane::hold(profiler)?);
        lane::drain(npu, context, NO_LIMIT)?;
        let launch = Box::new(described(Default::default(), npu, found, grid, false));
        tell(profiler, Step::Start { profile, launch, streamed })
            .ok_or("kernscope did not answer")?;
        streamed_logs::collect_for(profile);
        Ok(Self { profiler, profile, stream, _closed: closed })
    }

    /// Gives the reason that its profile states.
    pub fn finish(self) -> Declined {
        let status = rtStreamSynchronize(self.stream);
        streamed_logs::collect_for(0);
        tell(self.profiler, Step::Finish { profile: self.profile });
        match status {
            OK => protocol::ascend::simulator::RAN_ONCE.into(),
            Status(error) => format!("it failed on the simulator, with error {error}"),
        }
    }
}

fn tell(profiler: Profiler, step: Step) -> Option<()> {
    let request = Request::Simulator { part: profiler.session.part, step };
    profiler.session.request(&request).map(drop)
}
