//! Starts the program, passes signals on to it, and decides when the run is over.

use std::ffi::OsString;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use collect::processes::descendants;
use crossbeam_channel::Receiver;
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::SIGINT;

use crate::say;
use crate::signals::{self, Received, were_asked_to_stop};

/// How long a child that outlives the program has to start recording.
const STRAGGLER_GRACE: Duration = Duration::from_secs(2);
/// How long the program has to end after we ask it to.
const KILL_GRACE: Duration = Duration::from_secs(3);

/// Asks all the program's processes to end, from any thread. [`Program::wait`] then insists.
#[derive(Clone, Default)]
pub struct Killer(Arc<OnceLock<Instant>>);

impl Killer {
    pub fn kill(&self) {
        self.kill_with(Signal::TERM);
    }

    /// Whether this was the first request.
    fn kill_with(&self, signal: Signal) -> bool {
        self.0.set(Instant::now() + KILL_GRACE).inspect(|()| signal_all(signal)).is_ok()
    }

    fn deadline(&self) -> Option<Instant> {
        self.0.get().copied()
    }
}

#[derive(Debug)]
pub struct CannotStart {
    program: OsString,
    cause: io::Error,
}

impl CannotStart {
    pub fn exit_status(&self) -> u8 {
        if self.cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
    }
}

impl fmt::Display for CannotStart {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "cannot start {}: {}", self.program.display(), self.cause)
    }
}

impl std::error::Error for CannotStart {}

pub struct Program {
    pid: Pid,
    signals: Receiver<Received>,
    killer: Killer,
    ending: Option<Ending>,
}

#[derive(Clone, Copy)]
pub struct Ending {
    /// As a shell would give it.
    pub status: i32,
    /// Whether `--kill` or `--timeout` ended the program.
    pub killed: bool,
    /// Whether we were asked to stop.
    pub interrupted: bool,
}

impl Ending {
    pub fn has_failed(self) -> bool {
        self.status != 0 && !self.killed
    }
}

impl Program {
    pub fn start(command: &mut Command, killer: Killer) -> anyhow::Result<Self> {
        // Workers whose parent ends become our children, so that we can wait for or stop them.
        // Only QEMU refuses this.
        let _ = process::set_child_subreaper(Some(process::getpid()));
        let spawned = command.spawn();
        let child = spawned
            .map_err(|cause| CannotStart { program: command.get_program().into(), cause })?;
        // Handlers come after the spawn: a signal that we were told to ignore stays so for it.
        Ok(Self { pid: Pid::from_child(&child), signals: signals::listen()?, killer, ending: None })
    }

    /// Waits for the program, and for each of its descendants that records. Gives a note if the
    /// end was not the program's own.
    pub fn wait(
        mut self,
        timeout: Option<Duration>,
        is_recording: impl Fn() -> bool,
    ) -> (Ending, Option<&'static str>) {
        let (mut note, mut announced, mut last_needed) = (None, false, Instant::now());
        let (started, mut why_killed) = (Instant::now(), "The program was stopped by --kill.");
        while self.reap() {
            if timeout.is_some_and(|it| started.elapsed() >= it)
                && self.killer.kill_with(Signal::INT)
            {
                why_killed = "The program was stopped by --timeout.";
            }
            let (ended, deadline) = (self.ending.is_some(), self.killer.deadline());
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                self.kill_all();
                break;
            } else if !ended || deadline.is_some() {
                last_needed = Instant::now();
            } else if were_asked_to_stop() {
                self.killer.kill();
            } else if is_recording() {
                if !std::mem::replace(&mut announced, true) {
                    say("the program has ended; waiting for its workers (Ctrl-C stops them)");
                }
                last_needed = Instant::now();
            } else if last_needed.elapsed() >= STRAGGLER_GRACE {
                note = Some(
                    "The program left processes running. They had used no runtime, and were not \
                     followed further.",
                );
                break;
            }
            let Ok(signal) = self.signals.recv_timeout(Duration::from_millis(100)) else {
                continue;
            };
            if signal.number == SIGINT && signal.insists {
                self.kill_all();
                let ending = Ending { status: 128 + SIGINT, killed: false, interrupted: true };
                return (ending, Some("The program was killed by a second interrupt."));
            }
            self.forward(signal);
        }
        let unknown = Ending { status: 1, killed: false, interrupted: false };
        let ending = Ending { interrupted: were_asked_to_stop(), ..self.ending.unwrap_or(unknown) };
        (ending, ending.killed.then_some(why_killed).or(note))
    }

    fn forward(&self, received: Received) {
        match Signal::from_named_raw(received.number) {
            // A terminal signals the whole foreground group, so the program has it already.
            _ if received.from_terminal => {}
            Some(Signal::CHILD | Signal::XFSZ) | None => {}
            // As Ctrl-C would: a shell script acts on it only once its command has died of it.
            Some(Signal::INT) => signal_all(Signal::INT),
            Some(signal) if self.ending.is_none() => drop(process::kill_process(self.pid, signal)),
            Some(_) => {}
        }
    }

    /// Whether any child is left.
    fn reap(&mut self) -> bool {
        // `__WNOTHREAD`: tools and plugins belong to the threads that started them.
        let options = WaitOptions::NOHANG | WaitOptions::from_bits_retain(0x2000_0000);
        loop {
            match process::wait(options) {
                Ok(Some((pid, status))) if pid == self.pid => {
                    let by_signal = status.terminating_signal().map(|number| 128 + number);
                    let status = status.exit_status().or(by_signal).unwrap_or(1);
                    let killed = self.killer.deadline().is_some();
                    self.ending = Some(Ending { status, killed, interrupted: false });
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    /// Repeats, since a worker may fork as it is hit. A process stuck in a driver is given up on.
    fn kill_all(&mut self) {
        let deadline = Instant::now() + KILL_GRACE;
        while self.reap() && Instant::now() < deadline {
            signal_all(Signal::KILL);
            thread::sleep(Duration::from_millis(5));
        }
    }
}

fn signal_all(signal: Signal) {
    for pid in descendants().into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
        let _ = process::kill_process(pid, signal);
    }
}
