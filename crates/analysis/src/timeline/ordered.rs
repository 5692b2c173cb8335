//! Sorts a part's rows as they are read, holding only those that a later block might precede.

use std::cmp::Reverse;

use store::{Block, Row, Run};

pub fn blocks_by_part(run: &Run) -> Vec<Vec<Block<'_>>> {
    let mut parts: Vec<_> = run.parts.iter().map(|_| Vec::new()).collect();
    run.blocks().into_iter().for_each(|block| parts[block.part_index].push(block));
    parts
}

/// By start, and the longer first. A row without a time goes by its launch, as far as it can.
/// Skips blocks that cannot be read: the summary's notes name them.
#[inline]
pub fn in_order<E>(blocks: &[Block], mut visit: impl FnMut(Row) -> Result<(), E>) -> Result<(), E> {
    let key = |row: &Row| match row.time {
        Ok(span) => (span.start_ns, Reverse(span.duration_ns)),
        Err(_) => (row.launch_ns, Reverse(0)),
    };
    let (mut held, mut sort_at) = (Vec::new(), 0);
    for (index, block) in blocks.iter().enumerate() {
        let _ = block.for_each_row(|row| held.push(row));
        let horizon_ns = blocks.get(index + 1).map(Block::earliest_ns);
        // Waiting for the list to double keeps the work linear when little can be passed on.
        if held.len() >= sort_at || horizon_ns.is_none() {
            held.sort_by_key(key);
            let ready = held.partition_point(|row| horizon_ns.is_none_or(|ns| key(row).0 < ns));
            held.drain(..ready).try_for_each(&mut visit)?;
            sort_at = 2 * held.len();
        }
    }
    Ok(())
}
