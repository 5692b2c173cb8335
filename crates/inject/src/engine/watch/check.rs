//! Reads the watched buffers before and after one launch, and says what changed them.

use protocol::keep::Keep;
use protocol::pattern::NamePatterns;
use protocol::watch::{Cause, Ending, Event, Launch, Settings};

use super::buffer::Buffer;
use super::{Pointer, Region, WATCHED, Watchable, Watched, agenda};
use crate::engine::{Closed, Declined, LONGEST_WAIT, Profiler};
use crate::host::lock;
use crate::probes;
use crate::session::Kernel;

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
            Err(why) => return self.leave_unchecked(why, started.elapsed() >= LONGEST_WAIT),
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
