//! Empties one process's rings for as long as it lives.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use protocol::arena::{Mapping, PRIVATE_RINGS};
use protocol::clock::monotonic_ns;
use store::{Dropped, Entry, Exit};

use crate::processes;
use crate::recorder::Recorder;

/// How stale the part on disk may get. A busy process wakes the drain far more often.
const FLUSH_EVERY: Duration = Duration::from_millis(50);

const PAUSED: &str = "Recording was paused for a time. Work from then is left out, and a pause between \
                      recorded work counts as idle.";

pub const GIVEN_UP_ON: &str = "kernscope was stopped or too slow, so a process went on without it, \
                               and some of its work was not recorded or not profiled";

pub struct Source {
    pub pid: u32,
    pub arena: Mapping,
    stopped: AtomicBool,
}

impl Source {
    pub fn new(pid: u32, arena: Mapping) -> Self {
        Self { pid, arena, stopped: AtomicBool::new(false) }
    }

    /// Makes [`Source::drain`] return after one more round.
    pub fn stop(&self) {
        self.stopped.store(true, Release);
        self.arena.wake_controller();
    }

    /// `None` while the process lives, as after an `exec`.
    pub fn exit(&self) -> Option<Exit> {
        let status = || self.arena.exit_code.load(Acquire).checked_sub(1).map(|it| it as i32);
        (!processes::is_running(self.pid)).then(|| Exit { status: status(), at_ns: monotonic_ns() })
    }

    pub fn drain(&self, recorder: &mut Recorder) -> Result<(), String> {
        let (mut words, mut dropped) = (Vec::new(), Dropped::default());
        let mut flushed = Instant::now();
        let (mut was_paused, mut was_stalled) = (false, false);
        loop {
            self.arena.pulse.fetch_add(1, Relaxed);
            let wake_count = self.arena.wake_count();
            let due = flushed.elapsed() >= FLUSH_EVERY;
            let last = self.stopped.load(Acquire) || (due && !processes::is_running(self.pid));
            self.round(recorder, &mut words).ok_or_else(|| {
                format!("process {} overwrote the memory that holds its records", self.pid)
            })?;
            let launches = self.arena.dropped_launches.load(Relaxed);
            let now = Dropped { launches, transfers: self.arena.dropped_transfers.load(Relaxed) };
            if std::mem::replace(&mut dropped, now) != now {
                recorder.part.entry(&Entry::Dropped(now));
            }
            if self.arena.paused.load(Relaxed) != 0 && !std::mem::replace(&mut was_paused, true) {
                recorder.part.entry(&Entry::Note(PAUSED.into()));
            }
            let has_stalled = self.arena.stalled_at.load(Relaxed) != 0;
            if has_stalled && !std::mem::replace(&mut was_stalled, true) {
                recorder.part.entry(&Entry::Gap(GIVEN_UP_ON.into()));
            }
            if last {
                return Ok(());
            } else if due {
                recorder.part.flush();
                flushed = Instant::now();
            }
            self.arena.sleep(wake_count, FLUSH_EVERY);
        }
    }

    fn round(&self, recorder: &mut Recorder, words: &mut Vec<u64>) -> Option<()> {
        // Rings are drained in the reverse order of reading their ends. So a definition comes
        // before its use, and a launch before what the device reports of it.
        let (late, late_end) = (&self.arena.late, self.arena.late.published());
        let in_use = (self.arena.private_in_use.load(Acquire) as usize).min(PRIVATE_RINGS);
        let rings = self.arena.private[..in_use].iter().chain([&self.arena.shared]);
        let ends: Vec<_> = rings.map(|ring| (ring, ring.published())).collect();
        for (ring, end) in ends.into_iter().rev().chain([(late, late_end)]) {
            ring.take(end, words).ok()?;
            recorder.add_all(words)?;
        }
        Some(())
    }
}
