//! When a run records: by its options at first, and then as `kernscope control` says.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use collect::Remote;
use crossbeam_channel::{RecvTimeoutError, Sender};
use store::Orders;

use crate::control::{Action, profile_options};
use crate::settings;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// After one device has profiled its launches, the others have this long to begin.
const LATECOMERS: Duration = Duration::from_secs(1);

#[derive(Args, Clone, Copy, Default)]
pub struct Schedule {
    /// Record nothing until `kernscope control resume`
    #[arg(long, conflicts_with = "delay")]
    pub paused: bool,

    /// Start recording after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub delay: Option<Duration>,

    /// Pause after recording for this long, each time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub duration: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|it| (0.0..=1e9).contains(it));
    seconds.map(Duration::from_secs_f64).ok_or("it must be a number of seconds")
}

struct Switchboard {
    remote: Remote,
    duration: Option<Duration>,
    is_paused: bool,
    /// When to switch over.
    due: Option<Instant>,
    /// Whether it is recording only for the launches that were asked for.
    is_for_profiles: bool,
}

impl Schedule {
    /// As options again.
    pub fn words(self) -> Vec<String> {
        let timed = [("delay", self.delay), ("duration", self.duration)].into_iter();
        let timed =
            timed.filter_map(|(name, time)| Some(format!("--{name}={}", time?.as_secs_f64())));
        self.paused.then(|| "--paused".into()).into_iter().chain(timed).collect()
    }

    /// Call before any process is served. It goes on while the result lives.
    pub fn keep(self, remote: Remote, run: &Path) -> std::io::Result<Sender<()>> {
        let mut board = Switchboard {
            remote,
            duration: self.duration,
            is_paused: false,
            due: None,
            is_for_profiles: false,
        };
        board.switch(self.paused || self.delay.is_some());
        board.due = self.delay.map(|delay| Instant::now() + delay).or(board.due);
        let (mut orders, (alive, ended)) = (Orders::of(run), crossbeam_channel::bounded(0));
        thread::Builder::new().spawn(move || {
            while ended.recv_timeout(board.patience()) == Err(RecvTimeoutError::Timeout) {
                orders.carry_out(|action| board.obey(action));
                board.tick();
            }
        })?;
        Ok(alive)
    }
}

impl Switchboard {
    fn switch(&mut self, is_paused: bool) {
        (self.is_paused, self.is_for_profiles) = (is_paused, false);
        self.due = self.duration.filter(|_| !is_paused).map(|duration| Instant::now() + duration);
        self.remote.set_paused(is_paused);
    }

    fn patience(&self) -> Duration {
        self.due
            .map_or(LOOK_EVERY, |due| due.saturating_duration_since(Instant::now()).min(LOOK_EVERY))
    }

    fn tick(&mut self) {
        if self.is_for_profiles {
            self.due =
                self.remote.has_profiled().then(|| self.due.unwrap_or(Instant::now() + LATECOMERS));
        }
        if self.due.is_some_and(|due| Instant::now() >= due) {
            self.switch(!self.is_paused);
        }
    }

    fn obey(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Pause => self.switch(true),
            Action::Resume => self.switch(false),
            Action::Profile { .. } if !self.remote.can_profile() => {
                return Err(
                    "`trace` keeps no track of memory, so it cannot replay; start the program \
                            under `kernscope env` or `kernscope profile`"
                        .into(),
                );
            }
            Action::Profile { .. } if self.remote.is_on_simulator() => {
                return Err("on the simulator, launches are selected only at the start".into());
            }
            Action::Profile { options } => {
                let options = profile_options(&options)?;
                self.remote
                    .profile(settings::served(&options, 0), settings::stored(&options).metrics);
                self.is_for_profiles |= std::mem::take(&mut self.is_paused);
            }
        }
        Ok(())
    }
}
