//! What `profile` does before and after the program's own launch.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use protocol::ascend::{Edge, TaskId, simulator, task_logs};
use protocol::packet::Measurement;
use protocol::record::Work;
use protocol::settings::ReplayMode;

use super::api::Context;
use super::aside::{current_context, in_context};
use super::channels::{self, Tap};
use super::graphs::Node;
use super::npu::Npu;
pub use super::replay::Candidate;
use super::replay::{self, Observer, Server, Simulation, capture};
use crate::engine::{Decision, LONGEST_WAIT, Profiler};
use crate::host::exit::AtExit;
use crate::host::fork::PerProcess;
use crate::host::{self, poll};

const IN_GRAPH: &str = "it runs inside a graph; for its counters, have the program launch it \
                        directly, as vLLM does with --enforce-eager";

thread_local! {
    /// An MC2 operator's AI CPU part has been launched, and its AI Core part is next.
    pub static MC2_IS_NEXT: Cell<bool> = const { Cell::new(false) };
    /// What follows that AI CPU part, if its timeline may be wanted.
    static SERVER: RefCell<Option<Server>> = const { RefCell::new(None) };
}

/// A launch that was considered, until the runtime has taken it.
pub struct Turn {
    decision: Decision,
    context: Context,
    ends: Option<Ends>,
    /// Under application replay, where the program's own launch is the pass.
    observer: Option<Observer>,
    simulation: Option<Simulation>,
    server: Option<Server>,
}

/// Call before the launch of an MC2 operator's AI CPU part.
pub fn before_ai_cpu(profiler: Profiler, npu: &'static Npu) -> Option<Server> {
    let is_wanted = profiler.session.settings.probes.stamps
        && profiler.settings.replay == ReplayMode::Application(0)
        && SERVER.try_with(|it| it.borrow().is_none()) == Ok(true)
        && !profiler.is_exhausted(npu.device.index);
    in_context(is_wanted.then(current_context)??, || Server::start(npu))?
}

pub fn after_ai_cpu(mut server: Server, task: Option<TaskId>) -> Option<()> {
    server.task = task;
    SERVER.try_with(|it| *it.borrow_mut() = Some(server)).ok()
}

pub fn before(profiler: Profiler, candidate: Candidate) -> Option<Turn> {
    let (is_mc2, context) = (MC2_IS_NEXT.replace(false), current_context()?);
    let mut decision =
        profiler.select(candidate.npu.device.index, candidate.found.kernel, candidate.grid);
    if let Some(settings) = &profiler.settings.simulator {
        return Some(on_simulator(profiler, settings, context, &candidate, decision));
    }
    let (mut observer, profile) = (None, decision.profile_id());
    if profile != 0 && profiler.settings.capture.is_some() {
        let prepare = |wanted| capture::prepare(profiler, context, (&candidate, is_mc2), wanted);
        in_context(context, || decision.capture(prepare));
    }
    match profiler.settings.replay {
        ReplayMode::Range => decision.join_range(|range: &mut replay::Range| {
            in_context(context, || range.add(profiler, context, &candidate, is_mc2))
                .ok_or("no thread could be started")?
        }),
        _ if decision.profile_id() == 0 => {}
        ReplayMode::Kernel => drop(in_context(context, || {
            let profile = decision.profile_id();
            decision.measure(|_| replay::of_kernel(profiler, context, &candidate, is_mc2, profile));
        })),
        ReplayMode::Application(pass) => drop(in_context(context, || {
            match Observer::start(profiler, context, &candidate, is_mc2, pass) {
                Ok(started) => observer = Some(started),
                Err(reason) => decision.decline(reason),
            }
        })),
    }
    let ends = decision.measurement().map(|measurement| {
        let collected = measurement.ascend.take().unwrap_or_default();
        let Candidate { npu, ref found, grid, .. } = candidate;
        measurement.ascend =
            in_context(context, || replay::described(collected, npu, found, grid, is_mc2));
        Ends::watch(profiler, npu)
    });
    let server = SERVER.try_with(RefCell::take).ok().flatten();
    Some(Turn { decision, context, ends, observer, simulation: None, server })
}

fn on_simulator(
    profiler: Profiler,
    settings: &simulator::Settings,
    context: Context,
    candidate: &Candidate,
    mut decision: Decision,
) -> Turn {
    let started = match decision.profile_id() {
        0 => {
            Simulation::skip(profiler, settings);
            None
        }
        profile => in_context(context, || {
            Simulation::start(profiler, settings, context, candidate, profile)
        }),
    };
    let simulation = started.and_then(|it| it.map_err(|reason| decision.decline(reason)).ok());
    let ends = decision.measurement().map(|_| Ends { profiler, npu: candidate.npu, log: None });
    Turn { decision, context, ends, observer: None, simulation, server: None }
}

impl Turn {
    pub fn profile_id(&self) -> u32 {
        self.decision.profile_id()
    }

    pub fn holds_gate(&self) -> bool {
        self.observer.is_some() || self.simulation.is_some()
    }

    pub fn after(mut self, accepted: bool, task: Option<TaskId>) -> Option<()> {
        if let Some((observer, measurement)) = self.observer.zip(self.decision.measurement()) {
            in_context(self.context, || observer.finish(task, measurement));
        }
        if let Some(server) = self.server {
            let measurement = self.decision.measurement();
            in_context(self.context, move || {
                let Measurement { ascend, notes, .. } = measurement?;
                let why = server.finish(ascend.as_mut()?).err()?;
                notes.push(format!("The timeline lacks the operator's AI CPU half: {why}."));
                Some(())
            });
        }
        let simulated = self.simulation.and_then(|it| in_context(self.context, || it.finish()));
        let should_wait = self.decision.should_wait() || simulated.is_some();
        simulated.into_iter().for_each(|reason| self.decision.decline(reason));
        self.decision.settle(accepted);
        self.ends.map(|ends| ends.report(task.into_iter().collect(), should_wait))
    }
}

/// Considers a graph's kernel as it is executed. Gives the id for its record.
pub fn of_node(profiler: Profiler, npu: &'static Npu, node: &Node) -> u32 {
    let (Some(found), Work::Kernel { grid, .. }) = (&node.kernel, node.work) else { return 0 };
    let mut decision = profiler.select(npu.device.index, found.kernel, grid);
    decision.decline(IN_GRAPH.into());
    decision.decline_capture("it runs inside a graph");
    if let Some((measurement, context)) =
        decision.measurement().and_then(|it| Some((it, current_context()?)))
    {
        measurement.ascend =
            in_context(context, || replay::described(Default::default(), npu, found, grid, false));
    }
    let id = decision.profile_id();
    decision.settle(true);
    id
}

/// Each thread that is still to report an end holds a reference.
static REPORTERS: PerProcess<Arc<()>> = PerProcess::new();

/// Or a script would go on to its next command, though its last selected launch has finished.
static LET_THEM_REPORT: AtExit = AtExit::any(|| {
    channels::flush_all();
    poll(Duration::from_secs(1), || (Arc::strong_count(REPORTERS.get()) == 1).then_some(()));
});

/// For `--kill`: watches for the ends of selected launches, from before they are made.
pub struct Ends {
    profiler: Profiler,
    npu: &'static Npu,
    log: Option<Tap>,
}

impl Ends {
    pub fn watch(profiler: Profiler, npu: &'static Npu) -> Self {
        Self {
            profiler,
            npu,
            log: profiler.settings.kill.then(|| channels::tap_task_log(npu)).flatten(),
        }
    }

    pub fn report(self, tasks: Vec<TaskId>, should_wait: bool) {
        let is_pointless = tasks.is_empty() || !self.profiler.settings.kill;
        let report = move || {
            let mut running = tasks.clone();
            if let Some((log, family)) = self.log.as_ref().zip(self.npu.family) {
                poll(LONGEST_WAIT, || {
                    for end in task_logs(family, &log.take())
                        .filter(|it| it.edge == Edge::End && it.context.is_none())
                    {
                        running.retain(|&task| !end.ids.names(task));
                    }
                    running.is_empty().then_some(())
                });
            }
            tasks.iter().for_each(|_| self.profiler.launch_finished(self.npu.device.index));
        };
        match should_wait {
            _ if is_pointless => {}
            true => report(),
            false => {
                let reporter = REPORTERS.get().clone();
                LET_THEM_REPORT.arm();
                host::spawn("kernscope-kill", move || {
                    report();
                    drop(reporter);
                });
            }
        }
    }
}
