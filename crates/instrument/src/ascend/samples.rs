//! The 950's PC samples: how many warps were stalled at an instruction, and why.

use std::collections::BTreeMap;

use store::{Findings, Table};

use super::{Fields, address, percentage, text, whole};

const SAMPLE_BYTES: usize = 16;
/// A sample has bits 3 to 26 of an address.
const ADDRESS_MASK: u64 = (1 << 27) - 1;

/// All but the last are stalls.
#[rustfmt::skip]
const STATES: [&str; 9] = [
    "instruction_buffer", "nop", "scoreboard", "register_bank", "resource", "warp_sync",
    "divergence_spill", "other", "active",
];

/// `start` is the address that corresponds to offset 0 of the original binary.
pub fn findings(channels: &[Vec<u8>], start: u64, line: impl Fn(u64) -> String) -> Findings {
    let mut by_offset = BTreeMap::<u64, [u64; STATES.len()]>::new();
    for sample in channels.iter().flat_map(|it| it.chunks_exact(SAMPLE_BYTES)) {
        let offset = (Fields(sample).get::<3>(0) << 3).wrapping_sub(start) & ADDRESS_MASK;
        // The probe's own instructions lie ahead of the kernel's.
        if offset <= ADDRESS_MASK / 2 {
            let counts = by_offset.entry(offset).or_default();
            counts
                .iter_mut()
                .zip(&sample[3..])
                .for_each(|(count, &more)| *count += u64::from(more));
        }
    }
    let all: u64 = by_offset.values().flatten().sum();
    let rows = by_offset.iter().map(|(&offset, counts)| {
        let head = [address(offset), percentage(counts.iter().sum(), all)];
        head.into_iter().chain(counts.map(whole)).chain([text(line(offset))]).collect()
    });
    let columns = ["address", "samples_pct"].iter().chain(&STATES).chain(&["line"]);
    let table = Table {
        name: "pc_samples".into(),
        columns: columns.map(|&it| it.into()).collect(),
        rows: rows.collect(),
    };
    let stalls =
        STATES[..STATES.len() - 1].iter().enumerate().filter(|_| all > 0).map(|(state, name)| {
            let count: u64 = by_offset.values().map(|it| it[state]).sum();
            (format!("stall_{name}_pct"), 100.0 * count as f64 / all as f64)
        });
    Findings { metrics: stalls.collect(), tables: vec![table], ..Findings::default() }
}
