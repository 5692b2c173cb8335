//! Answers the requests of the program's processes, with a thread for each connection.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use foldhash::HashMap;
use instrument::Instrumenter;
use parking_lot::{Condvar, Mutex};
use protocol::arena::Mapping;
use protocol::packet::{Reply, Request};
use protocol::settings::Settings;
use protocol::socket::{self, Connection};
use store::simulator::{LogWriter, Spool};
use store::{Entry, Process, RunFolder};

use crate::drain::{GIVEN_UP_ON, Source};
use crate::keeper::Keeper;
use crate::policy::Policy;
use crate::processes;
use crate::profiles::Profiles;
use crate::recorder::Recorder;
use crate::remote::{Remote, Switches};
use crate::simulator::Simulator;

/// A socket that is listened on.
pub struct Endpoint {
    name: String,
    listener: UnixListener,
}

/// Answers from [`Collector::serve`] on.
pub struct Collector {
    endpoint: Endpoint,
    shared: Arc<Shared>,
}

pub(crate) struct Shared {
    run: Arc<RunFolder>,
    pub settings: Settings,
    instrumenter: Arc<Instrumenter>,
    keeper: Keeper,
    on_all_finished: Box<dyn Fn() + Send + Sync>,
    pub state: Mutex<State>,
    /// Told when a source ends, or a request is off the books.
    settled: Condvar,
    /// Apart from the state, since its steps copy files.
    simulator: Mutex<Simulator>,
}

#[derive(Default)]
pub(crate) struct State {
    policy: Arc<Policy>,
    closing: bool,
    /// How many [`Pending`] there are.
    pending: usize,
    part_count: u32,
    pub sources: HashMap<u32, Arc<Source>>,
    pub profiles: Profiles,
    pub switches: Switches,
    problems: Vec<String>,
}

/// Keeps the run open, for a request that may have something to add to it.
struct Pending(Arc<Shared>);

impl Pending {
    fn new(shared: &Arc<Shared>) -> Self {
        shared.state.lock().pending += 1;
        Self(shared.clone())
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.state.lock().pending -= 1;
        self.0.settled.notify_all();
    }
}

impl Endpoint {
    pub fn private() -> io::Result<Self> {
        Self::named(format!("kernscope-{}-{:016x}", std::process::id(), fastrand::u64(..)))
    }

    pub fn named(name: String) -> io::Result<Self> {
        Ok(Self { listener: socket::listen(&name)?, name })
    }

    /// From now on the listener gives what was queued, and then errors.
    fn close(&self) {
        let _ = self.listener.set_nonblocking(true);
        // In some sandboxes, only a connection wakes the thread that accepts.
        let _ = self.listener.local_addr().and_then(|it| UnixStream::connect_addr(&it));
        let _ = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Both);
    }
}

impl Collector {
    /// `on_all_finished` serves `--kill`. The process that finished last waits while it runs.
    pub fn new(
        endpoint: Endpoint,
        run: Arc<RunFolder>,
        settings: Settings,
        instrumenter: Arc<Instrumenter>,
        on_all_finished: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let (state, settled) = Default::default();
        let on_all_finished = Box::new(on_all_finished);
        let keeper = Keeper::new(run.path().into(), instrumenter.voice());
        let simulator = settings.profile.as_ref().and_then(|it| it.simulator.clone());
        let simulator = Simulator::new(Spool::of(run.path()), simulator.unwrap_or_default()).into();
        let shared = Arc::new(Shared {
            run,
            settings,
            instrumenter,
            keeper,
            on_all_finished,
            state,
            settled,
            simulator,
        });
        Self { endpoint, shared }
    }

    pub fn remote(&self) -> Remote {
        Remote(self.shared.clone())
    }

    /// The value for [`protocol::SOCKET_VARIABLE`].
    pub fn socket_name(&self) -> &str {
        &self.endpoint.name
    }

    /// Without this call, every rank and device records.
    pub fn follow(&self, policy: Policy) {
        self.shared.state.lock().policy = policy.into();
    }

    pub fn serve(&self) -> io::Result<()> {
        let (listener, backlog) = (self.endpoint.listener.try_clone()?, Pending::new(&self.shared));
        let accept = move || {
            let shared = &backlog.0;
            for stream in listener.incoming() {
                if stream.is_err() && shared.state.lock().closing {
                    break;
                } else if let Err(cause) = stream.and_then(|it| shared.accept(it)) {
                    shared.unserved(cause);
                    thread::sleep(Duration::from_millis(10));
                }
            }
        };
        thread::Builder::new().spawn(accept).map(drop)
    }

    /// Whether some process that records is still running.
    pub fn is_recording(&self) -> bool {
        !self.shared.state.lock().sources.is_empty()
    }

    /// Stores all that has been published, and returns what kept data out of the run.
    pub fn finish(self) -> Vec<String> {
        self.shared.state.lock().closing = true;
        self.endpoint.close();
        let mut state = self.shared.state.lock();
        state.sources.values().for_each(|source| source.stop());
        self.shared.settled.wait_while(&mut state, |it| it.pending > 0 || !it.sources.is_empty());
        self.shared.keeper.close();
        std::mem::take(&mut state.problems)
    }
}

impl Shared {
    fn accept(self: &Arc<Self>, stream: UnixStream) -> io::Result<()> {
        match Connection::with_same_user(stream)? {
            Ok(connection) => {
                let (shared, pending) = (self.clone(), Pending::new(self));
                thread::Builder::new().spawn(move || shared.answer(connection, pending))?;
            }
            Err(stranger) if processes::is_descendant(stranger.pid) => self.unserved(stranger),
            // Anyone can see the socket's name, and must not be able to mark the run.
            Err(_) => {}
        }
        Ok(())
    }

    fn answer(&self, connection: Connection, pending: Pending) {
        let mut pending = Some(pending);
        // A process that is killed in the middle of a request has lost nothing that it made.
        match self.dispatch(connection, &mut pending) {
            Err(cause) if !peer_is_gone(&cause) => self.unserved(cause),
            _ => {}
        }
    }

    fn dispatch(
        &self,
        mut connection: Connection,
        pending: &mut Option<Pending>,
    ) -> io::Result<()> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let pid = connection.peer_pid;
        let reply = match connection.receive()? {
            Request::Hello { program, rank } => {
                match self.policy().admit(pid, text(&program), rank) {
                    Some(process) => return self.record(connection, process, rank.is_some()),
                    None => Reply::Refused,
                }
            }
            Request::OpenDevice { device } => {
                Reply::Device { collects: self.policy().devices.collects(device) }
            }
            Request::Probe => {
                let job = connection.descriptor.take().ok_or(io::ErrorKind::InvalidData)?;
                // Its tools may run for minutes, which is too long to wait for a program that has ended.
                if self.state.lock().closing {
                    return connection.send(&Reply::Refused, None);
                }
                *pending = None;
                let answer = self.instrumenter.answer(&job.into())?;
                return connection.send(&Reply::Done, Some(answer.as_fd()));
            }
            Request::Keep => {
                let given = connection.descriptor.take().ok_or(io::ErrorKind::InvalidData)?;
                let answer = self.keeper.answer(pid, &given.into(), &|it| self.problem(it))?;
                return connection.send(&Reply::Done, Some(answer.as_fd()));
            }
            Request::OutputPath { part, device, kernel } => {
                let (profile, folder, written) =
                    self.state.lock().profiles.start(&self.run, pid, (part, device), text(&kernel));
                self.check(written);
                let sent = connection.send(&Reply::OutputPath { profile, folder }, None);
                if sent.is_err() {
                    let removed = self.state.lock().profiles.finish(&self.run, profile, None, None);
                    self.check(removed);
                }
                return sent;
            }
            Request::Collected { profile, measurement } => {
                let probed = self.instrumenter.take(profile);
                let written =
                    self.state.lock().profiles.finish(&self.run, profile, measurement, probed);
                self.check(written);
                Reply::Done
            }
            Request::Simulator { part, step } => {
                self.check(self.simulator.lock().take(part, step));
                Reply::Done
            }
            Request::RequestedProfiles => {
                let requested = self.state.lock().switches.requested.clone();
                requested.map_or(Reply::Refused, |settings| Reply::Profile(settings.into()))
            }
            Request::DeviceFinished { part, device } => {
                self.update_progress(|profiles| profiles.device_finished((part, device)));
                Reply::Done
            }
            Request::GaveUp => Reply::Refused,
        };
        connection.send(&reply, None)
    }

    fn record(
        &self,
        mut connection: Connection,
        process: Process,
        is_rank: bool,
    ) -> io::Result<()> {
        let (arena, memory) = Mapping::create()?;
        let source = Arc::new(Source::new(process.pid, arena));
        let Some(part) = self.admit(&source) else {
            return self.greet(&mut connection, &Reply::Refused, None);
        };
        let welcome = Reply::Welcome { part, settings: self.settings.clone() };
        let sent = self.greet(&mut connection, &welcome, Some(memory.as_fd()));
        drop((connection, memory));

        let mut recorder =
            Recorder::new(self.run.new_part(part), LogWriter::new(Spool::of(self.run.path())));
        recorder.part.entry(&Entry::Process(process));
        self.check(source.drain(&mut recorder));
        source.exit().filter(|_| is_rank).inspect(|&it| recorder.part.entry(&Entry::Exit(it)));
        self.check(recorder.finish());
        self.check(self.simulator.lock().part_ended(part));

        self.update_progress(|profiles| profiles.part_ended(part));
        self.state.lock().sources.remove(&part);
        self.settled.notify_all();
        sent
    }

    /// A process that has given up on its hello has no arena in which to say so.
    fn greet(
        &self,
        to: &mut Connection,
        reply: &Reply,
        arena: Option<BorrowedFd>,
    ) -> io::Result<()> {
        to.send(reply, arena).inspect_err(|_| {
            if matches!(to.receive(), Ok(Request::GaveUp)) {
                self.problem(GIVEN_UP_ON.into());
            }
        })
    }

    fn policy(&self) -> Arc<Policy> {
        self.state.lock().policy.clone()
    }

    fn admit(&self, source: &Arc<Source>) -> Option<u32> {
        let mut state = self.state.lock();
        if state.closing {
            return None;
        }
        // A second hello from one pid comes after an exec, which ended the first image.
        state.sources.values().filter(|old| old.pid == source.pid).for_each(|old| old.stop());
        let part = state.part_count;
        state.part_count += 1;
        state.switches.apply(&source.arena);
        state.sources.insert(part, source.clone());
        Some(part)
    }

    fn update_progress(&self, update: impl FnOnce(&mut Profiles)) {
        let mut state = self.state.lock();
        let before = state.profiles.all_finished();
        update(&mut state.profiles);
        let is_own = state.switches.requested.is_none();
        if !before && state.profiles.all_finished() && is_own && !state.closing {
            (self.on_all_finished)();
        }
    }

    fn check(&self, result: Result<(), impl ToString>) {
        if let Err(cause) = result {
            self.problem(cause.to_string());
        }
    }

    fn unserved(&self, cause: impl std::fmt::Display) {
        self.problem(format!("a process could not be served: {cause}"));
    }

    fn problem(&self, problem: String) {
        // A full disk fails every write alike.
        const WORTH_LISTING: usize = 10;
        let problems = &mut self.state.lock().problems;
        if problems.len() < WORTH_LISTING && !problems.contains(&problem) {
            problems.push(problem);
        }
    }
}

fn peer_is_gone(cause: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    matches!(cause.kind(), BrokenPipe | ConnectionReset | UnexpectedEof)
}
