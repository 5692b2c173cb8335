//! The controller's side of the process that runs the passes.
//!
//! It can start ahead of its order. Its stdin is a socket, on which it says that it is ready and is
//! told to go on.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, anyhow};
use protocol::DeserializeOwned;
use protocol::bulk::{self, Writer};
use protocol::probes::{OpenClPlace, Unit};
use store::Ceilings;
use tempfile::TempDir;

use super::{JOB, ORDER, Order, PassResult, START};
use crate::child;

const LOG: &str = "log";

pub struct Runner {
    pub place: OpenClPlace,
    child: Child,
    line: UnixStream,
    is_ready: bool,
    folder: TempDir,
    /// The child ends with the thread that started it, which ends with this.
    _parent: mpsc::Sender<()>,
}

/// Each is stored as soon as it is known, so that a crash spares the earlier ones.
pub struct Results {
    pub passes: Vec<Result<PassResult>>,
    pub ceilings: Option<Result<Ceilings>>,
}

impl Runner {
    /// It builds `rehearsal` first, only to have the driver load its compiler.
    pub fn start(place: OpenClPlace, rehearsal: Option<Unit>) -> io::Result<Self> {
        let (folder, (line, theirs)) = (tempfile::tempdir()?, UnixStream::pair()?);
        Writer(File::create(folder.path().join(START))?).finish(&(&place, rehearsal))?;
        let (mut command, log) =
            (child::own_command("opencl-runner"), File::create(folder.path().join(LOG))?);
        let variables = place.environment.iter().cloned();
        let variables =
            variables.filter(|it| it.0 != "LD_PRELOAD" && it.0 != protocol::SOCKET_VARIABLE);
        command.arg(folder.path()).env_clear().envs(variables).stdout(log.try_clone()?).stderr(log);
        let ((started, child), (_parent, dropped)) = (mpsc::channel(), mpsc::channel());
        thread::Builder::new().spawn(move || {
            let _ = started.send(child::start(&mut command, OwnedFd::from(theirs).into()));
            drop(command);
            let _ = dropped.recv();
        })?;
        let child = child.recv().map_err(io::Error::other)??;
        Ok(Self { place, child, line, is_ready: false, folder, _parent })
    }

    /// Waits until it is idle. Gives whether it still lives.
    pub fn settle(&mut self) -> bool {
        if !std::mem::replace(&mut self.is_ready, true)
            && child::within_limit(&mut self.child, |_| self.line.read_exact(&mut [0]))
                .is_none_or(|it| it.is_err())
        {
            return false;
        }
        matches!(self.child.try_wait(), Ok(None))
    }

    /// `job` is the file of the capture's job.
    pub fn run(mut self, order: &Order, job: &File) -> io::Result<Results> {
        let folder = self.folder.path();
        Writer(File::create(folder.join(ORDER))?).finish(order)?;
        let job = format!("/proc/{}/fd/{}", std::process::id(), job.as_raw_fd());
        std::os::unix::fs::symlink(job, folder.join(JOB))?;
        // If it has failed already, its ending says how.
        let _ = self.line.write_all(&[0]);
        let ending = child::wait(&mut self.child);
        let log = fs::read(folder.join(LOG))?;
        let failure = format!("the process that ran it {ending}{}", child::first_error(&log));
        let passes = (0..order.passes.len()).map(|it| self.stored(it, &failure)).collect();
        let ceilings = order.wants_ceilings.then(|| self.stored(order.passes.len(), &failure));
        Ok(Results { passes, ceilings })
    }

    fn stored<T: DeserializeOwned>(&self, index: usize, failure: &str) -> Result<T> {
        let file = File::open(self.folder.path().join(index.to_string()));
        let read = file.and_then(|it| bulk::read(&it));
        read.unwrap_or(Err(failure.to_owned())).map_err(|why: String| anyhow!(why))
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
