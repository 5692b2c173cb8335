//! The bounded pass: the first few addresses that each site sees, in a few runs of neighbouring
//! work-items spread over the launch. Each address has its own word, so it needs no atomics.

use plugin::{Probes, Record};
use rspirv::spirv::StorageClass::{CrossWorkgroup, Function};
use rspirv::spirv::{BuiltIn, FunctionControl, Op};

use super::rewrite::Rewriter;
use super::{Kernel, header, header_words, word};

const RUNS: usize = 8;
const RUN_ITEMS: usize = 64;
/// The addresses of one work-item are shared out among the sites, within these bounds for each.
const ITEM_WORDS: usize = 1024;
const DEPTHS: (usize, usize) = (2, 16);

/// The state: where the work-item's words start, how many a site gets, and each site's count.
const START: usize = 0;
const DEPTH: usize = 1;
const COUNTS: usize = 2;

pub struct Sampling {
    pub module: Vec<u8>,
    /// Each with the bytes of one access.
    sites: Vec<(u32, u64)>,
    depth: usize,
    header_words: usize,
}

impl Sampling {
    /// `None` if no site with an address is chosen.
    pub fn new(kernel: &Kernel, probes: &[Probes]) -> Option<Self> {
        let accesses = kernel.places.iter().zip(0..).filter_map(|(place, site)| {
            let access = place.access.filter(|it| it.times.is_none() && !it.once_per_group)?;
            kernel.module.types.class(access.pointer)?;
            probes[site as usize].has(Probes::ADDRESSES).then_some((site, place, access))
        });
        let accesses: Vec<_> = accesses.collect();
        let depth = ITEM_WORDS.checked_div(accesses.len())?.clamp(DEPTHS.0, DEPTHS.1);
        let header_words = header_words(kernel.argument_count());

        let mut rewriter = Rewriter::new(&kernel.module, COUNTS + accesses.len());
        let out = &mut rewriter.out;
        let parameters =
            [out.words_type(Function), out.long, out.words_type(CrossWorkgroup), out.long];
        let note = out.function(
            FunctionControl::INLINE,
            parameters,
            |out, [count, room, words, address], end| {
                let used = out.load(count);
                let fits = out.test(Op::ULessThan, used, room);
                out.leave_unless(fits, end);
                // Inverted, so that 0 means no access.
                let address = out.value(Op::Not, out.long, &[address]);
                let place = out.element(CrossWorkgroup, words, used);
                out.statement(Op::Store, &[place, address]);
                let used = out.compute_with(Op::IAdd, used, 1);
                out.statement(Op::Store, &[count, used]);
            },
        );
        for (index, &(_, place, access)) in accesses.iter().enumerate() {
            let (conditions, address) =
                (rewriter.conditions(place, access), rewriter.address(access));
            let (scope, out) = (rewriter.scope(place.function), &mut rewriter.out);
            let (start, room) = (scope.get(out, START), scope.get(out, DEPTH));
            let (start, room) =
                (out.compute_with(Op::IAdd, start, index * depth), out.only_if(&conditions, room));
            let (count, words) =
                (scope.slot(out, COUNTS + index), out.element(CrossWorkgroup, scope.buffer, start));
            out.value(Op::FunctionCall, out.void, &[note, count, room, words, address]);
            rewriter.place_at(place.function, place.block, place.instruction);
        }
        find_words(&mut rewriter, header_words, accesses.len(), depth);
        let sites = accesses.iter().map(|it| (it.0, it.2.bytes)).collect();
        Some(Self { module: rewriter.finish(), sites, depth, header_words })
    }

    /// The buffer's start, and its size in bytes. Runs start at multiples of a power of two.
    pub fn buffer(&self, items: u64, argument_bytes: &[u64]) -> (Vec<u64>, u64) {
        let spacing = items.div_ceil(RUNS as u64).max(RUN_ITEMS as u64).next_power_of_two();
        let words = self.header_words + RUNS * RUN_ITEMS * self.sites.len() * self.depth;
        (header(spacing.ilog2().into(), argument_bytes), 8 * words as u64)
    }

    pub fn decode(&self, buffer: &[u8], mut take: impl FnMut(u32, Record)) {
        let (shift, probe) = (word(buffer, 0) % 64, Probes::ADDRESSES.0.into());
        let mut words = (self.header_words..).map(|index| word(buffer, index));
        let runs = (0..RUNS as u64).map(|run| run << shift);
        for who in runs.flat_map(|start| start..start + RUN_ITEMS as u64) {
            for &(site, bytes) in &self.sites {
                for (count, stored) in (0..self.depth as u64).zip(&mut words).filter(|it| it.1 != 0)
                {
                    take(site, Record { probe, who, count, bytes, address: !stored });
                }
            }
        }
    }
}

/// Sets `START` and `DEPTH` for a sampled work-item. For the others they stay 0.
fn find_words(rewriter: &mut Rewriter, header_words: usize, sites: usize, depth: usize) {
    let (scope, out) = (rewriter.kernel_scope(), &mut rewriter.out);
    let [ids, offsets, sizes] =
        [BuiltIn::GlobalInvocationId, BuiltIn::GlobalOffset, BuiltIn::GlobalSize]
            .map(|it| out.built_in(it));
    let position = [0, 1, 2].map(|it| out.compute(Op::ISub, ids[it], offsets[it]));
    let (item, shift) = (out.linear(position, sizes), scope.header(out, 0));
    let run = out.compute(Op::ShiftRightLogical, item, shift);
    let first = out.compute(Op::ShiftLeftLogical, run, shift);
    let (within, run_items) = (out.compute(Op::ISub, item, first), out.number(RUN_ITEMS));
    let is_sampled = out.test(Op::ULessThan, within, run_items);
    let earlier = out.compute(Op::IMul, run, run_items);
    let number = out.compute(Op::IAdd, earlier, within);
    let start = out.compute_with(Op::IMul, number, sites * depth);
    let (start, depth) = (out.compute_with(Op::IAdd, start, header_words), out.number(depth));
    for (slot, value) in [(START, start), (DEPTH, depth)] {
        let value = out.only_if(&[is_sampled], value);
        scope.set(out, slot, value);
    }
}
