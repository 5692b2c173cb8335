//! Counts one device's launches against the selection.

use foldhash::HashMap;
use protocol::pick::Progress;
use protocol::record::Grid;
use protocol::settings::Selection;

use crate::session::Kernel;

#[derive(Default)]
pub struct Selector {
    skipped_before_match: u64,
    skipped_after_match: u64,
    selected: u32,
    finished: u32,
    /// Whether the name of each kernel so far is admitted, by its id.
    matching: HashMap<u32, bool>,
    /// By the pick's index, and whether it is taken.
    picks: HashMap<usize, (Progress, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    SkippedBeforeMatch,
    SkippedAfterMatch,
    NotWanted,
    /// With the index of its pick.
    Selected(Option<usize>),
}

impl Selector {
    pub fn decide(&mut self, selection: &Selection, kernel: &Kernel, grid: Grid) -> Verdict {
        let pick = kernel.pick.filter(|_| !selection.picks.is_empty());
        let name_matches = match pick {
            Some(index) => self.take_pick(selection, index, kernel, grid),
            None if self.is_exhausted(selection) || !selection.picks.is_empty() => false,
            None => *self.matching.entry(kernel.id).or_insert_with(|| kernel.matches(selection)),
        };
        if self.skipped_before_match < selection.skip_before_match {
            self.skipped_before_match += 1;
            Verdict::SkippedBeforeMatch
        } else if self.is_exhausted(selection) || !name_matches {
            Verdict::NotWanted
        } else if self.skipped_after_match < selection.skip_after_match {
            self.skipped_after_match += 1;
            Verdict::SkippedAfterMatch
        } else {
            self.selected += 1;
            Verdict::Selected(pick)
        }
    }

    fn take_pick(
        &mut self,
        selection: &Selection,
        index: usize,
        kernel: &Kernel,
        grid: Grid,
    ) -> bool {
        let (progress, taken) = self.picks.entry(index).or_default();
        selection.picks[index].count(progress, kernel.binary, grid)
            && !std::mem::replace(taken, true)
    }

    pub fn is_exhausted(&self, selection: &Selection) -> bool {
        self.selected >= selection.count
    }

    pub fn refund(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::SkippedBeforeMatch => self.skipped_before_match -= 1,
            Verdict::SkippedAfterMatch => self.skipped_after_match -= 1,
            Verdict::Selected(pick) => {
                self.selected -= 1;
                pick.into_iter().for_each(|index| self.picks.entry(index).or_default().1 = false);
            }
            Verdict::NotWanted => {}
        }
    }

    /// Whether that was the last launch wanted.
    pub fn finish_one(&mut self, selection: &Selection) -> bool {
        self.finished += 1;
        self.finished == selection.count
    }
}
