//! Hears the signals that kernscope gets, on one thread that serves each program in turn.
//!
//! The first request to stop never ends kernscope: the program may have died of the same signal
//! before our own copy is heard, and its run is still to be written.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Cause;

use crate::say;

/// `timeout` and some launchers signal us and then our whole group, and mean one request.
const ECHO: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Received {
    pub number: i32,
    pub from_terminal: bool,
    /// A request to stop that follows an earlier one.
    pub insists: bool,
}

struct Heard {
    listener: Option<Sender<Received>>,
    first_stop: Option<(i32, Instant)>,
}

fn heard() -> MutexGuard<'static, Heard> {
    static HEARD: Mutex<Heard> = Mutex::new(Heard { listener: None, first_stop: None });
    HEARD.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn were_asked_to_stop() -> bool {
    heard().first_stop.is_some()
}

/// The signals from now on, after any request to stop that came between two programs.
pub fn listen() -> io::Result<Receiver<Received>> {
    let (mut heard, (sender, receiver)) = (heard(), crossbeam_channel::unbounded());
    if let Some((number, _)) = heard.first_stop {
        let _ = sender.send(Received { number, from_terminal: false, insists: false });
    }
    if heard.listener.replace(sender).is_none() {
        // With SIGXFSZ caught, a file size limit is an error to report and not our death.
        let handled = [SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXFSZ];
        let mut signals = SignalsInfo::<WithOrigin>::new(handled)?;
        thread::Builder::new().spawn(move || {
            for origin in &mut signals {
                pass_on(origin.signal, origin.cause == Cause::Kernel && origin.signal != SIGHUP);
            }
        })?;
    }
    Ok(receiver)
}

fn pass_on(number: i32, from_terminal: bool) {
    let (mut heard, stops) = (heard(), [SIGINT, SIGTERM].contains(&number));
    let insists = match heard.first_stop {
        _ if !stops => false,
        Some((first, at)) if first == number && at.elapsed() < ECHO => return,
        Some(_) => true,
        None => {
            heard.first_stop = Some((number, Instant::now()));
            false
        }
    };
    let received = Received { number, from_terminal, insists };
    let program_is_gone = heard.listener.as_ref().is_none_or(|it| it.send(received).is_err());
    if program_is_gone && insists {
        std::process::exit(128 + number);
    } else if program_is_gone && stops {
        // A full stderr must not keep the next signal from being heard.
        let _ = thread::Builder::new().spawn(|| say("writing the run (Ctrl-C again stops that)"));
    }
}
