//! Performs one stream's entries on its device, and records what they did.

use std::sync::atomic::Ordering;

use crate::channel::Readable;
use crate::counters::Run;
use crate::device::{self, Device};
use crate::graphs::Node;
use crate::kernel::{Cores, Kernel};
use crate::records::task_log::{Edge, Entry};
use crate::records::{Subject, ai_cpu};
use crate::settings::SETTINGS;
use crate::sqe::{Contexts, Sqe, Work};
use crate::{clock, firmware, tally};

const COPY_NS_PER_MIB: u64 = 2500;

pub struct Engine {
    pub device: &'static Device,
    pub stream: u32,
    /// Device time, which each task moves on by exactly its duration, however long the host took.
    pub time: u64,
}

/// A task that the log reports.
struct Logged {
    subject: Subject,
    cores: Option<Cores>,
    /// Among the device's marked kernels.
    number: Option<u64>,
}

impl Engine {
    /// Returns the completion's code. Work that concerns other queues is left to the caller.
    pub fn perform(&mut self, sqe: &Sqe, work: &Work) -> u32 {
        match *work {
            Work::Kernel(kernel) => self.logged(self.task(sqe, Some(kernel)), |engine, task| {
                engine.run(&task.subject, kernel);
            }),
            Work::Contexts(contexts) => self.run_contexts(sqe, contexts),
            Work::Copy { to, from, size } => self.logged(self.task(sqe, None), |engine, _| {
                device::copy(to, from, size);
                engine.spend(size.div_ceil(1 << 20) as u64 * COPY_NS_PER_MIB);
            }),
            Work::Prefetch { start, size } => {
                self.device.cache.lock().touch(start.range(size));
            }
            Work::Flush { start, size } => {
                let mut cache = self.device.cache.lock();
                cache.touch(start.range(size));
                cache.evict(&start.range(size));
            }
            Work::ExecuteModel(model) => self.execute(model),
            Work::TellVersion => return firmware::version(),
            Work::TellFeatures(buffer) => firmware::tell_features(buffer),
            _ => {}
        }
        0
    }

    /// A graph's tasks run here, one at a time, under the ids that they were captured with.
    fn execute(&mut self, model: u16) {
        let nodes = self.device.graphs.lock().nodes(model);
        for Node { stream, sqe, .. } in nodes {
            let mut engine = Self { stream, ..*self };
            engine.perform(&sqe, &sqe.work());
            self.time = engine.time;
        }
    }

    fn run_contexts(&mut self, sqe: &Sqe, contexts: Contexts) {
        let first = contexts.kernels().next().map(|(_, kernel)| kernel);
        self.logged(self.task(sqe, first), |engine, task| {
            for (id, kernel) in contexts.kernels() {
                let subject = Subject { context: Some(id), ..task.subject };
                let context = Logged { subject, cores: Some(kernel.cores), ..*task };
                engine.logged(context, |engine, _| engine.run(&subject, kernel));
            }
        });
    }

    fn run(&mut self, subject: &Subject, kernel: Kernel) {
        let (device, footprint) = (self.device, kernel.run());
        kernel.probe(device);
        let read: usize = footprint.read.iter().map(|bytes| bytes.len()).sum();
        let cold: usize = footprint.read.into_iter().map(|it| device.cache.lock().touch(it)).sum();
        for bytes in footprint.written {
            device.cache.lock().touch(bytes);
        }
        let warm_ns = kernel.ns_per_block();
        let actual_ns = warm_ns + if cold == 0 { 0 } else { kernel.cold_ns_per_block() };
        let duration_ns = actual_ns * kernel.blocks * SETTINGS.chip.rated_mhz / SETTINGS.core_mhz;
        let start = self.time;
        self.spend(duration_ns);
        if kernel.cores == Cores::Cpu {
            let [start, end] = [start, self.time].map(|it| clock::counter(device.id, it));
            device.ai_cpu.record(|(), buffer| ai_cpu::write(buffer, start, end));
        } else {
            let run = Run {
                cores: kernel.cores,
                blocks: kernel.blocks,
                warm_ns,
                actual_ns,
                warm_bytes: (read - cold) as u64,
                cold_bytes: cold as u64,
                start,
                end: self.time,
            };
            device.pmu.record(|config, buffer| config.write(buffer, subject, &run));
            device.l2.record(|config, buffer| config.write(buffer, subject, &run));
        }
        if tally::is_kept()
            && let Some(name) = kernel.name()
        {
            let (id, stream, blocks) = (device.id, self.stream, kernel.blocks);
            tally::note(format_args!(
                "kernel\t{name}\t{id}\t{stream}\t{blocks}\t{duration_ns}\t{cold}"
            ));
        }
    }

    fn spend(&mut self, ns: u64) {
        self.time += clock::ticks(ns);
        if !SETTINGS.instant {
            clock::sleep_until(self.time);
        }
    }

    fn task(&self, sqe: &Sqe, kernel: Option<Kernel>) -> Logged {
        let device = self.device;
        let is_numbered = !SETTINGS.dropped.is_empty() && kernel.is_some_and(|it| it.is_marked());
        Logged {
            subject: Subject {
                device: device.id,
                ids: sqe.ids(),
                sqe_kind: sqe.kind(),
                context: None,
            },
            cores: kernel.map(|kernel| kernel.cores),
            number: is_numbered.then(|| device.kernels.fetch_add(1, Ordering::Relaxed)),
        }
    }

    fn logged(&mut self, task: Logged, work: impl FnOnce(&mut Self, &Logged)) {
        self.log(&task, Edge::Start);
        work(self, &task);
        self.log(&task, Edge::End);
    }

    fn log(&self, task: &Logged, edge: Edge) {
        if self.device.task_log.is_started() {
            let record = task.number.map(|kernel| kernel * 2 + edge as u64);
            let dropped = record.is_some_and(|it| SETTINGS.dropped.iter().any(|r| r.contains(&it)));
            let Logged { subject, cores, .. } = *task;
            let entry = Entry { subject, edge, time: self.time, cores, dropped };
            self.device.task_log.record(|config, buffer| config.write(buffer, &entry));
        }
    }
}
