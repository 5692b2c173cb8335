//! A kernel launch: recorded and, under `profile`, perhaps measured first.

use protocol::ascend::TaskId;
use protocol::record::{Grid, Work};

use super::api::*;
use super::arguments::Arguments;
use super::kernels::{self, Code, Found};
use super::npu::Npu;
use super::replay::watch;
use super::submit::{Submission, is_paused, pass_gate};
use super::{building, graphs, npu, profile, streams};
use crate::engine::Profiler;
use crate::host::guard::shield;
use crate::ranges;
use crate::session::{Kernel, Session, session};

const UNNAMED: &[u8] = b"unnamed_kernel";

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// On the AI Cores. Only these can be profiled.
    Core(Code, Arguments<'a>),
    CpuFunction(Function),
    Named(Text<'a>),
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub subject: Subject<'a>,
    pub grid: Grid,
    pub stream: Stream,
    pub extras: Extras,
}

/// What else it takes to make the launch with another binary.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    /// A launch has one of these two kinds of settings, or none.
    pub attributes: Opaque,
    pub task_config: Opaque,
    pub shared_bytes: usize,
}

impl Launch<'_> {
    #[inline(always)]
    pub fn with_attributes(self, attributes: Opaque) -> Self {
        Self { extras: Extras { attributes, ..self.extras }, ..self }
    }

    #[inline(always)]
    pub fn with_task_config(self, task_config: Opaque) -> Self {
        Self { extras: Extras { task_config, ..self.extras }, ..self }
    }
}

/// Blocks, and the threads of each if the kernel has any.
#[inline(always)]
pub fn grid(blocks: [u32; 3], threads: [u32; 3]) -> Grid {
    let global = std::array::from_fn(|at| u64::from(blocks[at]) * u64::from(threads[at].max(1)));
    Grid { global, local: threads }
}

/// `on_stream` makes the launch on a stream of our choice, as often as we like.
#[inline(always)]
pub fn launch(launch: Launch, on_stream: impl Fn(Stream) -> Status) -> Status {
    launch_apart(&launch, || on_stream(launch.stream), &on_stream)
}

/// For a call that works only once.
#[inline(always)]
pub fn launch_apart(
    launch: &Launch,
    call: impl Fn() -> Status,
    again: &dyn Fn(Stream) -> Status,
) -> Status {
    let Some(session) = session() else { return call() };
    if graphs::may_be_building()
        && let Some(status) = building::absorbed(session, launch.stream, &call, &|| {
            Some((launch.work(session, 0)?, launch.found(session)))
        })
    {
        return status;
    }
    match Profiler::of(session) {
        None => recorded(session, launch, 0, call).0,
        Some(profiler) => profiled(profiler, launch, &call, again),
    }
}

#[inline(always)]
fn recorded(
    session: &'static Session,
    launch: &Launch,
    profile: u32,
    call: impl FnOnce() -> Status,
) -> (Status, Option<TaskId>) {
    if profile == 0 && is_paused(session, launch.stream) {
        return (call(), None);
    }
    let submission = Submission::begin(session, launch.stream);
    let status = call();
    if status != OK {
        return (status, None);
    }
    let task = submission.and_then(|it| record(it.npu, it.is_logged, it.host_ns, launch, profile));
    if task.is_none() && !npu::is_switched_off(session, launch.stream) {
        session.count_dropped(true);
    }
    (status, task)
}

/// One copy serves all hooks. It takes its words in registers.
#[inline(never)]
fn record(
    npu: &'static Npu,
    is_logged: bool,
    host_ns: u64,
    launch: &Launch,
    profile: u32,
) -> Option<TaskId> {
    shield(
        #[inline(always)]
        || {
            let (task, work) = (streams::last_task()?, launch.work(npu.session, profile)?);
            Submission { npu, is_logged, host_ns }.record(task, work).map(|()| task)
        },
    )
}

#[inline(never)]
fn profiled(
    profiler: Profiler,
    launch: &Launch,
    call: &dyn Fn() -> Status,
    again: &dyn Fn(Stream) -> Status,
) -> Status {
    let (session, is_mc2) = (profiler.session, profile::MC2_IS_NEXT.get());
    let turn = shield(|| {
        let Subject::Core(code, arguments) = launch.subject else { return None };
        let (found, npu) = (launch.found(session)?, npu::of(session, launch.stream)?);
        let Launch { grid, stream, extras, .. } = *launch;
        profile::before(
            profiler,
            profile::Candidate { npu, code, found, grid, stream, arguments, extras, again },
        )
    });
    let server = match is_mc2 && !matches!(launch.subject, Subject::Core(..)) {
        true => shield(|| profile::before_ai_cpu(profiler, npu::of(session, launch.stream)?)),
        false => None,
    };
    let watch = shield(|| watch::before(profiler, launch, is_mc2));
    let holds_gate = turn.as_ref().is_some_and(|it| it.holds_gate())
        || watch.as_ref().is_some_and(|it| it.holds_gate());
    let passage = (!holds_gate).then(|| pass_gate(session));
    let (status, task) =
        recorded(session, launch, turn.as_ref().map_or(0, |it| it.profile_id()), call);
    drop(passage);
    shield(|| watch?.after(status == OK));
    server.and_then(|it| shield(|| profile::after_ai_cpu(it, task)));
    shield(|| turn?.after(status == OK, task));
    status
}

impl Launch<'_> {
    pub fn found(&self, session: &Session) -> Option<Found> {
        let Subject::Core(code, _) = self.subject else { return None };
        kernels::with(session, code, Found::clone)
    }

    #[inline(always)]
    pub fn kernel(&self, session: &Session) -> Option<&'static Kernel> {
        let kernel = match self.subject {
            Subject::Core(code, _) => kernels::with(session, code, |it| it.kernel),
            Subject::CpuFunction(it) => kernels::with(session, Code::Address(it), |it| it.kernel),
            Subject::Named(name) if text(name).is_empty() => None,
            Subject::Named(name) => session.kernel(text(name), 0),
        };
        kernel.or_else(|| session.kernel(UNNAMED, 0))
    }

    #[inline(always)]
    fn work(&self, session: &Session, profile: u32) -> Option<Work> {
        let kernel = self.kernel(session)?.id;
        Some(Work::Kernel { kernel, profile, scope: ranges::current(session).id, grid: self.grid })
    }
}
