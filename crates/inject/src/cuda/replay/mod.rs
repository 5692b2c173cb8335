//! Replays a launch in place, on a stream of our own, from inside the driver's callback.

mod cache;
mod contexts;
mod counters;
mod inspect;
mod lane;
mod range_profiler;

use std::time::Duration;

use protocol::packet::Measurement;

use self::cache::Sweeper;
pub use self::contexts::{context_created, context_ending};
pub use self::counters::end_counting;
use self::lane::{Lane, refused};
use super::api::*;
use super::launch::{Form, Launch, Target};
use super::{activity, captures};
use crate::engine::{self, Closed, Declined, LONGEST_WAIT, Profiler, Replay, Snapshot, Turn};
use crate::host::poll;
use crate::session::Session;

const COOPERATIVE: u32 = 2;
/// These tie a launch to the ones around it, or signal the program's events.
const ATTRIBUTES_LEFT_OUT: [u32; 4] = [6, 7, 12, 13];
const LONGEST_WAIT_FOR_RECORD: Duration = Duration::from_secs(5);

pub struct Prepared<'a> {
    profiler: Profiler,
    turn: Turn,
    ordinal: Ordinal,
    launch: Launch<'a>,
    attributes: Vec<LaunchAttribute>,
    snapshot: Snapshot<Lane>,
    sweeper: Option<Sweeper>,
    _closed: Closed<'static>,
}

pub fn prepare(
    profiler: Profiler,
    turn: Turn,
    launch: Launch<'_>,
    target: Target,
) -> Result<Prepared<'_>, Declined> {
    let closed = profiler.gate().close();
    let prepared = prepare_behind(closed, profiler, turn, launch, target);
    if prepared.is_err() && turn.is_last {
        counters::end_counting_in(launch.call.context);
    }
    prepared
}

fn prepare_behind<'a>(
    closed: Closed<'static>,
    profiler: Profiler,
    turn: Turn,
    launch: Launch<'a>,
    target: Target,
) -> Result<Prepared<'a>, Declined> {
    engine::decline_collective(target.kernel, protocol::rank::CUDA_COLLECTIVES)?;
    let (context, stream) = (launch.call.context, launch.config.stream);
    poll(LONGEST_WAIT, || closed.is_quiet().then_some(()))
        .ok_or("another thread stayed inside the driver")?;
    if captures::any() {
        return Err("a graph was being captured meanwhile".into());
    } else if ask(|out| cuStreamGetCtx(stream, out)) != Ok(context) {
        return Err("its stream belongs to another context".into());
    }
    let (allocations, roots) = inspect::memory_of(&launch, target)?;
    contexts::drain_all()?;
    let sweeper = match profiler.settings.warm_cache {
        true => None,
        false => Some(Sweeper::new(context, target.ordinal)?),
    };
    let lane = Lane::new(context, stream)?;
    let snapshot = Snapshot::take(lane, &allocations, &roots, profiler.passes())?;

    let given = launch.config.attributes.items(launch.config.attribute_count as usize);
    let mut attributes: Vec<_> = given.filter(|it| !ATTRIBUTES_LEFT_OUT.contains(&it.id)).collect();
    if launch.form == Form::Cooperative {
        attributes.push(LaunchAttribute { id: COOPERATIVE, value: [1, 0, 0, 0, 0, 0, 0, 0] });
    }
    let ordinal = target.ordinal;
    Ok(Prepared { profiler, turn, ordinal, launch, attributes, snapshot, sweeper, _closed: closed })
}

/// Waits for a replay that is under way. No other starts while the result lives.
pub fn finish_all(session: &'static Session) -> Option<Closed<'static>> {
    let closed = Profiler::of(session)?.gate().close();
    end_counting();
    Some(closed)
}

impl Prepared<'_> {
    /// `around` gets the launch to make, once the caches are ready.
    fn run(
        &mut self,
        around: impl FnOnce(&Lane, &dyn Fn() -> Result<(), Declined>) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        let Self { launch, attributes, sweeper, .. } = self;
        self.snapshot.pass(|lane| {
            sweeper.iter().try_for_each(|sweeper| sweeper.sweep(lane))?;
            let config = LaunchConfig {
                stream: lane.stream,
                attributes: In::of(attributes),
                attribute_count: attributes.len() as u32,
                ..launch.config
            };
            let Launch { function, arguments, extra, .. } = *launch;
            around(lane, &|| {
                cuLaunchKernelEx(&config, function, arguments, extra).checked().map_err(refused)
            })
        })
    }
}

impl Replay for Prepared<'_> {
    fn pass(&mut self) -> Result<u64, Declined> {
        self.run(|_, launch| launch())?;
        let kernels = 1 + usize::from(self.sweeper.is_some());
        let (call, stream) = (self.launch.call.id, self.snapshot.device().number);
        let duration =
            poll(LONGEST_WAIT_FOR_RECORD, || activity::replayed_duration(call, stream, kernels));
        duration.filter(|&ns| ns > 0).ok_or_else(|| "CUPTI gave no time for the replay".into())
    }

    fn count(&mut self, into: &mut Measurement) -> Result<(), Declined> {
        let (wanted, context) = (&self.profiler.settings.cuda_counters, self.launch.call.context);
        if wanted.is_empty() {
            return Ok(());
        }
        let counted = activity::untimed(|| {
            counters::collect(context, self.ordinal, wanted, |pass| {
                self.run(|lane, launch| lane.wait_then(|| pass.around(launch)))
            })
        });
        match counted {
            Ok(counters) => into.counters = counters,
            Err(counters::Failure::Unavailable(why)) => {
                into.notes.push(format!("No counters: {why}."))
            }
            Err(counters::Failure::Replay(reason)) => return Err(reason),
        }
        Ok(())
    }

    fn must_start_over(&mut self) -> bool {
        self.snapshot.must_start_over()
    }
}

impl Drop for Prepared<'_> {
    fn drop(&mut self) {
        if self.turn.is_last {
            counters::end_counting_in(self.launch.call.context);
        }
    }
}
