//! The counts of one sub-block over all passes, or of several added up.

use protocol::ascend::{Block, CoreKind};

use super::chips::{Arithmetic, Chip};
use super::signal::{Signal, Sum};

#[derive(Clone)]
pub struct Row {
    /// Absent where the chip counts whole tasks.
    pub block: Option<Block>,
    pub kind: CoreKind,
    pub cycles: u64,
    pub(super) chip: Chip,
    /// Sorted.
    pub(super) counts: Vec<Counted>,
    /// Turns the sum of all blocks' times into the time that they took side by side.
    pub(super) time_scale: f32,
    /// For a mixed kernel, whose cores wait for each other: the microseconds that rates are over.
    pub(super) task_time: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Counted {
    pub event: u16,
    pub pass: u32,
    pub count: u64,
}

impl Row {
    /// `None` where the chip has no such count or it was not collected.
    pub fn count(&self, signal: Signal) -> Option<u64> {
        self.read(&[signal]).map(|[count]| count)
    }

    /// All from one pass if there is one that counted them all, since each pass is another run.
    pub(super) fn read<const N: usize>(&self, signals: &[Signal; N]) -> Option<[u64; N]> {
        let mut sums = [Sum::default(); N];
        for (sum, &signal) in sums.iter_mut().zip(signals) {
            *sum = self.chip.define(signal)?;
        }
        let evaluate = |pass: Option<u32>| {
            let mut totals = [0; N];
            for (total, sum) in totals.iter_mut().zip(&sums) {
                for &(event, weight) in sum.terms() {
                    let in_pass = |it: &Counted| pass.is_none_or(|pass| it.pass == pass);
                    *total +=
                        i128::from(self.counted(event).find(in_pass)?.count) * i128::from(weight);
                }
            }
            Some(totals)
        };
        let mut passes = self.counted(sums[0].terms()[0].0).map(|counted| counted.pass);
        let totals = passes.find_map(|pass| evaluate(Some(pass))).or_else(|| evaluate(None))?;
        let negative_is_zero = self.chip.design.arithmetic == Arithmetic::A5;
        let possible = negative_is_zero || totals.iter().all(|&total| total >= 0);
        possible.then(|| totals.map(|total| total.clamp(0, u64::MAX.into()) as u64))
    }

    fn counted(&self, event: u16) -> impl Iterator<Item = Counted> {
        let first = self.counts.partition_point(|counted| counted.event < event);
        self.counts[first..].iter().copied().take_while(move |counted| counted.event == event)
    }

    pub fn microseconds(&self, cycles: u64) -> f32 {
        cycles as f32 / self.chip.mhz as f32 * self.time_scale
    }

    pub(super) fn bandwidth_time(&self) -> f32 {
        self.task_time.unwrap_or_else(|| self.microseconds(self.cycles))
    }

    pub(super) fn ratio_cycles(&self) -> u64 {
        match self.task_time.filter(|_| self.chip.design.mixed_ratios_span_the_task) {
            Some(time) => (f64::from(time) * f64::from(self.chip.mhz)).round() as u64,
            None => self.cycles,
        }
    }

    /// Has the first row's place, and only the events that all the rows have.
    pub fn total<'a>(rows: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut rows = rows.into_iter();
        let mut total = rows.next()?.clone();
        for row in rows {
            total.cycles = total.cycles.saturating_add(row.cycles);
            total.counts.retain_mut(|sum| {
                let same = row.counted(sum.event).find(|counted| counted.pass == sum.pass);
                same.inspect(|same| sum.count = sum.count.saturating_add(same.count)).is_some()
            });
        }
        Some(total)
    }

    /// The total of each kind of core that is among the rows.
    pub(super) fn totals_by_kind(rows: &[Self]) -> Vec<Self> {
        let total = |kind| Self::total(rows.iter().filter(|row| row.kind == kind));
        [CoreKind::Cube, CoreKind::Vector].into_iter().filter_map(total).collect()
    }

    /// A count over all of some cores, which may be of both kinds.
    pub fn count_all(rows: &[Self], signal: Signal) -> Option<u64> {
        rows.iter().map(|row| row.count(signal)).reduce(|a, b| Some(a?.saturating_add(b?)))?
    }
}
