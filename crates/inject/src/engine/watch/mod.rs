//! `--watch`, for every runtime: each launch runs alone, between two reads of the watched buffers.

mod buffer;
mod shadow;

use std::any::Any;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;
use protocol::keep::Keep;
use protocol::pattern::NamePatterns;
use protocol::record::Runtime;
use protocol::watch::{Cause, Ending, Event, Launch, Settings};

use self::buffer::Buffer;
use super::{Closed, Declined, Profiler};
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::probes;
use crate::session::Kernel;

/// The launches that can address the same memory: those of a context, or of a device.
pub type Domain = (Runtime, usize);

#[derive(Clone, PartialEq)]
pub struct Region {
    /// The runtime's object that `bytes` are offsets into, or 0 if they are addresses.
    pub object: usize,
    pub bytes: Range<u64>,
    pub is_image: bool,
}

/// An argument that refers to memory.
pub struct Pointer {
    pub argument: u32,
    /// As far as it may reach.
    pub region: Region,
    /// Whether the runtime knows where it ends. If not, it only vouches for where it starts.
    pub is_bounded: bool,
}

/// What the program gave `kernscope_watch`.
pub struct Registration {
    pub memory: usize,
    pub offset: u64,
    pub bytes: u64,
    pub name: String,
}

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

/// A launch that matters to the watch, until the runtime has taken it.
pub struct Check {
    profiler: Profiler,
    settings: &'static Settings,
    kernel: &'static Kernel,
    launch: Launch,
    starts: bool,
    ends: bool,
    held: Option<(Closed<'static>, Option<Vec<Pointer>>)>,
}

impl Profiler {
    /// It stays when a running program is told what to profile.
    pub fn watch(self) -> Option<&'static Settings> {
        self.session.settings.profile.as_ref()?.watch.as_deref()
    }
}

impl Region {
    pub fn len(&self) -> usize {
        (self.bytes.end - self.bytes.start) as usize
    }

    /// The part that a registration names. With 0 bytes, that goes on to the end.
    pub fn part(
        &self,
        &Registration { offset, bytes, .. }: &Registration,
    ) -> Result<Self, Declined> {
        let start = self.bytes.start.saturating_add(offset);
        let end = if bytes == 0 { self.bytes.end } else { start.saturating_add(bytes) };
        let part = Self { bytes: start..end, ..self.clone() };
        match part {
            _ if start >= end || end > self.bytes.end => {
                Err(format!("it does not lie within the {} bytes of its memory", self.len()))
            }
            part if part.is_image && part != *self => Err("an image is watched whole".into()),
            part => Ok(part),
        }
    }
}

impl Pointer {
    fn covers(&self, watched: &Region) -> bool {
        let Range { start, end } = self.region.bytes;
        let end = if self.is_bounded { end } else { start + 1 };
        self.region.object == watched.object
            && start < watched.bytes.end
            && watched.bytes.start < end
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

impl Check {
    /// Call for every launch. `None` if the watch has nothing to do with it.
    pub fn of(profiler: Profiler, device: u32, kernel: &'static Kernel) -> Option<Self> {
        let (settings, mut agenda) = (profiler.watch()?, agenda());
        let count = agenda.launches.entry((device, kernel.name)).or_default();
        *count += 1;
        let number = *count;
        let named = |names: &Option<NamePatterns>| {
            names.as_ref().is_some_and(|it| it.matches_symbol(kernel.name))
        };
        let starts = named(&settings.start);
        agenda.is_watching |= starts || !agenda.registered.is_empty();
        (agenda.is_watching && !agenda.gave_up).then(|| {
            let launch =
                Launch { kernel: String::from_utf8_lossy(kernel.name).into(), number, device };
            Self {
                profiler,
                settings,
                kernel,
                launch,
                starts,
                ends: named(&settings.end),
                held: None,
            }
        })
    }

    pub fn holds_gate(&self) -> bool {
        self.held.is_some()
    }

    pub fn before(&mut self, side: &impl Watchable) {
        let started = std::time::Instant::now();
        let closed = match side.hold() {
            Ok(closed) => closed,
            Err(why) => return self.leave_unchecked(why, started.elapsed() >= super::LONGEST_WAIT),
        };
        self.held = Some((closed, side.pointers()));
        let watched = &mut *lock(WATCHED.get());
        let unwatched = std::mem::take(&mut agenda().unwatched);
        watched
            .end(Ending::Unwatched, |it| it.registration.is_some_and(|id| unwatched.contains(&id)));
        self.compare(side, watched, |_| Cause::Between);
        let registered = std::mem::take(&mut agenda().registered);
        for (id, registration) in registered {
            match side.locate(&registration).transpose() {
                None => agenda().registered.push((id, registration)),
                Some(region) => self.begin(side, watched, registration.name, region, Some(id)),
            }
        }
        // The launch may end the program.
        self.send(watched);
    }

    pub fn after(mut self, side: &impl Watchable, accepted: bool) {
        if !accepted {
            agenda()
                .launches
                .entry((self.launch.device, self.kernel.name))
                .and_modify(|it| *it -= 1);
            return;
        }
        if let Some(Err(why)) = self.held.as_ref().map(|_| side.finish()) {
            return self.leave_unchecked(why, true);
        }
        let (watched, domain) = (&mut *lock(WATCHED.get()), side.domain());
        let held = self.held.take();
        if let Some((_, pointers)) = &held {
            let checksums = self.compare(side, watched, |region| match pointers {
                None => Cause::ArgumentsUnknown,
                Some(all) if all.iter().any(|it| it.covers(region)) => Cause::Argument,
                Some(_) => Cause::Stray,
            });
            let checked =
                || Event::Checked { launch: self.launch.clone(), checksums: checksums.clone() };
            watched.unsent.extend((!checksums.is_empty()).then(checked));
        }
        watched.end(Ending::EndKernel, |it| self.ends && it.domain == domain);
        if let Some((_, pointers)) = held.as_ref().filter(|_| self.starts) {
            self.start(side, watched, pointers.as_deref().unwrap_or_default());
        }
        agenda().is_watching = !watched.buffers.is_empty();
        self.send(watched);
    }

    fn start(&self, side: &impl Watchable, watched: &mut Watched, pointers: &[Pointer]) {
        let (session, kernel) = (self.profiler.session, &self.launch.kernel);
        let only = self.settings.argument.filter(|&wanted| {
            let is_there = pointers.iter().any(|it| it.argument == wanted);
            if !is_there {
                session.note(&format!(
                    "Argument {wanted} of {kernel} is no buffer, so all of its buffers are watched."
                ));
            }
            is_there
        });
        if pointers.is_empty() {
            session.gap(&format!(
                "{kernel} has no argument that can be seen to point to memory of its own device"
            ));
        }
        for Pointer { argument, region, .. } in pointers {
            let is_known = |it: &Buffer| it.domain == side.domain() && it.region == *region;
            if only.is_none_or(|it| it == *argument) && !watched.buffers.iter().any(is_known) {
                self.begin(side, watched, format!("{kernel}:{argument}"), Ok(region.clone()), None);
            }
        }
    }

    fn begin(
        &self,
        side: &impl Watchable,
        watched: &mut Watched,
        name: String,
        region: Result<Region, Declined>,
        registration: Option<u64>,
    ) {
        match region.and_then(|it| Buffer::read(side, watched.next_id, it, &mut watched.scratch)) {
            Err(why) => self.profiler.session.gap(&format!("{name} was not watched: {why}")),
            Ok(mut buffer) => {
                let (bytes, checksum) = (buffer.region.len() as u64, buffer.checksum);
                watched.unsent.push(Event::Began { buffer: buffer.id, name, bytes, checksum });
                self.keep_content(&buffer);
                buffer.registration = registration;
                watched.next_id += 1;
                watched.buffers.push(buffer);
            }
        }
    }

    /// Gives each buffer's number, and its old and new checksum.
    fn compare(
        &self,
        side: &impl Watchable,
        Watched { buffers, unsent, scratch, .. }: &mut Watched,
        cause: impl Fn(&Region) -> Cause,
    ) -> Vec<(u32, u64, u64)> {
        let mut checksums = Vec::new();
        buffers.retain_mut(|it| {
            let (buffer, before) = (it.id, it.checksum);
            match (it.domain == side.domain()).then(|| it.read_again(side, scratch)) {
                None => return true,
                Some(Ok(None)) => {}
                Some(Ok(Some(difference))) => {
                    let (launch, cause) = (self.launch.clone(), cause(&it.region));
                    let checksum = it.checksum;
                    unsent.push(Event::Changed { buffer, launch, cause, difference, checksum });
                    self.keep_content(it);
                }
                Some(Err(why)) => {
                    self.profiler
                        .session
                        .gap(&format!("a watched buffer could not be read: {why}"));
                    unsent.push(Event::Ended { buffer, why: Ending::Failed });
                    return false;
                }
            }
            checksums.push((buffer, before, it.checksum));
            true
        });
        checksums
    }

    fn leave_unchecked(&self, why: Declined, gives_up: bool) {
        let watched = &mut *lock(WATCHED.get());
        let Self { profiler: Profiler { session, .. }, launch, .. } = self;
        session.gap(&match gives_up {
            true => format!("the watch stopped at {}: {why}", launch.kernel),
            false => format!("the watch passed over a launch of {}: {why}", launch.kernel),
        });
        watched.unsent.push(Event::Unchecked { launch: launch.clone(), why });
        watched.end(Ending::Failed, |_| gives_up);
        agenda().gave_up |= gives_up;
        self.send(watched);
    }

    fn keep_content(&self, buffer: &Buffer) {
        self.settings.full_content.then(|| buffer.send_content(self.profiler.session));
    }

    fn send(&self, watched: &mut Watched) {
        let (session, events) = (self.profiler.session, std::mem::take(&mut watched.unsent));
        let watched_on = events.is_empty()
            || probes::keep::<()>(session, &Keep::Watched { part: session.part, events }).is_some();
        // With the controller gone, a check would be for nobody.
        agenda().gave_up |= !watched_on;
    }
}

impl Watched {
    fn end(&mut self, why: Ending, is_over: impl Fn(&Buffer) -> bool) {
        let over = self.buffers.extract_if(.., |it| is_over(it));
        self.unsent.extend(over.map(|it| Event::Ended { buffer: it.id, why }));
    }
}
