//! Takes the times and the counters of one pass.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;
use protocol::ascend::{
    CollectedPass, CounterPlan, CounterRecord, Edge, Events, Family, Format, L2_RECORD_BYTES,
    PMU_RECORD_BYTES, TaskLog,
};
use protocol::packet::Measurement;
use protocol::settings::ProfileSettings;

use super::passes::Queued;
use super::stamps::{STAMP_BYTES, Stamps};
use crate::ascend::api::*;
use crate::ascend::channels::{self, Counting, Tap};
use crate::ascend::driver;
use crate::ascend::npu::Npu;
use crate::engine::Declined;
use crate::host::poll;

/// For the records of a task that has ended.
const LONGEST_DELAY: Duration = Duration::from_secs(2);
const AI_CORE_METRICS: u64 = 0x4;
const L2_CACHE: u64 = 0x10;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Time,
    Count { events: &'a Events, between_marks: bool },
    CountL2,
    Stamp,
}

/// A record of the task log, and its ticks.
type Logged = (u64, Vec<u8>);

pub struct Meter {
    npu: &'static Npu,
    family: &'static Family,
    log: Tap,
    /// Without events, it is the L2 channel.
    counting: Option<(Counting, Option<Events>)>,
    _switch: Option<Switch>,
    stamps: Option<Stamps>,
}

/// Has the runtime mark its tasks for some kind of counting, while this lives.
pub struct Switch {
    device: u32,
    /// The runtime's own, and those that it passes on to the AI CPU.
    bits: [u64; 2],
}

pub fn plan_for<'a>(settings: &'a ProfileSettings, npu: &Npu) -> Option<&'a CounterPlan> {
    settings
        .ascend_counters
        .iter()
        .find(|plan| npu.family.is_some_and(|it| it.chip_code == plan.chip_code))
}

pub fn steps(plan: &CounterPlan) -> impl Iterator<Item = Step<'_>> {
    let between_marks = plan.between_marks;
    let counts = plan.passes.iter().map(move |events| Step::Count { events, between_marks });
    counts.chain(plan.l2.then_some(Step::CountL2))
}

impl Meter {
    pub fn new(npu: &'static Npu) -> Result<Self, Declined> {
        let (log, family) = channels::tap_task_log(npu)
            .zip(npu.family)
            .ok_or("the device's task log cannot be read")?;
        Ok(Self { npu, family, log, counting: None, _switch: None, stamps: None })
    }

    /// Where this fails, the pass can still be timed.
    pub fn start(&mut self, step: Step) -> Result<(), String> {
        let family = self.family;
        let (channel, config, events, bits) = match step {
            Step::Time => return Ok(()),
            Step::Stamp => {
                self.stamps = Some(Stamps::start(self.npu.device.index));
                return Ok(());
            }
            Step::Count { events, between_marks } => {
                let bits = if family.format == Format::Hwts { AI_CORE_METRICS } else { 0 };
                (
                    family.pmu_channel,
                    driver::pmu_config(family, events, between_marks),
                    Some(events.clone()),
                    bits,
                )
            }
            Step::CountL2 => (
                family.l2_channel.ok_or("the chip has no L2 channel")?,
                driver::l2_config(family),
                None,
                L2_CACHE,
            ),
        };
        self.counting = Some((channels::count(self.npu, channel, &config)?, events));
        self._switch = (bits != 0).then(|| Switch::on(self.npu.device.index, bits));
        Ok(())
    }

    /// The tasks have ended. Each gets one sample, and what was counted of it.
    pub fn finish(mut self, tasks: &[Queued], into: &mut [Measurement]) -> Result<(), Declined> {
        let current_mhz = driver::current_mhz(self.npu.device.index);
        let logs = self.logs_of(tasks).ok_or("the task log has no time for the replay")?;
        let stamps = self.stamps.take().map(Stamps::finish);
        for ((queued, log), measurement) in tasks.iter().zip(logs).zip(&mut *into) {
            let ticks = u128::from(log[1].0.wrapping_sub(log[0].0));
            let khz = u128::from(self.npu.counter_khz.max(1));
            measurement.samples_ns.push(((ticks * 1_000_000 + khz / 2) / khz) as u64);
            let collected = measurement.ascend.get_or_insert_default();
            collected.task_log.extend(log.iter().flat_map(|(_, record)| record));
            collected.timed.push(queued.task);
            // The launches of a range follow each other, and each has the stamps of its time.
            let own = stamps.iter().flat_map(|it| it.as_chunks::<STAMP_BYTES>().0).filter(|it| {
                tasks.len() == 1
                    || (log[0].0..=log[1].0).contains(&u64::from_ne_bytes(it.as_chunks().0[0]))
            });
            collected.stamps.extend(own.flatten());
            collected.current_mhz = current_mhz;
        }
        let collected = into.iter_mut().map(|it| it.ascend.get_or_insert_default());
        match &self.counting {
            Some((Counting(tap), Some(events))) => {
                for ((records, queued), collected) in
                    self.counters_of(tasks, tap).into_iter().zip(tasks).zip(collected)
                {
                    collected.passes.push(CollectedPass {
                        events: events.clone(),
                        task: queued.task,
                        records,
                    });
                }
            }
            Some((Counting(tap), None)) => {
                let mut bytes = Vec::new();
                poll(LONGEST_DELAY, || {
                    bytes.extend(tap.take_flushed());
                    (bytes.len() >= tasks.len() * L2_RECORD_BYTES).then_some(())
                });
                // They come in the order of the tasks, and how they name them is not known.
                if bytes.len() == tasks.len() * L2_RECORD_BYTES {
                    collected
                        .zip(bytes.chunks(L2_RECORD_BYTES))
                        .for_each(|(it, record)| it.l2 = record.into());
                }
            }
            None => {}
        }
        Ok(())
    }

    /// Each task's start and end.
    fn logs_of(&self, tasks: &[Queued]) -> Option<Vec<[Logged; 2]>> {
        let (mut starts, mut logs) = (HashMap::default(), vec![None; tasks.len()]);
        poll(LONGEST_DELAY, || {
            for record in self.log.take_flushed().chunks_exact(self.family.task_log_bytes) {
                let log =
                    TaskLog::decode(self.family, record).filter(|it| it.is_kernel(self.family));
                let Some(TaskLog { edge, ids, ticks, .. }) = log else { continue };
                if edge == Edge::Start {
                    starts.insert(ids, (ticks, record.to_vec()));
                } else if let Some(index) = tasks.iter().position(|it| ids.names(it.task)) {
                    logs[index] =
                        starts.remove(&ids).map(|start| [start, (ticks, record.to_vec())]);
                }
            }
            logs.iter().all(Option::is_some).then_some(())
        });
        logs.into_iter().collect()
    }

    /// Each task's own records. The report says so if some never came.
    fn counters_of(&self, tasks: &[Queued], tap: &Tap) -> Vec<Vec<u8>> {
        let (mut unread, mut own) = (Vec::new(), vec![(Vec::new(), BTreeSet::new()); tasks.len()]);
        let whole_tasks = self.family.format == Format::Hwts;
        poll(LONGEST_DELAY, || {
            unread.extend(tap.take_flushed());
            for record in unread.as_chunks::<PMU_RECORD_BYTES>().0 {
                let Some(CounterRecord { ids, block, .. }) =
                    CounterRecord::decode(self.family, record)
                else {
                    continue;
                };
                let index = tasks.iter().position(|it| ids.is_none_or(|ids| ids.names(it.task)));
                if let Some((bytes, blocks)) =
                    index.filter(|_| whole_tasks || block.is_some()).map(|at| &mut own[at])
                {
                    bytes.extend(record);
                    blocks.insert(block.map(|it| it.block));
                }
            }
            unread.drain(..unread.len() - unread.len() % PMU_RECORD_BYTES);
            let wanted = |queued: &Queued| if whole_tasks { 1 } else { queued.blocks as usize };
            tasks
                .iter()
                .zip(&own)
                .all(|(queued, (_, blocks))| blocks.len() >= wanted(queued))
                .then_some(())
        });
        own.into_iter().map(|(bytes, _)| bytes).collect()
    }
}

impl Switch {
    pub fn on(device: u32, bits: u64) -> Self {
        Self::with(device, [bits, 0])
    }

    pub fn with(device: u32, bits: [u64; 2]) -> Self {
        let switch = Self { device, bits };
        switch.send(1);
        switch
    }

    /// `kind` is 1 to start and 2 to stop.
    fn send(&self, kind: u32) {
        let mut command = [0; 1356];
        command[..4]
            .copy_from_slice(self.bits.map(|it| [it as u32, (it >> 32) as u32]).as_flattened());
        (command[4], command[5]) = (1, self.device);
        (command[69], command[70]) = (u32::MAX, kind);
        // The high bits are for another module than the runtime.
        let send = if command[1] == 0 { rtProfSetProSwitch } else { profSetProfCommand };
        send(In::of(&command), size_of_val(&command) as u32);
    }
}

impl Drop for Switch {
    fn drop(&mut self) {
        self.send(2);
    }
}
