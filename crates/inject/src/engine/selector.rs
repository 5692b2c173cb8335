//! Counts one device's launches against the selection.

use protocol::settings::Selection;

#[derive(Default)]
pub struct Selector {
    skipped_before_match: u64,
    skipped_after_match: u64,
    selected: u32,
    finished: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    SkippedBeforeMatch,
    SkippedAfterMatch,
    NotWanted,
    Selected,
}

impl Selector {
    pub fn decide(&mut self, selection: &Selection, name_matches: bool) -> Verdict {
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
            Verdict::Selected
        }
    }

    pub fn is_exhausted(&self, selection: &Selection) -> bool {
        self.selected >= selection.count
    }

    pub fn refund(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::SkippedBeforeMatch => self.skipped_before_match -= 1,
            Verdict::SkippedAfterMatch => self.skipped_after_match -= 1,
            Verdict::Selected => self.selected -= 1,
            Verdict::NotWanted => {}
        }
    }

    /// Whether that was the last launch wanted.
    pub fn finish_one(&mut self, selection: &Selection) -> bool {
        self.finished += 1;
        self.finished == selection.count
    }
}
