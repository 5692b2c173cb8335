//! Runs a tool or a plugin's process, for a limited time.

use std::fmt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, thread};

use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};

const LIMIT_VARIABLE: &str = "KERNSCOPE_TOOL_SECONDS";
const USUAL_LIMIT: Duration = Duration::from_secs(120);

pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    NotStarted(io::Error),
}

impl Ending {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }

    /// As a shell gives it.
    pub fn code(&self) -> i32 {
        match self {
            Self::Exited(status) => status.code().unwrap_or(128 + status.signal().unwrap_or(0)),
            Self::TimedOut(_) => 124,
            Self::NotStarted(_) => 127,
        }
    }
}

/// Worded to follow the name of what ran.
impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(status) if status.success() => write!(out, "succeeded"),
            Self::Exited(status) if status.signal().is_some() => write!(out, "crashed ({status})"),
            Self::Exited(status) => write!(out, "failed ({status})"),
            Self::TimedOut(limit) => write!(out, "was stopped at its time limit of {limit:?}"),
            Self::NotStarted(cause) => write!(out, "could not be started ({cause})"),
        }
    }
}

pub fn run(command: &mut Command) -> Ending {
    run_within(command, limit())
}

/// Returns even if the child is stuck in a driver, where no signal ends it.
pub fn run_within(command: &mut Command, limit: Duration) -> Ending {
    let mut child = match start(command, Stdio::null()) {
        Ok(child) => child,
        Err(cause) => return Ending::NotStarted(cause),
    };
    let (group, (ended, ending)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || ended.send(child.wait()));
    let Ok(status) = ending.recv_timeout(limit) else {
        let _ = kill_process_group(group, Signal::KILL);
        let _ = ending.recv_timeout(Duration::from_secs(2));
        return Ending::TimedOut(limit);
    };
    status.map_or_else(Ending::NotStarted, Ending::Exited)
}

/// In a process group of its own, so that the limit also ends what it has started.
pub fn start(command: &mut Command, input: Stdio) -> io::Result<Child> {
    command.stdin(input).process_group(0).spawn()
}

pub fn wait(child: &mut Child) -> Ending {
    match within_limit(child, Child::wait) {
        Some(status) => status.map_or_else(Ending::NotStarted, Ending::Exited),
        None => Ending::TimedOut(limit()),
    }
}

/// `None` if `wait` returned only because the child was killed at its limit.
pub fn within_limit<T>(child: &mut Child, wait: impl FnOnce(&mut Child) -> T) -> Option<T> {
    let (group, (ended, ending)) = (Pid::from_child(child), mpsc::channel::<()>());
    let watchdog = thread::spawn(move || {
        let is_late = ending.recv_timeout(limit()) == Err(mpsc::RecvTimeoutError::Timeout);
        is_late && kill_process_group(group, Signal::KILL).is_ok()
    });
    let result = wait(child);
    drop(ended);
    (!watchdog.join().is_ok_and(|was_late| was_late)).then_some(result)
}

fn limit() -> Duration {
    let chosen = env::var(LIMIT_VARIABLE).ok().and_then(|it| it.parse().ok());
    chosen.map_or(USUAL_LIMIT, Duration::from_secs)
}

/// To follow a sentence; empty if there is no output.
pub fn first_error(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let line = output.lines().find(|it| it.contains("error")).or(output.lines().next());
    line.map_or(String::new(), |line| format!(": {:.200}", line.trim()))
}

pub fn own_program() -> PathBuf {
    env::current_exe().unwrap_or("kernscope".into())
}

/// One of the binary's hidden commands, whatever name the binary has.
pub fn own_command(name: &str) -> Command {
    let mut command = Command::new(own_program());
    command.arg0("kernscope").arg(name);
    command
}

/// For such a command, whose time limit would otherwise go with the controller.
pub fn end_with_parent() -> io::Result<()> {
    Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
}
