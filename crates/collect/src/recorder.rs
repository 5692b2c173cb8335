//! Turns one process's records into the entries and rows of its part.

use foldhash::HashMap;
use protocol::pattern::NamePatterns;
use protocol::record::{self, Grid, Record, Runtime, TaskKey, Work};
use store::{Entry, NoTime, PartWriter, Row, Site, Span};

use crate::clock::DeviceClock;
use crate::join::Join;

pub struct Recorder {
    pub part: PartWriter,
    names: Option<NamePatterns>,
    clocks: Vec<DeviceClock>,
    streams: Vec<Stream>,
    kernel_count: u32,
    label_count: u32,
    sites: HashMap<SiteKey, u32>,
}

struct Stream {
    device: usize,
    tasks: Join<Submission, DeviceTime>,
}

#[derive(Clone, Copy)]
struct Submission {
    site: u32,
    host_ns: u64,
    bytes: u64,
}

/// Start and end on the device's clock.
type DeviceTime = Result<(u64, u64), NoTime>;

/// Thread, stream and work, without a transfer's size. Packed, since it is hashed for each launch.
type SiteKey = (u64, u64, u64, u64, u64, u64, u64);

impl Recorder {
    pub fn new(part: PartWriter, names: Option<NamePatterns>) -> Self {
        let (clocks, streams, sites) = Default::default();
        Self { part, names, clocks, streams, kernel_count: 0, label_count: 0, sites }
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
                let known = self.sites.get(&site_key(tid, key.stream, work)).copied();
                let site = known.or_else(|| self.new_site(encoded))?;
                let bytes = if let Work::Transfer { bytes, .. } = work { bytes } else { 0 };
                let stream = self.streams.get_mut(key.stream as usize)?;
                let pair = stream.tasks.launched(key.task, Submission { site, host_ns, bytes });
                write_pair(pair, &mut self.clocks[stream.device], &mut self.part);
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
            _ => self.define(encoded)?,
        }
        Some(())
    }

    pub fn finish(mut self) -> store::Result<()> {
        for stream in self.streams {
            for submission in stream.tasks.into_untimed() {
                let pair = Some((submission, Err(NoTime::NeverArrived)));
                write_pair(pair, &mut self.clocks[stream.device], &mut self.part);
            }
        }
        self.part.finish()
    }

    #[inline(always)]
    fn timed(&mut self, key: TaskKey, time: DeviceTime) -> Option<()> {
        let stream = self.streams.get_mut(key.stream as usize)?;
        let pair = stream.tasks.timed(key.task, time);
        write_pair(pair, &mut self.clocks[stream.device], &mut self.part);
        Some(())
    }

    /// Ids of each kind count up from 0.
    #[inline(never)]
    fn define(&mut self, mut encoded: &[u64]) -> Option<()> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let entry = match Record::decode(&mut encoded)? {
            Record::Device { id, runtime, index, name } if id as usize == self.clocks.len() => {
                self.clocks.push(DeviceClock::default());
                let runtime = runtime_name(runtime).into();
                Entry::Device(id, store::Device { runtime, index, name: text(name) })
            }
            Record::Stream { id, device, number } if id as usize == self.streams.len() => {
                self.clocks.get(device as usize)?;
                self.streams.push(Stream { device: device as usize, tasks: Join::default() });
                Entry::Stream(id, store::Stream { device, number })
            }
            Record::Kernel { id, binary, name } if id == self.kernel_count => {
                self.kernel_count += 1;
                let matched = self.names.as_ref().is_none_or(|names| names.matches(name));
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

    fn site(&mut self, tid: u32, stream: u32, sent: Work) -> Option<u32> {
        self.streams.get(stream as usize)?;
        let work = match sent {
            Work::Kernel { kernel, .. } if kernel >= self.kernel_count => return None,
            Work::Kernel { kernel, profile, scope, grid: Grid { global, local } } => {
                let profile = (profile != 0).then_some(profile);
                store::Work::Kernel { kernel, global, local, scope, profile }
            }
            Work::Transfer { kind, .. } => store::Work::Transfer(stored_kind(kind)),
        };
        Some(self.intern(site_key(tid, stream, sent), Site { tid, stream: Some(stream), work }))
    }

    #[inline(never)]
    fn range(&mut self, label: u32, tid: u32, start_ns: u64, end_ns: Option<u64>) -> Option<()> {
        (label < self.label_count).then_some(())?;
        let work =
            if end_ns.is_some() { store::Work::Range(label) } else { store::Work::Mark(label) };
        let key = (tid.into(), label.into(), end_ns.is_some().into(), u64::MAX - 1, 0, 0, 0);
        let site = self.intern(key, Site { tid, stream: None, work });
        let duration_ns = end_ns.map_or(0, |end_ns| end_ns.saturating_sub(start_ns));
        let time = Ok(Span { start_ns, duration_ns });
        self.part.row(&Row { site, launch_ns: start_ns, bytes: 0, time });
        Some(())
    }

    fn intern(&mut self, key: SiteKey, site: Site) -> u32 {
        let next = self.sites.len() as u32;
        *self.sites.entry(key).or_insert_with(|| {
            self.part.entry(&Entry::Site(site));
            next
        })
    }
}

#[inline(always)]
fn site_key(tid: u32, stream: u32, work: Work) -> SiteKey {
    let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    match work {
        Work::Kernel {
            kernel,
            profile,
            scope,
            grid: Grid { global: [x, y, z], local: [i, j, k] },
        } => (pair(tid, stream), pair(kernel, profile), pair(i, j), pair(scope, k), x, y, z),
        Work::Transfer { kind, .. } => (pair(tid, stream), kind as u64, 0, u64::MAX, 0, 0, 0),
    }
}

#[inline(always)]
fn write_pair(
    pair: Option<(Submission, DeviceTime)>,
    clock: &mut DeviceClock,
    part: &mut PartWriter,
) {
    let Some((Submission { site, host_ns, bytes }, time)) = pair else { return };
    let time = time.and_then(|(start, end)| {
        // Drivers mark a time that they did not take with 0.
        let duration_ns =
            end.checked_sub(start).filter(|_| start != 0).ok_or(NoTime::Unavailable)?;
        Ok(Span { start_ns: clock.host_time(start, host_ns), duration_ns })
    });
    part.row(&Row { site, launch_ns: host_ns, bytes, time });
}

fn runtime_name(runtime: Runtime) -> &'static str {
    match runtime {
        Runtime::OpenCl => "opencl",
    }
}

fn stored_reason(why: record::NoTime) -> NoTime {
    match why {
        record::NoTime::Failed => NoTime::Failed,
        record::NoTime::Unavailable => NoTime::Unavailable,
    }
}

fn stored_kind(kind: record::TransferKind) -> store::TransferKind {
    use record::TransferKind as Sent;
    use store::TransferKind as Stored;
    match kind {
        Sent::HostToDevice => Stored::HostToDevice,
        Sent::DeviceToHost => Stored::DeviceToHost,
        Sent::DeviceToDevice => Stored::DeviceToDevice,
        Sent::HostToHost => Stored::HostToHost,
        Sent::Fill => Stored::Fill,
        Sent::Map => Stored::Map,
    }
}
