//! Hits and misses of a block's caches.

use analysis::ascend::{Path, Row, Signal};
use serde::Serialize;

use super::{Text, text};

#[derive(Serialize)]
pub struct Hits {
    pub hit: Text,
    pub miss: Text,
    pub total_request: Text,
    pub hit_ratio: Text,
}

impl Hits {
    pub fn l2_reads(block: &[Row]) -> Self {
        Self::of(block, Signal::Requests(Path::L2ReadHit), Signal::L2Reads)
    }

    pub fn l2_writes(block: &[Row]) -> Self {
        Self::of(block, Signal::Requests(Path::L2WriteHit), Signal::L2Writes)
    }

    pub fn l2(block: &[Row]) -> Self {
        Self::of(block, Signal::L2Hits, Signal::L2Requests)
    }

    pub fn instructions(block: &[Row]) -> Self {
        let misses = Row::count_all(block, Signal::IcacheMisses);
        let total = Row::count_all(block, Signal::IcacheRequests);
        Self::new(difference(total, misses), total)
    }

    fn of(block: &[Row], hits: Signal, total: Signal) -> Self {
        Self::new(Row::count_all(block, hits), Row::count_all(block, total))
    }

    fn new(hits: Option<u64>, total: Option<u64>) -> Self {
        let misses = difference(total, hits);
        let counted = hits.zip(total).filter(|&(_, total)| total > 0 && misses.is_some());
        Self {
            hit: text(hits),
            miss: text(misses),
            total_request: text(total),
            hit_ratio: text(counted.map(|(hits, total)| hits as f32 / total as f32 * 100.0)),
        }
    }
}

fn difference(whole: Option<u64>, part: Option<u64>) -> Option<u64> {
    whole?.checked_sub(part?)
}
