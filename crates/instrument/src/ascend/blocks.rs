//! Block counts: the compiler's map of basic blocks, and its analysis of their counters.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

/// The buffer has a part for each of three cores of so many blocks.
pub const MOST_BLOCKS: u32 = 100;
const MOST_PART_BYTES: u64 = 50 << 20;
/// Far above any real block.
const LONGEST_BLOCK: u64 = 1 << 20;

#[derive(Debug, PartialEq)]
pub struct Block {
    pub function: String,
    /// The offset of its last instruction in the binary.
    pub last: u64,
    pub executions: u64,
}

pub fn buffer_bytes(map: &str) -> Result<u64> {
    let part = (4 * map.matches("BBB id").count() as u64).next_multiple_of(256);
    ensure!(
        (1..=MOST_PART_BYTES).contains(&part),
        "the compiler's map lists no blocks, or too many"
    );
    Ok(part * 3 * u64::from(MOST_BLOCKS))
}

/// The hexadecimal number that follows a label.
pub fn number_after(line: &str, label: &str) -> Option<u64> {
    let digits = line.split_once(label)?.1.split(|it: char| !it.is_ascii_hexdigit()).next()?;
    u64::from_str_radix(digits, 16).ok()
}

/// By the offset of their first instruction. Each line of `counts` is a number, a function, an
/// offset in it and a count.
pub fn counted(map: &str, counts: &str) -> BTreeMap<u64, Block> {
    let (mut blocks, mut starts, mut function) = (BTreeMap::new(), BTreeMap::new(), "");
    for line in map.lines() {
        if let Some((_, rest)) = line.split_once("function: ") {
            function = rest.split_whitespace().next().unwrap_or_default();
        }
        starts.extend(number_after(line, "start addr: 0x").map(|start| (function, start)));
        let offset = |label| starts.get(function)?.checked_add(number_after(line, label)?);
        if let Some((first, last)) = offset("Offset: 0x").zip(offset(" end: 0x")) {
            let last = last.clamp(first, first.saturating_add(LONGEST_BLOCK));
            blocks.insert(first, Block { function: function.into(), last, executions: 0 });
        }
    }
    let count = |line: &str| {
        let [_, function, offset, count] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let first = starts.get(function)?.checked_add(u64::from_str_radix(offset, 16).ok()?)?;
        Some((first, count.parse::<u64>().ok()?))
    };
    for (first, count) in counts.lines().filter_map(count) {
        blocks.entry(first).and_modify(|it| it.executions = it.executions.saturating_add(count));
    }
    blocks
}
