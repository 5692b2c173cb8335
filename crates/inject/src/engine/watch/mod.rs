//! `--watch`, for every runtime: each launch runs alone, between two reads of the watched buffers.

mod buffer;
mod check;
mod region;
mod shadow;

use std::any::Any;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;
use protocol::keep::Keep;
use protocol::record::Runtime;
use protocol::watch::{Ending, Event, Settings};

use self::buffer::Buffer;
pub use self::check::Check;
pub use self::region::{Pointer, Region, Registration};
use super::{Closed, Declined, Profiler};
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::probes;

/// The launches that can address the same memory: those of a context, or of a device.
pub type Domain = (Runtime, usize);

/// A launch that is about to be made, and its device's memory.
pub trait Watchable {
    fn domain(&self) -> Domain;
    /// Drains the device, and holds other work back.
    fn hold(&self) -> Result<Closed<'static>, Declined>;
    /// Waits for the launch. Bounded.
    fn finish(&self) -> Result<(), Declined>;
    /// Call before the launch. `None` if its arguments cannot be seen.
    fn pointers(&self) -> Option<Vec<Pointer>>;
    /// `None` if it belongs to another domain.
    fn locate(&self, registration: &Registration) -> Result<Option<Region>, Declined>;
    /// Leaves just that piece of the region in `into`.
    fn read(
        &self,
        region: &Region,
        piece: Range<usize>,
        into: &mut Vec<u8>,
    ) -> Result<(), Declined>;
    /// Keeps its object valid.
    fn hold_on_to(&self, _region: &Region) -> Option<Box<dyn Any + Send>> {
        None
    }
}

/// What is known without the device. It is never locked for long.
#[derive(Default)]
struct Agenda {
    /// By device and name.
    launches: HashMap<(u32, &'static [u8]), u64>,
    registered: Vec<(u64, Registration)>,
    last_registration: u64,
    unwatched: Vec<u64>,
    is_watching: bool,
    /// A wait was given up, so the next would be too.
    gave_up: bool,
    refused: bool,
}

#[derive(Default)]
struct Watched {
    buffers: Vec<Buffer>,
    next_id: u32,
    unsent: Vec<Event>,
    scratch: Vec<u8>,
}

fn agenda() -> MutexGuard<'static, Agenda> {
    static AGENDA: PerProcess<Mutex<Agenda>> = PerProcess::new();
    lock(AGENDA.get())
}

static WATCHED: PerProcess<Mutex<Watched>> = PerProcess::new();

impl Profiler {
    /// It stays when a running program is told what to profile.
    pub fn watch(self) -> Option<&'static Settings> {
        self.session.settings.profile.as_ref()?.watch.as_deref()
    }
}

/// Gives its id, or 0 without `--watch`. It is looked up at the next launch.
pub fn register(registration: Registration) -> Option<u64> {
    super::profiler()?.watch()?;
    let mut agenda = agenda();
    agenda.last_registration += 1;
    let id = agenda.last_registration;
    agenda.registered.push((id, registration));
    Some(id)
}

pub fn unregister(id: u64) {
    let mut agenda = agenda();
    if agenda.registered.extract_if(.., |it| it.0 == id).count() == 0 && agenda.is_watching {
        agenda.unwatched.push(id);
    }
}

/// Call when memory is freed, and before a check. `is_freed` is also told how many watched regions
/// hold on to the region's object.
pub fn sweep(runtime: Runtime, is_freed: impl Fn(&Region, u32) -> bool) -> Option<()> {
    super::profiler()?.watch()?;
    let mut watched = WATCHED.get().try_lock().ok()?;
    let mut holders = HashMap::<_, u32>::default();
    watched.buffers.iter().for_each(|it| *holders.entry(it.region.object).or_default() += 1);
    let own = watched.buffers.iter().filter(|it| it.domain.0 == runtime);
    let freed = own.filter(|it| is_freed(&it.region, holders[&it.region.object]));
    let freed: Vec<_> = freed.map(|it| it.id).collect();
    watched.end(Ending::Freed, |it| freed.contains(&it.id));
    Some(())
}

/// Fails the run, once, for a runtime that cannot be watched.
pub fn refuse(profiler: Profiler, runtime: &str) {
    if profiler.watch().is_some() && !std::mem::replace(&mut agenda().refused, true) {
        let why = format!("--watch works on OpenCL and Ascend, and not on {runtime}");
        probes::keep::<()>(profiler.session, &Keep::Refusal(why));
    }
}

impl Watched {
    fn end(&mut self, why: Ending, is_over: impl Fn(&Buffer) -> bool) {
        let over = self.buffers.extract_if(.., |it| is_over(it));
        self.unsent.extend(over.map(|it| Event::Ended { buffer: it.id, why }));
    }
}
