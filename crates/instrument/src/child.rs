//! Runs a tool or a plugin's process, for a limited time.

use std::fmt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, thread};

use rustix::process::{Pid, Signal, kill_process_group};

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

/// In a process group of its own, so that the limit also ends what it has started.
pub fn run(command: &mut Command) -> Ending {
    let chosen = env::var(LIMIT_VARIABLE).ok().and_then(|it| it.parse().ok());
    let limit = chosen.map_or(USUAL_LIMIT, Duration::from_secs);
    let mut child = match command.stdin(Stdio::null()).process_group(0).spawn() {
        Ok(child) => child,
        Err(cause) => return Ending::NotStarted(cause),
    };
    let (group, (ended, ending)) = (Pid::from_child(&child), mpsc::channel::<()>());
    let watchdog = thread::spawn(move || {
        let is_late = ending.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
        is_late && kill_process_group(group, Signal::KILL).is_ok()
    });
    let status = child.wait();
    drop(ended);
    match watchdog.join() {
        Ok(true) => Ending::TimedOut(limit),
        _ => status.map_or_else(Ending::NotStarted, Ending::Exited),
    }
}
