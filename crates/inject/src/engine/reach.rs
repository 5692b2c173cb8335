//! Finds the memory that a launch can reach, from its arguments and through pointer tables.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use super::{Allocations, Declined};

/// Memory is searched in blocks of this size, counted from the start of each allocation. Only
/// those near a pointer are, since a framework's allocation is a pool of many tensors.
pub const BLOCK_BYTES: u64 = 256 << 10;
/// Past this, all memory counts as reached.
const MOST_BLOCKS_SEARCHED: usize = 256;

/// One device's memory, through one stream of ours.
pub trait DeviceMemory {
    /// How much we may allocate.
    fn room(&self) -> u64;
    fn allocate(&self, bytes: u64) -> Option<u64>;
    fn free(&self, address: u64);
    /// Queues a copy.
    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<(), Declined>;
    /// These two come after what is queued, and are over when they return.
    fn read(&self, to: &mut [u8], from: u64) -> Result<(), Declined>;
    fn write(&self, to: u64, from: &[u8]) -> Result<(), Declined>;
    /// Bounded.
    fn wait(&self) -> Result<(), Declined>;
}

#[derive(Default)]
pub struct Reach {
    /// The starts of the allocations.
    pub allocations: BTreeSet<u64>,
    /// The blocks that were searched. A launch's results are most likely there.
    pub blocks: Vec<Range<u64>>,
}

/// Each word that could be an address. Packed arguments need not align them to 8.
pub fn addresses_in(arguments: &[u8]) -> impl Iterator<Item = u64> {
    arguments.array_windows().step_by(4).map(|&word| u64::from_ne_bytes(word))
}

impl Reach {
    /// Fails if the launch can reach shared memory.
    pub fn find(
        device: &impl DeviceMemory,
        allocations: &Allocations,
        roots: &[u64],
    ) -> Result<Self, Declined> {
        let mut search = Search::new(allocations);
        roots.iter().try_for_each(|&root| search.follow(root).map(drop))?;
        let mut buffer = vec![0; BLOCK_BYTES as usize];
        while let Some(block) = search.waiting.pop_front() {
            if search.reach.blocks.len() == MOST_BLOCKS_SEARCHED {
                search.reach.allocations.extend(allocations.iter().map(|it| it.start));
                break;
            }
            let bytes = &mut buffer[..(block.end - block.start) as usize];
            device.read(bytes, block.start)?;
            let mut is_table = false;
            for &word in bytes.as_chunks().0 {
                is_table |= search.follow(u64::from_ne_bytes(word))?;
            }
            // The rest of a table comes before what its entries point to.
            if is_table && let Some(next) = search.unseen_block(block.start, 1) {
                search.waiting.push_front(next);
            }
            search.reach.blocks.push(block);
        }
        Ok(search.reach)
    }
}

struct Search<'a> {
    allocations: &'a Allocations,
    addresses: Range<u64>,
    reach: Reach,
    seen: BTreeSet<u64>,
    waiting: VecDeque<Range<u64>>,
}

impl<'a> Search<'a> {
    fn new(allocations: &'a Allocations) -> Self {
        let lowest = allocations.iter().next().map_or(0, |it| it.start);
        let addresses = lowest..allocations.iter().next_back().map_or(0, |it| it.end());
        let (reach, seen, waiting) = Default::default();
        Self { allocations, addresses, reach, seen, waiting }
    }

    /// Whether the word is an address.
    #[inline]
    fn follow(&mut self, word: u64) -> Result<bool, Declined> {
        let found = self.addresses.contains(&word).then(|| self.allocations.containing(word));
        let Some(allocation) = found.flatten() else { return Ok(false) };
        if let Some(sharing) = allocation.sharing {
            return Err(sharing.reason());
        }
        self.reach.allocations.insert(allocation.start);
        let blocks = [self.unseen_block(word, 0), self.unseen_block(word, 1)];
        self.waiting.extend(blocks.into_iter().flatten());
        Ok(true)
    }

    /// The block that lies `ahead` of the one around `address`, in the same allocation.
    fn unseen_block(&mut self, address: u64, ahead: u64) -> Option<Range<u64>> {
        let allocation = self.allocations.containing(address)?;
        let index = (address - allocation.start) / BLOCK_BYTES + ahead;
        let start = allocation.start + index * BLOCK_BYTES;
        let block = start..allocation.end().min(start + BLOCK_BYTES);
        (!block.is_empty() && self.seen.insert(start)).then_some(block)
    }
}
