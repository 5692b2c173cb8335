//! Joins one Ascend device's task log to the launches, in constant time a task.

mod awaited;
mod graphs;
mod lane;
mod strays;
#[cfg(test)]
mod tests;
mod ticks;

use protocol::ascend::{Edge, Family, Format, IdMode, TASK_LOG_WORDS, TaskId, TaskLog};
use protocol::record::{Execution, TaskKey};
use store::NoTime;

use self::awaited::Awaited;
use self::graphs::Graphs;
use self::lane::{Lane, reaches};
use self::strays::Strays;
use self::ticks::Ticks;
use crate::clock::DeviceClock;
use crate::rows::{DeviceTime, Submission};

/// How far a device time may be off on the host's clock.
const CLOCK_SLACK_NS: u64 = 1_000_000;
/// The runtime cuts a copy into tasks of this size, and tells only the last one's id.
const COPY_PIECE_BYTES: u64 = 64 << 20;
/// Once one way of decoding ids has fitted this much more often, the other is not tried.
const CLEAR_LEAD: i32 = 8;
const MOST_DRIFT_ONE_IN: u64 = 5000;
const LAST_TASK_ID: u32 = 65_534;

pub struct Pending {
    submission: Submission,
    stream: u32,
    start: Option<u64>,
}

impl Pending {
    fn host_ns(&self) -> u64 {
        self.submission.host_ns
    }
}

#[derive(Default)]
struct Stream {
    number: u32,
    last_sampled: Option<u32>,
    /// Tasks end in order, so an earlier one that is still pending lost its record.
    last_ended: Option<u32>,
}

pub struct TaskLogJoin {
    family: &'static Family,
    ticks: Ticks,
    clock_error_ns: u64,
    /// By their ids in the process, as far as they are on this device.
    streams: Vec<Stream>,
    /// By stream number.
    lanes: Vec<Lane>,
    /// Under a serial, the stream in a key is 0.
    pending: Awaited,
    graphs: Graphs,
    strays: Strays,
    /// For [`IdMode::Expanded`], less those against it.
    votes: i32,
    lost: Vec<Pending>,
    /// For the caller to take.
    pub joined: Vec<(Submission, DeviceTime)>,
}

impl TaskLogJoin {
    pub fn new(family: &'static Family, counter_khz: u32) -> Self {
        let (clock_error_ns, streams, lanes, pending, graphs, strays, votes, lost, joined) =
            Default::default();
        let ticks = Ticks::new(counter_khz);
        Self {
            family,
            ticks,
            clock_error_ns,
            streams,
            lanes,
            pending,
            graphs,
            strays,
            votes,
            lost,
            joined,
        }
    }

    pub fn add_stream(&mut self, id: u32, number: u32) {
        self.streams.resize_with(id as usize + 1, Stream::default);
        self.streams[id as usize].number = number;
    }

    /// The counter read `ticks` between the two host times.
    pub fn set_clock(&mut self, clock: &mut DeviceClock, ticks: u64, before: u64, after: u64) {
        clock.observe(self.ticks.time_ns(ticks), before, after);
        self.clock_error_ns = after.saturating_sub(before);
    }

    /// `None` for a stream that was never added.
    #[inline(always)]
    pub fn launched(
        &mut self,
        key: TaskKey,
        execution: Option<Execution>,
        submission: Submission,
    ) -> Option<()> {
        let has_serials = self.has_serials();
        let stream = self.streams.get_mut(key.stream as usize)?;
        let is_due = |last: u32| reaches(key.task, last.wrapping_add(Lane::SPACING));
        if !has_serials && stream.last_sampled.is_none_or(is_due) {
            stream.last_sampled = Some(key.task);
            let number = usize::from(stream.number as u16);
            self.lanes.resize_with(self.lanes.len().max(number + 1), Lane::default);
            self.lanes[number].sample(key, submission.host_ns);
        }
        let stray = self.strays.take(self.logged_id(key), submission.host_ns).unwrap_or_default();
        let pending = Pending { submission, stream: key.stream, start: stray.start };
        let slot = self.slot(key);
        match (stray.end, execution) {
            (Some(end), _) => self.end(key.task, pending, end, stray.sqe_type),
            (None, Some(execution)) => self.graphs.add(slot, execution, pending),
            (None, None) => self.pending.add(slot, pending, &mut self.lost),
        }
        Some(())
    }

    pub fn untimed(&mut self, key: TaskKey, why: NoTime) -> Option<(Submission, DeviceTime)> {
        self.pending.take(self.slot(key)).map(|pending| (pending.submission, Err(why)))
    }

    pub fn logged(&mut self, records: &[[u64; TASK_LOG_WORDS]], read_ns: u64, clock: &DeviceClock) {
        for record in records {
            if let Some(log) = TaskLog::decode(self.family, bytemuck::cast_slice(record)) {
                let at_ns = clock.estimate(self.ticks.time_ns(log.ticks)).unwrap_or(read_ns);
                self.add(&log, at_ns.min(read_ns), read_ns);
            }
        }
        self.pending.sweep(|key| is_passed(&self.streams, key), &mut self.lost);
        self.joined.extend(self.lost.drain(..).map(never_arrived));
    }

    /// The launches whose time never came, oldest first.
    pub fn into_untimed(self) -> impl Iterator<Item = (Submission, DeviceTime)> {
        let mut all = self.lost;
        all.extend(self.pending.into_all().chain(self.graphs.into_waiting()));
        all.sort_by_key(Pending::host_ns);
        all.into_iter().map(never_arrived)
    }

    #[inline(always)]
    fn add(&mut self, log: &TaskLog, at_ns: u64, read_ns: u64) {
        let latest_ns = read_ns.min(at_ns.saturating_add(CLOCK_SLACK_NS));
        let [likely, other] = match self.votes > 0 {
            true => [IdMode::Expanded, IdMode::Normal],
            false => [IdMode::Normal, IdMode::Expanded],
        };
        let mut id = log.ids.decode(likely);
        if self.votes.abs() < CLEAR_LEAD && log.ids.decode(other) != id {
            let rival = log.ids.decode(other);
            let [fits, rival_fits] = [id, rival].map(|id| self.awaits(id, latest_ns));
            if fits != rival_fits {
                self.votes += if fits == (likely == IdMode::Expanded) { 1 } else { -1 };
                id = if fits { id } else { rival };
            } else if !fits {
                self.strays.add(rival, log, read_ns);
            }
        }
        let key = self.expand(id, latest_ns);
        if key.and_then(|key| self.attach(key, log, at_ns, read_ns)).is_none() {
            self.strays.add(id, log, read_ns);
        }
    }

    #[inline(always)]
    fn attach(&mut self, key: TaskKey, log: &TaskLog, at_ns: u64, read_ns: u64) -> Option<()> {
        if self.graphs.awaits(key) {
            return self.attach_to_node(key, log, at_ns, read_ns);
        }
        let pending =
            self.pending.find(key, &mut self.lost).filter(|it| it.host_ns() <= read_ns)?;
        match log.edge {
            Edge::Start => pending.start = Some(log.ticks),
            Edge::End => {
                let pending = self.pending.take(key)?;
                self.streams[pending.stream as usize].last_ended = Some(key.task);
                self.end(key.task, pending, log.ticks, log.sqe_type);
            }
        }
        Some(())
    }

    fn attach_to_node(
        &mut self,
        key: TaskKey,
        log: &TaskLog,
        at_ns: u64,
        read_ns: u64,
    ) -> Option<()> {
        let (is_start, streams) = (log.edge == Edge::Start, &self.streams);
        let drift_ns = (read_ns - at_ns) / MOST_DRIFT_ONE_IN;
        let earliest_ns = at_ns.saturating_sub(self.clock_error_ns + drift_ns);
        let is_passed = |execution| is_passed(streams, execution);
        let pending =
            self.graphs.current(key, (is_start, earliest_ns), is_passed, &mut self.lost)?;
        (pending.host_ns() <= read_ns).then_some(())?;
        if is_start {
            pending.start = Some(log.ticks);
            return Some(());
        }
        let (execution, pending) = self.graphs.finish(key)?;
        if let Some(stream) = self.streams.get_mut(execution.stream as usize) {
            stream.last_ended = Some(execution.task);
        }
        self.end(key.task, pending, log.ticks, log.sqe_type);
        Some(())
    }

    #[inline(always)]
    fn end(&mut self, task: u32, pending: Pending, end: u64, sqe_type: u8) {
        let start = match pending.submission.bytes > COPY_PIECE_BYTES {
            true => self.start_of_first_piece(task, &pending, sqe_type),
            false => pending.start,
        };
        let time = start.ok_or(NoTime::NeverArrived).map(|start| {
            let start_ns = self.ticks.time_ns(start);
            (start_ns, start_ns.wrapping_add_signed(self.ticks.between_ns(start, end)))
        });
        self.joined.push((pending.submission, time));
    }

    #[cold]
    fn start_of_first_piece(&mut self, task: u32, last: &Pending, sqe_type: u8) -> Option<u64> {
        let (mut id, mut start) =
            (self.logged_id(TaskKey { stream: last.stream, task }), last.start);
        for _ in 1..last.submission.bytes.div_ceil(COPY_PIECE_BYTES) {
            id.task = id.task.checked_sub(1).unwrap_or(LAST_TASK_ID);
            match self.strays.take(id, last.host_ns()).filter(|it| it.sqe_type == sqe_type) {
                Some(piece) => start = piece.start,
                None => break,
            }
        }
        start
    }

    fn awaits(&mut self, id: TaskId, latest_ns: u64) -> bool {
        let key = self.expand(id, latest_ns);
        key.is_some_and(|key| {
            self.graphs.awaits(key) || self.pending.find(key, &mut self.lost).is_some()
        })
    }

    #[inline(always)]
    fn expand(&mut self, id: TaskId, latest_ns: u64) -> Option<TaskKey> {
        match self.has_serials() {
            true => Some(TaskKey { stream: 0, task: id.task }),
            false => self.lanes.get_mut(id.stream as usize)?.expand(id.task as u16, latest_ns),
        }
    }

    #[inline(always)]
    fn logged_id(&self, TaskKey { stream, task }: TaskKey) -> TaskId {
        match self.has_serials() {
            true => TaskId { stream: 0, task },
            false => TaskId { stream: self.streams[stream as usize].number, task: task & 0xffff },
        }
    }

    #[inline(always)]
    fn slot(&self, key: TaskKey) -> TaskKey {
        if self.has_serials() { TaskKey { stream: 0, ..key } } else { key }
    }

    #[inline(always)]
    fn has_serials(&self) -> bool {
        self.family.format == Format::StarsSerial
    }
}

/// Whether a later task of that stream has been logged.
fn is_passed(streams: &[Stream], key: TaskKey) -> bool {
    let last = streams.get(key.stream as usize).and_then(|stream| stream.last_ended);
    last.is_some_and(|last| !reaches(key.task, last))
}

fn never_arrived(pending: Pending) -> (Submission, DeviceTime) {
    (pending.submission, Err(NoTime::NeverArrived))
}
