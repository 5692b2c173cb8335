//! Range replay. Each launch gets a kernel object of ours, and each buffer is copied as the first
//! launch that uses it finds it. The passes then run on copies of those copies.

use std::sync::Arc;

use foldhash::HashMap;
use protocol::packet::Measurement;

use super::copies::{self, Copies};
use super::quiet::{self, refused};
use super::svm::SavedSvm;
use super::{OwnKernel, duration_of};
use crate::engine::range::Recording;
use crate::engine::{Declined, Profiler, ReplayTogether};
use crate::opencl::api::{self, Owned};
use crate::opencl::queues::{self, QueueState};
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;
use crate::session;

#[derive(Default)]
pub struct Range {
    /// That of the first launch, on which all are replayed.
    queue: Option<(Arc<QueueState>, Owned<Queue>)>,
    launches: Vec<Recorded>,
    /// For each of the program's memory objects, one with its contents at the start.
    starts: HashMap<Mem, Mem>,
    saved: Vec<Copies>,
    /// These keep the handles in `starts` from being reused.
    retained: Vec<Owned<Mem>>,
}

struct Recorded {
    kernel: OwnKernel,
    dimensions: u32,
    /// The offset, the global and the local size.
    sizes: [Vec<usize>; 3],
}

struct Passes<'a> {
    launches: &'a [Recorded],
    copies: Copies,
    sequence: Sequence,
}

impl Range {
    pub fn add(
        &mut self,
        profiler: Profiler,
        known: &'static session::Kernel,
        command: Command,
        launch: Launch,
    ) -> Result<(), Declined> {
        let queue = queues::known(command.queue).ok_or("its queue is unknown")?;
        match &self.queue {
            None => {
                self.queue =
                    Some((queue.clone(), queues::hold(&queue).ok_or("its queue is unknown")?))
            }
            Some((first, _)) if (first.context, first.device) == (queue.context, queue.device) => {}
            Some(_) => return Err("its range uses more than one device or context".into()),
        }
        let kernel = OwnKernel::like(launch.kernel, known, &queue)?;
        let _closed = quiet::hold_and_drain(profiler.gate(), &queue, command)?;
        let mut unseen: Vec<_> =
            kernel.memory().filter(|it| !self.starts.contains_key(it)).collect();
        unseen.dedup();
        if unseen.iter().any(|&new| self.starts.keys().any(|&old| copies::overlap(new, old))) {
            return Err("launches of its range use overlapping buffers".into());
        }
        let (saved, mut sequence) =
            (Copies::make(&queue, unseen.iter().copied())?, Sequence::new(command.queue));
        if !SavedSvm::save(queue.context, &kernel.state, &saved, &mut sequence)?.is_empty() {
            return Err("its range uses SVM".into());
        }
        saved.refresh(&mut sequence).map_err(refused)?;
        quiet::wait_for(&sequence)?;
        for memory in unseen {
            self.starts.insert(memory, saved.stand_in(memory));
            self.retained
                .extend((api::clRetainMemObject(memory) == OK).then(|| memory.owned()).flatten());
        }
        self.saved.push(saved);
        let sizes = [launch.offset, launch.global, launch.local];
        let sizes = sizes.map(|sizes| sizes.items(launch.dimensions as usize).collect());
        self.launches.push(Recorded { kernel, dimensions: launch.dimensions, sizes });
        Ok(())
    }
}

impl Recording for Range {
    fn replay(&mut self, profiler: Profiler) -> Result<Vec<Measurement>, Declined> {
        let (queue, handle) = self.queue.as_ref().ok_or("its range has no launch")?;
        let all = Command { queue: handle.0, wait_count: 0, waits: In::NULL, event: Out::NULL };
        let _closed = quiet::hold_and_drain(profiler.gate(), queue, all)?;
        let copies = Copies::make(queue, self.starts.values().copied())?;
        for Recorded { kernel, .. } in &self.launches {
            kernel.set_arguments(|memory| copies.stand_in(self.starts[&memory]))?;
        }
        let mut passes =
            Passes { launches: &self.launches, copies, sequence: Sequence::new(handle.0) };
        let mut measured = profiler.measure_together(self.launches.len(), &mut passes)?;
        if profiler.session.settings.probes.instrument {
            let note = "No roofline: on OpenCL it needs kernel or application replay.";
            measured.iter_mut().for_each(|it| it.notes.push(note.into()));
        }
        Ok(measured)
    }
}

impl Passes<'_> {
    fn run(&mut self) -> Result<Vec<u64>, Declined> {
        self.copies.refresh(&mut self.sequence).map_err(refused)?;
        let mut events = Vec::new();
        for Recorded { kernel, dimensions, sizes } in self.launches {
            let [offset, global, local] = sizes.each_ref().map(|sizes| In::of(sizes));
            let launch =
                Launch { kernel: kernel.handle(), dimensions: *dimensions, offset, global, local };
            self.sequence.then(|command| launch.enqueue(command)).map_err(refused)?;
            events.push(self.sequence.hold_last());
        }
        quiet::wait_for(&self.sequence)?;
        events.into_iter().map(duration_of).collect()
    }
}

impl ReplayTogether for Passes<'_> {
    fn warm_up(&mut self) -> Result<(), Declined> {
        self.run().map(drop)
    }

    fn pass(&mut self, into: &mut [Measurement]) -> Result<(), Declined> {
        into.iter_mut().zip(self.run()?).for_each(|(it, sample)| it.samples_ns.push(sample));
        Ok(())
    }
}
