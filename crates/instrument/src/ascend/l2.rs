//! A model of the 910B's L2 cache: 24 ways of 512-byte lines, least recently used, empty at first.
//! Reads and writes allocate alike. It has no notion of time, so cores take turns.

use super::moves::Side;

const LINE_BYTES: u64 = 512;
const WAYS: usize = 24;
/// Half a terabyte, which no real launch's records come to.
const MOST_ACCESSES: u64 = 1 << 30;

pub struct Model {
    /// The most recent line first.
    sets: Vec<[u64; WAYS]>,
    accesses: u64,
}

impl Model {
    pub fn of(soc: &str) -> Self {
        let sets = match soc {
            "Ascend910B4" => 8192,
            "Ascend910B4-1" | "Ascend910_9362" => 14_336,
            _ => 16_384,
        };
        Self { sets: vec![[u64::MAX; WAYS]; sets], accesses: 0 }
    }

    /// Gives the hits and the misses, or `None` from when it is past its limit.
    pub fn access(&mut self, side: Side) -> Option<[u64; 2]> {
        let mut counts = [0; 2];
        for (start, bytes) in side.each_piece().take_while(|it| it.1 > 0) {
            let lines = start / LINE_BYTES..=start.saturating_add(bytes - 1) / LINE_BYTES;
            self.accesses = self.accesses.saturating_add(lines.end() - lines.start() + 1);
            (self.accesses <= MOST_ACCESSES).then_some(())?;
            for line in lines {
                let index = line as usize % self.sets.len();
                let set = &mut self.sets[index];
                let found = set.iter().position(|&it| it == line);
                set.copy_within(..found.unwrap_or(WAYS - 1), 1);
                set[0] = line;
                counts[usize::from(found.is_none())] += 1;
            }
        }
        Some(counts)
    }
}
