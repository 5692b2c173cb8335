//! Adds up the ranges and marks, from the totals of each site.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use store::{Label, Part, Work};

use crate::{MarkResult, RangeResult};

#[derive(Clone, Copy, Default)]
pub struct SiteTotal {
    pub count: u64,
    /// Those of them that have no device time.
    pub untimed: u64,
    pub total_ns: u64,
}

#[derive(Default)]
pub struct Ranges<'a> {
    ranges: BTreeMap<&'a Label, RangeResult>,
    marks: BTreeMap<&'a Label, u64>,
}

impl<'a> Ranges<'a> {
    /// `totals` has one entry for each of the part's sites.
    pub fn add(&mut self, part: &'a Part, totals: impl Iterator<Item = SiteTotal>) {
        let launching = part.sites.iter().filter(|site| matches!(site.work, Work::Kernel { .. }));
        let launching: HashSet<_> = launching.map(|site| site.tid).collect();
        for (site, SiteTotal { count, total_ns, .. }) in part.sites.iter().zip(totals) {
            match site.work {
                Work::Kernel { scope: scope @ 1.., .. } => {
                    // A range inside another of the same name covers its launches only once.
                    for label in part.labels_in(scope).collect::<HashSet<_>>() {
                        let range = self.range(label);
                        range.launches += count;
                        range.kernel_ns = range.kernel_ns.saturating_add(total_ns);
                    }
                }
                Work::Range(label) => {
                    let range = self.range(&part.labels[&label]);
                    range.count += count;
                    range.host_ns = range.host_ns.saturating_add(total_ns);
                    range.attributed &= launching.is_empty() || launching.contains(&site.tid);
                }
                Work::Mark(label) => *self.marks.entry(&part.labels[&label]).or_default() += count,
                Work::Kernel { .. } | Work::Transfer(_) => {}
            }
        }
    }

    fn range(&mut self, label: &'a Label) -> &mut RangeResult {
        self.ranges.entry(label).or_insert_with(|| {
            let label = label.clone();
            RangeResult { label, count: 0, host_ns: 0, launches: 0, kernel_ns: 0, attributed: true }
        })
    }

    pub fn finish(self) -> (Vec<RangeResult>, Vec<MarkResult>) {
        let mut ranges: Vec<_> = self.ranges.into_values().collect();
        ranges.sort_by_key(|range| Reverse((range.kernel_ns, range.host_ns)));
        let marks = self.marks.into_iter();
        (ranges, marks.map(|(label, count)| MarkResult { label: label.clone(), count }).collect())
    }
}
