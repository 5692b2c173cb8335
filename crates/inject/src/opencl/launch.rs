//! A kernel launch: recorded and, under `profile`, perhaps replayed first.

use protocol::record::{Grid, Work};

use super::replay::watch::Watching;
use super::types::*;
use super::{api, harvest, kernels, queues, replay, submit};
use crate::engine::watch::Check;
use crate::engine::{LONGEST_WAIT, Profiler};
use crate::host::guard::shield;
use crate::host::poll;
use crate::ranges;
use crate::session::{Session, session};

#[inline(always)]
pub fn launch(command: Command, launch: Launch, enqueue: impl Fn(Out<Event>) -> Status) -> Status {
    let Some(session) = session() else { return enqueue(command.event) };
    match Profiler::of(session) {
        None => submit::recorded(session, &command, || work(session, &launch, 0), enqueue),
        Some(profiler) => profiled(profiler, command, &launch, &enqueue),
    }
}

#[inline(always)]
pub fn work(session: &Session, launch: &Launch, profile: u32) -> Option<Work> {
    let kernel = kernels::identify(session, launch.kernel)?.id;
    Some(Work::Kernel { kernel, profile, scope: ranges::current(session).id, grid: grid(launch) })
}

#[inline(always)]
fn grid(launch: &Launch) -> Grid {
    let padded = |sizes: Sizes| {
        let mut given = sizes.items(launch.dimensions as usize);
        let mut next = || given.next().unwrap_or(0) as u64;
        [next(), next(), next()]
    };
    Grid { global: padded(launch.global), local: padded(launch.local).map(|it| it as u32) }
}

#[inline(never)]
fn profiled(
    profiler: Profiler,
    command: Command,
    &launch: &Launch,
    enqueue: &dyn Fn(Out<Event>) -> Status,
) -> Status {
    let session = profiler.session;
    let decision = shield(|| {
        let kernel = kernels::identify(session, launch.kernel)?;
        let device =
            queues::with(session, command.queue, |it| it.collects.then_some(it.device_index))??;
        let prepare = || replay::prepare(profiler, kernel, command, launch);
        let mut decision = profiler.consider(device, kernel, grid(&launch), |_| prepare());
        decision.capture(|_| prepare()?.for_capture());
        decision
            .join_range(|range: &mut replay::Range| range.add(profiler, kernel, command, launch));
        let watch = Check::of(profiler, device, kernel).and_then(|mut check| {
            let queue = queues::known(command.queue)?;
            let side = Watching { profiler, queue, command, kernel: launch.kernel };
            check.before(&side);
            Some((check, side))
        });
        Some((decision, watch))
    });
    let Some((decision, watch)) = decision else {
        return submit::recorded(session, &command, || work(session, &launch, 0), enqueue);
    };
    let (profile, should_wait) = (decision.profile_id(), decision.should_wait());
    // The measurement is stored before the launch is tracked, since its end may bring `--kill`.
    let enqueue_and_settle = |event: Out<Event>| {
        let status = enqueue(event);
        shield(|| decision.settle(status == OK));
        status
    };
    let passage =
        watch.as_ref().is_none_or(|it| !it.0.holds_gate()).then(|| submit::pass_gate(session));
    let work = || work(session, &launch, profile);
    let status = submit::recorded_past_gate(session, &command, work, enqueue_and_settle);
    drop(passage);
    shield(|| watch.map(|(check, side)| check.after(&side, status == OK)));
    if status == OK && should_wait {
        shield(|| wait_for_selected(session, command.queue));
    }
    status
}

fn wait_for_selected(session: &'static Session, handle: Queue) -> Option<()> {
    let queue = queues::known(handle)?;
    api::clFlush(handle);
    poll(LONGEST_WAIT, || {
        harvest::one(session, &queue);
        queue.try_tasks()?.pending.iter().all(|it| !it.selected).then_some(())
    })
}
