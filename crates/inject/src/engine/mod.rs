//! `profile`, for every runtime: which launches are selected, and how they are replayed.

mod allocations;
mod campaign;
pub mod capture;
mod first_touch;
mod gate;
mod passes;
pub mod range;
mod reach;
mod selector;
mod snapshot;
pub mod watch;

use std::time::Duration;

use protocol::packet::{Measurement, Reply, Request};
use protocol::record::Grid;
use protocol::settings::{ProfileSettings, ReplayMode};

pub use self::allocations::{Allocation, Allocations, Sharing};
pub use self::first_touch::FirstTouch;
pub use self::gate::{Closed, Gate, Passage};
use self::passes::Alone;
pub use self::passes::ReplayTogether;
pub use self::reach::{DeviceMemory, Reach, addresses_in};
use self::selector::{Selector, Verdict};
pub use self::snapshot::Snapshot;
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::ranges;
use crate::session::{Kernel, Session, session};

/// Why a launch is not replayed, worded to follow "was not replayed:".
pub type Declined = String;

/// For the device to fall idle, and for each pass.
pub const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Refuses the kernels of collective libraries, which one rank alone would wait in for ever.
pub fn decline_collective(kernel: &Kernel, libraries: &[&str]) -> Result<(), Declined> {
    let name = String::from_utf8_lossy(kernel.name).to_ascii_lowercase();
    match libraries.iter().any(|library| name.contains(library)) {
        true => Err(WAITS_FOR_PEER.into()),
        false => Ok(()),
    }
}

pub const WAITS_FOR_PEER: &str = "it may wait for another rank";

/// The parts in which memory is read. An image is one.
pub fn pieces(bytes: usize, is_image: bool) -> impl Iterator<Item = std::ops::Range<usize>> {
    let step = if is_image { bytes.max(1) } else { 4 << 20 };
    (0..bytes).step_by(step).map(move |start| start..bytes.min(start + step))
}

/// A launch, made ready by its runtime to run again without changing the program's results.
/// Other work on the device is drained, and held until this is dropped.
pub trait Replay {
    /// Runs it once from the state that the program left, and gives the device's duration.
    fn pass(&mut self) -> Result<u64, Declined>;

    /// Runs the passes that the counters need. Those that can also be timed add their samples.
    fn count(&mut self, _into: &mut Measurement) -> Result<(), Declined> {
        Ok(())
    }

    /// What [`Replay::instrument`] is best served by doing before the launch is measured.
    fn plan(&mut self, _profiler: Profiler, _profile: u32) -> Result<(), Declined> {
        Ok(())
    }

    /// Has the controller instrument it, once it is measured.
    fn instrument(&mut self, _session: &Session, _profile: u32) {}

    /// Whether the passes so far did not start alike, and from now on will.
    fn must_start_over(&mut self) -> bool {
        false
    }
}

/// A launch that is selected.
#[derive(Clone, Copy)]
pub struct Turn {
    /// Whether its device will have no other.
    pub is_last: bool,
}

#[derive(Clone, Copy)]
pub struct Profiler {
    pub session: &'static Session,
    pub settings: &'static ProfileSettings,
    selectors: &'static campaign::Selectors,
}

/// What was decided about a launch that the runtime has yet to accept.
pub struct Decision {
    profiler: Profiler,
    device: u32,
    verdict: Verdict,
    /// The controller's id for a selected launch, and what came of it.
    profile: Option<(u32, Box<Measurement>)>,
    /// Present for a launch that was recorded for range replay.
    place_in_range: Option<usize>,
    uncaptured: Option<Declined>,
}

/// `None` unless this process runs under `profile`.
#[inline(always)]
pub fn profiler() -> Option<Profiler> {
    Profiler::of(session()?)
}

impl Profiler {
    #[inline(always)]
    pub fn of(session: &'static Session) -> Option<Self> {
        campaign::current(session).map(|(settings, selectors)| Self {
            session,
            settings,
            selectors,
        })
    }

    pub fn gate(self) -> &'static Gate {
        static GATE: PerProcess<Gate> = PerProcess::new();
        GATE.get()
    }

    /// Call before the real launch. `prepare` runs only if the launch is selected, for kernel replay.
    pub fn consider<R: Replay>(
        self,
        device: u32,
        kernel: &Kernel,
        grid: Grid,
        prepare: impl FnOnce(Turn) -> Result<R, Declined>,
    ) -> Decision {
        let mut decision = self.select(device, kernel, grid);
        if self.settings.replay == ReplayMode::Kernel {
            let profile = decision.profile_id();
            decision.measure(|turn| {
                let mut replay = prepare(turn)?;
                let instruments = self.session.settings.probes.instrument;
                if instruments {
                    replay.plan(self, profile)?;
                }
                let measurement = self.measure_together(1, &mut Alone(&mut replay))?.remove(0);
                if instruments {
                    replay.instrument(self.session, profile);
                }
                Ok(measurement)
            });
        }
        decision
    }

    /// The same, for a runtime that measures in its own way.
    pub fn select(self, device: u32, kernel: &Kernel, grid: Grid) -> Decision {
        let selection = &self.settings.selection;
        let is_included = selection.ranges.is_none() || ranges::current(self.session).included;
        let verdict = match is_included && self.session.is_recording() {
            true => self.with_selector(device, |it| it.decide(selection, kernel, grid)),
            false => Verdict::NotWanted,
        };
        let request =
            || Request::OutputPath { part: self.session.part, device, kernel: kernel.name.into() };
        let profile = match matches!(verdict, Verdict::Selected(_))
            .then(|| self.session.request(&request()))
        {
            Some(Some(Reply::OutputPath { profile, .. })) => Some((profile, Box::default())),
            // With the controller gone, a replay would be for nobody.
            _ => None,
        };
        Decision {
            profiler: self,
            device,
            verdict,
            profile,
            place_in_range: None,
            uncaptured: None,
        }
    }

    pub fn is_exhausted(self, device: u32) -> bool {
        self.with_selector(device, |it| it.is_exhausted(&self.settings.selection))
    }

    /// About how many passes a replay takes.
    pub fn passes(self) -> u32 {
        self.settings.warm_up + self.settings.repeat
    }

    /// Call once the device time of a selected launch is published.
    pub fn launch_finished(self, device: u32) {
        // There, a launch is finished once its range is.
        if self.settings.replay != ReplayMode::Range {
            self.count_finished(device);
        }
    }

    fn count_finished(self, device: u32) {
        let all = self.with_selector(device, |it| it.finish_one(&self.settings.selection));
        if all && self.settings.kill {
            self.session.request(&Request::DeviceFinished { part: self.session.part, device });
        }
    }

    fn with_selector<T>(self, device: u32, act: impl FnOnce(&mut Selector) -> T) -> T {
        act(lock(self.selectors).entry(device).or_default())
    }
}

impl Decision {
    /// For the launch's record: 0 unless it is profiled.
    pub fn profile_id(&self) -> u32 {
        self.profile.as_ref().map_or(0, |(id, _)| *id)
    }

    /// `None` unless it is profiled.
    pub fn measurement(&mut self) -> Option<&mut Measurement> {
        self.profile.as_mut().map(|(_, measurement)| &mut **measurement)
    }

    /// `replay` runs only if it is profiled.
    pub fn measure(&mut self, replay: impl FnOnce(Turn) -> Result<Measurement, Declined>) {
        if let Some((_, measurement)) = &mut self.profile {
            match replay(Turn { is_last: self.profiler.is_exhausted(self.device) }) {
                Ok(measured) => **measurement = measured,
                Err(reason) => measurement.reason = Some(reason),
            }
        }
    }

    pub fn decline(&mut self, reason: Declined) {
        self.measure(|_| Err(reason));
    }

    /// Whether to wait for the real launch, so that `--kill` comes right after it. A launch that
    /// was replayed is known to finish by itself.
    pub fn should_wait(&self) -> bool {
        let replayed = self.profile.as_ref().is_some_and(|(_, it)| !it.samples_ns.is_empty());
        replayed && self.profiler.settings.kill
    }

    /// Call after the real launch. One that the runtime refused counts for nothing.
    pub fn settle(self, accepted: bool) -> Option<Reply> {
        let mut unkept = range::keep(self, accepted)?;
        let (profiler, device) = (unkept.profiler, unkept.device);
        let has_no_range =
            profiler.settings.replay == ReplayMode::Range && unkept.profile.is_some();
        if has_no_range && unkept.measurement().is_some_and(|it| it.reason.is_none()) {
            unkept.decline("range replay is not available on its runtime".into());
        }
        let reply = unkept.report(accepted);
        if has_no_range && accepted {
            profiler.count_finished(device);
        }
        reply
    }

    fn report(self, accepted: bool) -> Option<Reply> {
        if !accepted {
            self.profiler.with_selector(self.device, |selector| selector.refund(self.verdict));
        }
        let (profile, mut measurement) = self.profile?;
        measurement.notes.extend(self.uncaptured.map(|why| format!("It was not captured: {why}.")));
        let measurement = accepted.then_some(measurement);
        self.profiler.session.request(&Request::Collected { profile, measurement })
    }
}
