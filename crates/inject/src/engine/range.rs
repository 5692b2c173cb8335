//! Range replay: a thread's launches run as usual while its range is open, and are recorded. Once
//! it closes they are replayed together, so each finds in the caches what the one before it left.

use std::any::Any;
use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;
use protocol::packet::Measurement;
use protocol::record::{TransferKind, Work};
use protocol::settings::ReplayMode;

use super::{Decision, Declined, Profiler};
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::ranges;

const MAX_LAUNCHES: usize = 500;

/// A runtime's record of a range's launches, and of the memory that they started from.
pub trait Recording: Any + Send {
    /// Gives a measurement for each launch, without changing the program's results.
    fn replay(&mut self, profiler: Profiler) -> Result<Vec<Measurement>, Declined>;
}

#[derive(Default)]
struct Open {
    recording: Option<Box<dyn Recording>>,
    launches: usize,
    /// Work that no replay would repeat. It matters once another launch follows.
    interruption: Option<&'static str>,
    spoiled: Option<Declined>,
    /// With their places among the launches.
    selected: Vec<(usize, Decision)>,
}

/// By thread.
fn open_ranges() -> MutexGuard<'static, HashMap<u32, Open>> {
    static OPEN: PerProcess<Mutex<HashMap<u32, Open>>> = PerProcess::new();
    lock(OPEN.get())
}

fn thread_of(profiler: Profiler) -> u32 {
    profiler.session.write(|writer| writer.tid)
}

impl Decision {
    /// Call before every real launch. `add` records it, if its range may still be wanted.
    pub fn join_range<R: Recording + Default>(
        &mut self,
        add: impl FnOnce(&mut R) -> Result<(), Declined>,
    ) {
        if self.profiler.settings.replay != ReplayMode::Range {
            return;
        }
        let (profiler, thread) = (self.profiler, thread_of(self.profiler));
        let is_wanted = self.profile.is_some() || !profiler.is_exhausted(self.device);
        if !is_wanted || !ranges::current(profiler.session).included {
            return;
        }
        // It is out of the map meanwhile, since `add` may wait for other threads.
        let mut open = open_ranges().remove(&thread).unwrap_or_default();
        if open.spoiled.is_none() {
            open.spoiled = open.add(add).err();
        }
        self.place_in_range = Some(open.launches);
        open.launches += 1;
        open_ranges().insert(thread, open);
    }
}

impl Open {
    fn add<R: Recording + Default>(
        &mut self,
        add: impl FnOnce(&mut R) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        if let Some(work) = self.interruption {
            return Err(format!("{work} lies between the launches of its range"));
        } else if self.launches == MAX_LAUNCHES {
            return Err(format!("its range has more than {MAX_LAUNCHES} launches"));
        }
        let recording: &mut dyn Any =
            &mut **self.recording.get_or_insert_with(|| Box::<R>::default());
        add(recording.downcast_mut().ok_or("its range uses more than one runtime")?)
    }
}

/// Keeps the decision about a recorded launch until its range closes, or gives it back.
pub(super) fn keep(decision: Decision, accepted: bool) -> Option<Decision> {
    let Some(place) = decision.place_in_range else { return Some(decision) };
    let mut ranges = open_ranges();
    let open = ranges.entry(thread_of(decision.profiler)).or_default();
    if !accepted {
        open.spoiled.get_or_insert_with(|| "the runtime refused a launch of its range".into());
        return Some(decision);
    }
    open.selected.extend(decision.profile.is_some().then_some((place, decision)));
    None
}

pub fn interrupt(profiler: Profiler, work: &'static str) {
    if profiler.settings.replay == ReplayMode::Range {
        let thread = thread_of(profiler);
        open_ranges().entry(thread).and_modify(|open| open.interruption = Some(work));
    }
}

pub fn note_transfer(profiler: Profiler, work: Work) {
    use TransferKind::{DeviceToHost, HostToHost};
    if !matches!(work, Work::Kernel { .. } | Work::Transfer { kind: DeviceToHost | HostToHost, .. })
    {
        interrupt(profiler, "a copy or a fill");
    }
}

/// Closes one of the program's ranges, and replays its launches if no included one is left open.
pub fn close(id: u64) -> Option<()> {
    let (thread, scope) = ranges::close(id)?;
    let profiler = super::profiler().filter(|_| !scope.included)?;
    let open = open_ranges().remove(&thread)?;
    let _guard = crate::host::guard::enter();
    let Open { recording, spoiled, selected, .. } = open;
    let mut recording = recording.filter(|_| !selected.is_empty());
    let mut measured = match spoiled {
        Some(reason) => Err(reason),
        None => recording.as_mut()?.replay(profiler),
    };
    drop(recording);
    for (place, mut decision) in selected {
        match (&mut measured, decision.measurement()) {
            (Ok(all), Some(own)) => *own = std::mem::take(&mut all[place]),
            (Err(reason), _) => decision.decline(reason.clone()),
            (_, None) => {}
        }
        let device = decision.device;
        decision.report(true);
        profiler.count_finished(device);
    }
    Some(())
}
