//! Runs some launches again and again, each time from the same memory and an empty cache.

use protocol::ascend::TaskId;
use protocol::packet::Measurement;

use super::cache::Sweeper;
use super::lane::Lane;
use super::meter::{self, Meter, Step};
use crate::ascend::npu::Npu;
use crate::engine::{Allocations, Declined, DeviceMemory, Profiler, ReplayTogether, Snapshot};

#[derive(Clone, Copy)]
pub struct Queued {
    pub task: TaskId,
    pub blocks: u32,
}

/// The first queues what sets memory up for a pass, and the second the launches.
pub type Script<'a> =
    (&'a dyn Fn(&Lane) -> Result<(), Declined>, &'a dyn Fn(&Lane) -> Result<Vec<Queued>, Declined>);

pub struct Passes<'a> {
    profiler: Profiler,
    npu: &'static Npu,
    script: Script<'a>,
    snapshot: Snapshot<Lane>,
    sweeper: Option<Sweeper>,
}

impl<'a> Passes<'a> {
    /// The device is idle.
    pub fn new(
        profiler: Profiler,
        npu: &'static Npu,
        lane: Lane,
        (allocations, roots): (&Allocations, &[u64]),
        script: Script<'a>,
    ) -> Result<Self, Declined> {
        Meter::new(npu)?;
        // First, since the snapshot can do without room on the device.
        let sweeper = (!profiler.settings.warm_cache).then(|| Sweeper::new(npu, lane)).flatten();
        let snapshot = Snapshot::take(lane, allocations, roots, profiler.passes())?;
        Ok(Self { profiler, npu, script, snapshot, sweeper })
    }

    /// A pass of other launches. Gives whether they leave what the usual ones do.
    pub fn unusual(
        &mut self,
        launch: impl FnOnce(&Lane) -> Result<(), Declined>,
    ) -> Result<bool, Declined> {
        self.snapshot.checked_pass(launch)
    }

    /// Gives why the step's counters are missing, if they are.
    fn run(&mut self, step: Step, into: &mut [Measurement]) -> Result<Option<String>, Declined> {
        let (Self { npu, script: (set_up, launch), sweeper, .. }, mut refusal) = (&mut *self, None);
        let (npu, set_up, launch, sweeper) = (*npu, *set_up, *launch, sweeper.take());
        let passed = self.snapshot.pass(|lane| {
            set_up(lane)?;
            sweeper.iter().try_for_each(Sweeper::sweep)?;
            lane.wait()?;
            let mut meter = Meter::new(npu)?;
            refusal = meter.start(step).err();
            let tasks = launch(lane)?;
            lane.wait()?;
            meter.finish(&tasks, into)
        });
        self.sweeper = sweeper;
        passed.map(|()| refusal)
    }
}

impl ReplayTogether for Passes<'_> {
    fn warm_up(&mut self) -> Result<(), Declined> {
        let (set_up, launch) = self.script;
        self.snapshot.pass(|lane| set_up(lane).and_then(|()| launch(lane)).map(drop))
    }

    fn pass(&mut self, into: &mut [Measurement]) -> Result<(), Declined> {
        self.run(Step::Time, into).map(drop)
    }

    fn count(&mut self, into: &mut [Measurement]) -> Result<(), Declined> {
        let (settings, mut notes) = (self.profiler.settings, Vec::new());
        if self.sweeper.is_none() && !settings.warm_cache {
            notes.push("The L2 cache stayed warm: the device has no room to clear it.".into());
        }
        let plan = meter::plan_for(settings, self.npu);
        notes.extend(
            plan.is_none()
                .then(|| format!("No counters: those of {} are not known.", self.npu.soc)),
        );
        for step in plan.into_iter().flat_map(meter::steps) {
            if let Some(why) = self.run(step, into)? {
                notes.push(format!("Counters are missing: {why}."));
                break;
            }
        }
        if self.profiler.session.settings.probes.stamps {
            self.run(Step::Stamp, into)?;
        }
        into.iter_mut().for_each(|measurement| measurement.notes.extend(notes.clone()));
        Ok(())
    }

    fn must_start_over(&mut self) -> bool {
        self.snapshot.must_start_over()
    }
}
