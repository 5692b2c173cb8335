//! Turns one process's records into the entries and rows of its part.

use protocol::ascend::Family;
use protocol::record::{self, Call, Execution, Grid, Record, Runtime, TaskKey, Work};
use store::simulator::LogWriter;
use store::{Entry, NoTime, PartWriter, Row, Span};

use crate::calls::{Caller, Calls};
use crate::clock::DeviceClock;
use crate::join::Join;
use crate::rows::{self, DeviceTime, Submission};
use crate::sites::Sites;
use crate::task_log::TaskLogJoin;

pub struct Recorder {
    pub part: PartWriter,
    logs: LogWriter,
    clocks: Vec<DeviceClock>,
    /// For each device whose times come that way.
    task_logs: Vec<Option<Box<TaskLogJoin>>>,
    streams: Vec<Stream>,
    kernel_count: u32,
    label_count: u32,
    sites: Sites,
    calls: Calls,
}

struct Stream {
    device: usize,
    tasks: Join<Submission, DeviceTime>,
}

impl Recorder {
    pub fn new(part: PartWriter, logs: LogWriter) -> Self {
        let (clocks, task_logs, streams, sites, calls) = Default::default();
        Self {
            part,
            logs,
            clocks,
            task_logs,
            streams,
            kernel_count: 0,
            label_count: 0,
            sites,
            calls,
        }
    }

    /// `None` if the words are damaged, or use an id that was never defined.
    pub fn add_all(&mut self, mut words: &[u64]) -> Option<()> {
        while !words.is_empty() {
            self.add(&mut words)?;
        }
        Some(())
    }

    /// The rare paths decode the record again. Handing it to them would keep it out of registers.
    #[inline(always)]
    fn add(&mut self, words: &mut &[u64]) -> Option<()> {
        let encoded = *words;
        match Record::decode(words)? {
            Record::Submitted { key, tid, host_ns, work } => {
                let known = self.sites.known(tid, key.stream, work);
                let site = known.or_else(|| self.new_site(encoded))?;
                self.launched(key, None, Submission { site, host_ns, bytes: work.bytes() })?;
            }
            Record::Timed { key, start, end } => self.timed(key, Ok((start, end)))?,
            Record::Untimed { key, why } => self.timed(key, Err(stored_reason(why)))?,
            Record::Clock { stream, device_ns, host_before, host_after } => {
                let device = self.streams.get(stream as usize)?.device;
                self.clocks[device].observe(device_ns, host_before, host_after);
            }
            Record::Range { label, tid, start_ns, end_ns } => {
                self.range(label, tid, start_ns, end_ns)?
            }
            Record::Called { .. } | Record::Refused { .. } | Record::Ran { .. } => {
                self.reported(encoded)?
            }
            Record::Node { .. }
            | Record::Blocking { .. }
            | Record::TaskLog { .. }
            | Record::LogLine { .. }
            | Record::Counter { .. } => self.of_ascend(encoded)?,
            _ => self.define(encoded)?,
        }
        Some(())
    }

    pub fn finish(mut self) -> store::Result<()> {
        for caller in self.calls.take_open() {
            if let Call::Launch { kernel, stream, .. } = caller.call {
                let work = Work::Kernel { kernel, profile: 0, scope: 0, grid: Grid::default() };
                self.task_of(caller, stream, work, Err(NoTime::NeverArrived));
            }
        }
        if self.calls.last_graph_is_unreported() {
            let note = "A process ended before the tasks of its last graph launches were reported.";
            self.part.entry(&Entry::Note(note.into()));
        }
        for stream in self.streams {
            for submission in stream.tasks.into_untimed() {
                let pair = Some((submission, Err(NoTime::NeverArrived)));
                rows::write(pair, &mut self.clocks[stream.device], &mut self.part);
            }
        }
        for (log, clock) in self.task_logs.into_iter().zip(&mut self.clocks) {
            rows::write(log.into_iter().flat_map(|log| log.into_untimed()), clock, &mut self.part);
        }
        self.part.finish().and(self.logs.finish())
    }

    #[inline(always)]
    fn launched(
        &mut self,
        key: TaskKey,
        execution: Option<Execution>,
        submission: Submission,
    ) -> Option<()> {
        let stream = self.streams.get_mut(key.stream as usize)?;
        let (clock, part) = (&mut self.clocks[stream.device], &mut self.part);
        match &mut self.task_logs[stream.device] {
            None => rows::write(stream.tasks.launched(key.task, submission), clock, part),
            Some(log) => {
                log.launched(key, execution, submission)?;
                rows::write(log.joined.pop(), clock, part);
            }
        }
        Some(())
    }

    #[inline(never)]
    fn of_ascend(&mut self, mut encoded: &[u64]) -> Option<()> {
        match Record::decode(&mut encoded)? {
            Record::Node { key, execution, tid, host_ns, work } => {
                let site = self.site(tid, key.stream, work)?;
                self.launched(
                    key,
                    Some(execution),
                    Submission { site, host_ns, bytes: work.bytes() },
                )?;
            }
            Record::Blocking { stream, tid, start_ns, end_ns, work } => {
                let site = self.site(tid, stream, work)?;
                let time = Ok(Span { start_ns, duration_ns: end_ns.saturating_sub(start_ns) });
                self.part.row(&Row { site, launch_ns: start_ns, bytes: work.bytes(), time });
            }
            Record::TaskLog { device, read_ns, records } => {
                let log = self.task_logs.get_mut(device as usize)?.as_mut()?;
                let clock = &mut self.clocks[device as usize];
                log.logged(records, read_ns, clock);
                rows::write(log.joined.drain(..), clock, &mut self.part);
            }
            Record::LogLine { profile, log, line } => self.logs.line(profile, log, line),
            Record::Counter { device, ticks, host_before, host_after } => {
                let log = self.task_logs.get_mut(device as usize)?.as_mut()?;
                log.set_clock(&mut self.clocks[device as usize], ticks, host_before, host_after);
            }
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn timed(&mut self, key: TaskKey, time: DeviceTime) -> Option<()> {
        let stream = self.streams.get_mut(key.stream as usize)?;
        let pair = match (&mut self.task_logs[stream.device], time) {
            (Some(log), Err(why)) => log.untimed(key, why),
            _ => stream.tasks.timed(key.task, time),
        };
        rows::write(pair, &mut self.clocks[stream.device], &mut self.part);
        Some(())
    }

    #[inline(never)]
    fn reported(&mut self, mut encoded: &[u64]) -> Option<()> {
        match Record::decode(&mut encoded)? {
            Record::Called { id, tid, host_ns, scope, call } => {
                self.calls.called(id, Caller { tid, host_ns, scope, call });
            }
            Record::Refused { id } => self.calls.refused(id),
            Record::Ran { id, stream, work, start, end } => {
                let device = self.streams.get(stream as usize)?.device;
                let caller = self.calls.caller_of(id, matches!(work, Work::Kernel { .. }));
                let caller = caller.unwrap_or_else(|| {
                    let host_ns = self.clocks[device].host_time(start, 0);
                    Caller { tid: 0, host_ns, scope: 0, call: Call::Other }
                });
                self.task_of(caller, stream, work, Ok((start, end)))?;
            }
            _ => return None,
        }
        Some(())
    }

    fn task_of(
        &mut self,
        caller: Caller,
        stream: u32,
        mut work: Work,
        time: DeviceTime,
    ) -> Option<()> {
        if caller.call == Call::Paused {
            return Some(());
        } else if let Work::Kernel { profile, scope, .. } = &mut work {
            *scope = caller.scope;
            *profile = if let Call::Launch { profile, .. } = caller.call { profile } else { 0 };
        }
        let site = self.site(caller.tid, stream, work)?;
        let submission = Submission { site, host_ns: caller.host_ns, bytes: work.bytes() };
        let clock = &mut self.clocks[self.streams[stream as usize].device];
        rows::write(Some((submission, time)), clock, &mut self.part);
        Some(())
    }

    /// Ids of each kind count up from 0.
    #[inline(never)]
    fn define(&mut self, mut encoded: &[u64]) -> Option<()> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let entry = match Record::decode(&mut encoded)? {
            Record::Device { id, runtime, index, simulated, name }
                if id as usize == self.clocks.len() =>
            {
                self.clocks.push(DeviceClock::default());
                self.task_logs.push(None);
                let runtime = runtime_name(runtime).into();
                Entry::Device(
                    id,
                    store::Device { host: None, runtime, index, name: text(name), simulated },
                )
            }
            Record::Chip { device, chip_code, counter_khz } => {
                let log = TaskLogJoin::new(Family::of_chip_code(chip_code)?, counter_khz);
                *self.task_logs.get_mut(device as usize)? = Some(Box::new(log));
                return Some(());
            }
            Record::Stream { id, device, number } if id as usize == self.streams.len() => {
                if let Some(log) = self.task_logs.get_mut(device as usize)? {
                    log.add_stream(id, number);
                }
                self.streams.push(Stream { device: device as usize, tasks: Join::default() });
                Entry::Stream(id, store::Stream { device, number })
            }
            Record::Kernel { id, binary, matched, name } if id == self.kernel_count => {
                self.kernel_count += 1;
                Entry::Kernel(id, store::Kernel { name: text(name), binary, matched })
            }
            Record::Label { id, text: label } if id == self.label_count => {
                self.label_count += 1;
                let label = text(label);
                let (domain, name) = label.split_once('\0').unwrap_or(("", &label));
                Entry::Label(id, store::Label { domain: domain.into(), name: name.into() })
            }
            Record::Scope { id, outer, label } if outer < id && label < self.label_count => {
                Entry::Scope(id, store::Scope { outer, label })
            }
            Record::Note(note) => Entry::Note(text(note)),
            Record::Gap(why) => Entry::Gap(text(why)),
            _ => return None,
        };
        self.part.entry(&entry);
        Some(())
    }

    #[inline(never)]
    fn new_site(&mut self, mut encoded: &[u64]) -> Option<u32> {
        let Record::Submitted { key, tid, work, .. } = Record::decode(&mut encoded)? else {
            return None;
        };
        self.site(tid, key.stream, work)
    }

    fn site(&mut self, tid: u32, stream: u32, work: Work) -> Option<u32> {
        self.streams.get(stream as usize)?;
        let defined = !matches!(work, Work::Kernel { kernel, .. } if kernel >= self.kernel_count);
        defined.then(|| self.sites.of_work(&mut self.part, tid, stream, work))
    }

    #[inline(never)]
    fn range(&mut self, label: u32, tid: u32, start_ns: u64, end_ns: Option<u64>) -> Option<()> {
        (label < self.label_count).then_some(())?;
        let site = self.sites.of_label(&mut self.part, tid, label, end_ns.is_some());
        let duration_ns = end_ns.map_or(0, |end_ns| end_ns.saturating_sub(start_ns));
        let time = Ok(Span { start_ns, duration_ns });
        self.part.row(&Row { site, launch_ns: start_ns, bytes: 0, time });
        Some(())
    }
}

fn runtime_name(runtime: Runtime) -> &'static str {
    match runtime {
        Runtime::OpenCl => "opencl",
        Runtime::Cuda => "cuda",
        Runtime::Ascend => "ascend",
    }
}

fn stored_reason(why: record::NoTime) -> NoTime {
    match why {
        record::NoTime::Failed => NoTime::Failed,
        record::NoTime::Unavailable => NoTime::Unavailable,
    }
}
