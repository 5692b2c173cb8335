//! Reads the driver's channels: each device's task log for good, and its counters for one pass.
//!
//! A channel has one reader, and a poll covers the whole process. So while the program has any
//! channel open, we have none.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use protocol::ascend::{Family, TASK_LOG_WORDS, TaskLog};
use protocol::record::Record;

use super::api::{OK, Status};
use super::driver::{self, ALREADY_STARTED};
use super::npu::Npu;
use crate::host::exit::AtExit;
use crate::host::fork::PerProcess;
use crate::host::{self, lock, now_ns, poll};

const READ_BYTES: usize = 2 << 20;
const RECORDS_AT_ONCE: usize = 4096;
const CLOCK_SAMPLE_EVERY_NS: u64 = 20_000_000;
const LONGEST_FLUSH: Duration = Duration::from_millis(500);
const RETRY_EVERY: Duration = Duration::from_secs(1);
/// What was launched before a pause has this long to finish.
const PAUSE_GRACE: Duration = Duration::from_secs(1);
const PROGRAM_HAS_THEM: &str = "the program runs a profiler of its own";

pub static AT_EXIT: AtExit = AtExit::any(close_all);

#[derive(Default)]
struct Channels {
    state: Mutex<State>,
    opened: Condvar,
}

#[derive(Default)]
struct State {
    open: Vec<Channel>,
    /// The devices and channels that the program has started.
    programs: Vec<(u32, u32)>,
    /// The devices whose task log was refused, when, and why.
    refusals: Vec<(u32, Instant, String)>,
    has_reader: bool,
    buffer: Vec<u8>,
}

struct Channel {
    npu: &'static Npu,
    id: u32,
    /// Present for a task log.
    family: Option<&'static Family>,
    /// The start of a record whose rest is still to come.
    partial: Vec<u8>,
    taps: Vec<Weak<Mutex<Vec<u8>>>>,
    clock_sampled_ns: u64,
}

/// A copy of what a channel carries from now on.
pub struct Tap {
    place: (u32, u32),
    bytes: Arc<Mutex<Vec<u8>>>,
}

/// A channel that is open while this lives.
pub struct Counting(pub Tap);

fn channels() -> &'static Channels {
    static CHANNELS: PerProcess<Channels> = PerProcess::new();
    CHANNELS.get()
}

fn state() -> MutexGuard<'static, State> {
    lock(&channels().state)
}

/// Call before each submission. Whether its time will be logged.
#[inline(always)]
pub fn listen(npu: &'static Npu) -> bool {
    npu.listening.load(Acquire) || open_task_log(npu)
}

#[cold]
fn open_task_log(npu: &'static Npu) -> bool {
    // The simulator has no channels.
    if npu.session.settings.profile.as_ref().is_some_and(|it| it.simulator.is_some()) {
        return false;
    }
    let opened = state().open_task_log(npu);
    let device = npu.device.index;
    let tell = |why: &String| {
        npu.session.gap(&format!("some work on NPU {device} has no device time, as {why}"))
    };
    opened.inspect_err(tell).is_ok()
}

/// Publishes all that the devices have logged so far.
pub fn flush_all() {
    let State { open, buffer, .. } = &mut *state();
    open.iter_mut().for_each(|channel| channel.flush(buffer));
}

fn close_all() {
    let places: Vec<_> = state().open.iter().map(Channel::place).collect();
    places.into_iter().for_each(close);
}

/// The reader goes on meanwhile, in case the driver waits for it.
fn close(place: (u32, u32)) {
    if state().with(place, Channel::flush).is_some() {
        driver::stop(place.0, place.1);
        for closed in state().open.extract_if(.., |channel| channel.place() == place) {
            closed.family.inspect(|_| closed.npu.listening.store(false, Release));
        }
    }
}

/// Call before the program starts a channel. Whether that stopped any of ours.
pub fn give_way(place: (u32, u32)) -> bool {
    let had_any = {
        let mut state = state();
        state.programs.push(place);
        !state.open.is_empty()
    };
    close_all();
    had_any
}

pub fn program_has_any() -> bool {
    !state().programs.is_empty()
}

/// Call when that start has failed, or after the stop. Whether the program now has none.
pub fn take_back(place: (u32, u32)) -> bool {
    let programs = &mut state().programs;
    let held = programs.iter().position(|&it| it == place).map(|at| programs.remove(at));
    held.is_some() && programs.is_empty()
}

/// `None` unless the task log is being read.
pub fn tap_task_log(npu: &'static Npu) -> Option<Tap> {
    let place = (npu.device.index, npu.family.filter(|_| listen(npu))?.task_log_channel);
    state().with(place, |channel, _| channel.tap())
}

pub fn count(npu: &'static Npu, id: u32, config: &[u32]) -> Result<Counting, String> {
    Ok(Counting(state().start(npu, id, config, None)?.tap()))
}

impl State {
    fn with<T>(
        &mut self,
        place: (u32, u32),
        act: impl FnOnce(&mut Channel, &mut [u8]) -> T,
    ) -> Option<T> {
        Some(act(self.open.iter_mut().find(|it| it.place() == place)?, &mut self.buffer))
    }

    fn open_task_log(&mut self, npu: &'static Npu) -> Result<(), String> {
        let family =
            npu.family.ok_or_else(|| format!("the task log of {:?} is not known", npu.soc))?;
        let (device, id) = (npu.device.index, family.task_log_channel);
        let config = driver::task_log_config(family);
        self.refusals.retain(|refusal| refusal.1.elapsed() < RETRY_EVERY);
        if let Some((.., why)) = self.refusals.iter().find(|refusal| refusal.0 == device) {
            return Err(why.clone());
        } else if !self.programs.is_empty() {
            return Err(PROGRAM_HAS_THEM.into());
        } else if self.with((device, id), |channel, _| channel.sample_clock()).is_some() {
            // A reset of the device may or may not have stopped it.
            driver::start(device, id, &config);
        } else {
            let started = self.start(npu, id, &config, Some(family)).map(Channel::sample_clock);
            started.inspect_err(|why| self.refusals.push((device, Instant::now(), why.clone())))?;
        }
        npu.listening.store(true, Release);
        Ok(())
    }

    fn start(
        &mut self,
        npu: &'static Npu,
        id: u32,
        config: &[u32],
        family: Option<&'static Family>,
    ) -> Result<&mut Channel, String> {
        if !self.programs.is_empty() {
            return Err(PROGRAM_HAS_THEM.into());
        } else if !self.has_reader {
            host::spawn("kernscope-npu", read_for_good).ok_or("no thread could be started")?;
            (self.has_reader, self.buffer) = (true, vec![0; READ_BYTES]);
        }
        match driver::start(npu.device.index, id, config) {
            OK => channels().opened.notify_one(),
            ALREADY_STARTED => {
                return Err(format!("another profiler holds the driver's channel {id}"));
            }
            Status(error) => {
                return Err(format!("the driver refused channel {id}, with error {error}"));
            }
        }
        let (partial, taps) = Default::default();
        self.open.push(Channel { npu, id, family, partial, taps, clock_sampled_ns: 0 });
        Ok(self.open.last_mut().expect("it was just added"))
    }
}

fn read_for_good() {
    let mut last_needed = Instant::now();
    loop {
        if state().open.iter().any(Channel::is_needed) {
            last_needed = Instant::now();
        } else if last_needed.elapsed() >= PAUSE_GRACE {
            close_all();
        }
        drop(channels().opened.wait_while(state(), |state| state.open.is_empty()));
        let timed_out = driver::poll_timed_out();
        let read: usize = {
            let State { open, buffer, .. } = &mut *state();
            open.iter_mut().map(|channel| channel.read(buffer)).sum()
        };
        // The poll failed, or woke for a channel that is not ours.
        if read == 0 && !timed_out {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Channel {
    fn place(&self) -> (u32, u32) {
        (self.npu.device.index, self.id)
    }

    fn is_needed(&self) -> bool {
        self.npu.session.is_recording() || self.taps.iter().any(|tap| tap.strong_count() > 0)
    }

    fn tap(&mut self) -> Tap {
        let bytes = Arc::default();
        self.taps.push(Arc::downgrade(&bytes));
        Tap { place: self.place(), bytes }
    }

    fn flush(&mut self, buffer: &mut [u8]) {
        let mut unread = driver::flush(self.npu.device.index, self.id);
        poll(LONGEST_FLUSH, || {
            let read = self.read(buffer);
            unread = unread.saturating_sub(read);
            (unread == 0 && read < buffer.len()).then_some(())
        });
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        let bytes = driver::read(self.npu.device.index, self.id, buffer);
        let (count, read_ns, joined);
        (count, read_ns) = (bytes.len(), now_ns());
        let mut bytes = match self.partial.is_empty() {
            true => bytes,
            false => {
                joined = [&self.partial, bytes].concat();
                &joined
            }
        };
        if let Some(family) = self.family {
            let partial;
            (bytes, partial) = bytes.split_at(bytes.len() - bytes.len() % family.task_log_bytes);
            self.partial = partial.into();
            self.publish(family, bytes, read_ns);
        }
        self.taps.retain(|tap| tap.upgrade().map(|tap| lock(&tap).extend(bytes)).is_some());
        count
    }

    fn publish(&mut self, family: &Family, bytes: &[u8], read_ns: u64) {
        if !bytes.is_empty() && read_ns >= self.clock_sampled_ns + CLOCK_SAMPLE_EVERY_NS {
            self.sample_clock();
        }
        let of_task =
            |it: &&[u8]| TaskLog::decode(family, it).is_some_and(|it| it.context.is_none());
        let leading_words = |record: &[u8]| -> [u64; TASK_LOG_WORDS] {
            std::array::from_fn(|word| u64::from_ne_bytes(record.as_chunks().0[word]))
        };
        let mut records = Vec::new();
        for batch in bytes.chunks(RECORDS_AT_ONCE * family.task_log_bytes) {
            records.clear();
            records.reserve(batch.len() / family.task_log_bytes);
            records.extend(
                batch.chunks_exact(family.task_log_bytes).filter(of_task).map(leading_words),
            );
            let record = Record::TaskLog { device: self.npu.device.id, read_ns, records: &records };
            self.npu.session.write_late(|writer| writer.push(&record));
        }
    }

    /// The quickest of a few readings is the most exact.
    fn sample_clock(&mut self) {
        let device = self.npu.device;
        let read = |_| Some((now_ns(), driver::value(device.index, driver::COUNTER)?, now_ns()));
        let quickest = (0..3).filter_map(read).min_by_key(|(before, _, after)| after - before);
        if let Some((host_before, ticks, host_after)) = quickest {
            let record = Record::Counter { device: device.id, ticks, host_before, host_after };
            self.npu.session.write_late(|writer| writer.push(&record));
        }
        self.clock_sampled_ns = now_ns();
    }
}

impl Tap {
    /// What has come since the last call.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.bytes))
    }

    /// The same, with what the device still held.
    pub fn take_flushed(&self) -> Vec<u8> {
        state().with(self.place, Channel::flush);
        self.take()
    }
}

impl Drop for Counting {
    fn drop(&mut self) {
        close(self.0.place);
    }
}
