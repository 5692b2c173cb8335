//! Changes what running processes record, through words in their shared memory.

use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use protocol::arena::Arena;
use protocol::settings::ProfileSettings;

use crate::server::Shared;

#[derive(Default)]
pub struct Switches {
    is_paused: bool,
    requests: u32,
    pub requested: Option<ProfileSettings>,
}

impl Switches {
    pub fn apply(&self, arena: &Arena) {
        arena.profile_requests.store(self.requests, Release);
        arena.paused.store(self.is_paused.into(), Release);
    }
}

#[derive(Clone)]
pub struct Remote(pub(crate) Arc<Shared>);

impl Remote {
    pub fn set_paused(&self, is_paused: bool) {
        self.change(|switches| switches.is_paused = is_paused);
    }

    /// Whether the processes keep track of what a replay needs.
    pub fn can_profile(&self) -> bool {
        self.0.settings.profile.is_some()
    }

    pub fn is_on_simulator(&self) -> bool {
        self.0.settings.profile.as_ref().is_some_and(|it| it.simulator.is_some())
    }

    /// Replaces any earlier selection, and resumes. `groups` are its metric groups, split by commas.
    pub fn profile(&self, mut settings: ProfileSettings, groups: String) {
        // That has each process tell when its launches have finished.
        settings.kill = true;
        self.0.state.lock().profiles.begin_anew(groups);
        self.change(|it| {
            *it =
                Switches { is_paused: false, requests: it.requests + 1, requested: Some(settings) }
        });
    }

    /// Whether every device that began to profile has all its launches.
    pub fn has_profiled(&self) -> bool {
        self.0.state.lock().profiles.all_finished()
    }

    fn change(&self, change: impl FnOnce(&mut Switches)) {
        let state = &mut *self.0.state.lock();
        change(&mut state.switches);
        state.sources.values().for_each(|source| state.switches.apply(&source.arena));
    }
}
