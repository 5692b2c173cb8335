//! How counters get from work-items to the host.
//!
//! An atomic for each counter of each work-item would cost more than a short kernel, and keep a
//! compiler from vectorising it. So each work-item stores a counter's low byte in a place of its
//! own, and only what is left, which takes a long loop, is added atomically.
//!
//! After the header come the planes: one for each counter, with a byte for each work-item, group by
//! group. Then come rows, of a word for each counter and then the work-group's size. The first
//! groups each have a row, if a plugin asks for that. The others share a few.

use rspirv::dr::Operand;
use rspirv::spirv::StorageClass::CrossWorkgroup;
use rspirv::spirv::{self, BuiltIn, FunctionControl, Op, Word};

use super::emit::Emitter;
use super::rewrite::Scope;
use super::{LINE_WORDS, header, word};

const SHARED_ROWS: usize = 256;
const MOST_ROW_WORDS: usize = 4 << 20;
/// The least that a device must be able to allocate is 128 MiB.
const MOST_PLANE_BYTES: u64 = 64 << 20;
const LINE_BYTES: usize = 8 * LINE_WORDS;

#[derive(Clone, Copy)]
pub struct Rows {
    pub header_words: usize,
    pub counters: usize,
    /// How many of the counters have one. The others are added whole.
    pub planes: usize,
    pub by_group: bool,
}

/// The planes that there is room for. Launches of about one size get the same, and so one build.
pub fn most_planes(items: u64) -> usize {
    (MOST_PLANE_BYTES / items.clamp(1 << 16, 1 << 32).next_power_of_two()) as usize
}

/// An odd number of lines, so that planes do not compete for one set of a cache.
fn plane_words(items: u64) -> usize {
    (((items as usize / LINE_BYTES) + 1) | 1) * LINE_WORDS
}

impl Rows {
    fn first(self, items: u64) -> usize {
        self.header_words + self.planes * plane_words(items)
    }

    fn width(self) -> usize {
        (self.counters + 1).next_multiple_of(LINE_WORDS)
    }

    /// The buffer's start and its size in bytes, with room for at most so many single groups.
    pub fn buffer(self, items: u64, groups: usize, argument_bytes: &[u64]) -> (Vec<u64>, u64) {
        let own_rows = groups.min(MOST_ROW_WORDS / self.width());
        let words = self.first(items) + (own_rows + SHARED_ROWS) * self.width();
        (header(own_rows as u64, argument_bytes), 8 * words as u64)
    }

    /// Gives each single group's counters to `take`, and returns those of the launch. Each list
    /// ends with the number of work-items.
    pub fn decode(
        self,
        buffer: &[u8],
        items: u64,
        mut take: impl FnMut(u64, &mut Vec<u64>),
    ) -> Vec<u64> {
        let add_planes = |values: &mut [u64], first_item: u64, count: u64| {
            for (counter, value) in values[..self.planes].iter_mut().enumerate() {
                let start = 8 * (self.header_words + counter * plane_words(items));
                let bytes = buffer.get(start + first_item as usize..).unwrap_or_default().iter();
                let sum = bytes.take(count as usize).map(|&it| u64::from(it)).sum();
                *value = value.wrapping_add(sum);
            }
        };
        let (mut totals, mut values, mut passed) = (vec![0u64; self.counters], Vec::new(), 0);
        let rows = buffer.get(8 * self.first(items)..).unwrap_or_default().chunks(8 * self.width());
        for (group, row) in (0..).zip(rows) {
            values.clear();
            values.extend((0..=self.counters).map(|index| word(row, index)));
            totals.iter_mut().zip(&values).for_each(|(total, it)| *total = total.wrapping_add(*it));
            let size = values[self.counters].min(items - passed);
            if group < word(buffer, 0) && size > 0 {
                add_planes(&mut values, passed, size);
                passed += size;
                take(group, &mut values);
            }
        }
        add_planes(&mut totals, 0, items);
        totals.push(items);
        totals
    }

    /// Emits what a work-item does as it returns. `add` is from [`define_add_if_any`].
    pub fn flush(self, out: &mut Emitter, scope: Scope, add: Word) {
        let [group, groups, size, all] = [
            BuiltIn::WorkgroupId,
            BuiltIn::NumWorkgroups,
            BuiltIn::WorkgroupSize,
            BuiltIn::GlobalSize,
        ]
        .map(|it| out.built_in(it));
        let items = out.product(&all);
        let lines = out.compute_with(Op::UDiv, items, LINE_BYTES);
        let lines = out.compute_with(Op::IAdd, lines, 1);
        let lines = out.compute_with(Op::BitwiseOr, lines, 1);
        let after_planes = |out: &mut Emitter, planes: usize, offset| {
            let words = out.compute_with(Op::IMul, lines, planes * LINE_WORDS);
            let words = out.compute(Op::IAdd, words, offset);
            let words = out.compute_with(Op::IAdd, words, self.header_words);
            out.element(CrossWorkgroup, scope.buffer, words)
        };

        let group = out.linear(group, groups);
        let mut row = out.compute_with(Op::BitwiseAnd, group, SHARED_ROWS - 1);
        if self.by_group {
            let own_rows = scope.header(out, 0);
            let (is_own, shared) =
                (out.test(Op::ULessThan, group, own_rows), out.compute(Op::IAdd, own_rows, row));
            row = out.value(Op::Select, out.long, &[is_own, group, shared]);
        }
        let row = out.compute_with(Op::IMul, row, self.width());
        let row = after_planes(out, self.planes, row);
        let in_row = |out: &mut Emitter, index: usize| {
            let index = out.number(index);
            out.element(CrossWorkgroup, row, index)
        };
        if self.by_group {
            // All of a group's work-items store the same.
            let (place, items) = (in_row(out, self.counters), out.product(&size));
            out.statement(Op::Store, &[place, items]);
        }

        let (item, zero) = (item_by_groups(out, size, all), out.number(0));
        for counter in 0..self.counters {
            let mut count = scope.get(out, counter);
            if counter < self.planes {
                let plane = after_planes(out, counter, zero);
                out.store_byte(plane, item, count);
                count = out.compute_with(Op::BitwiseAnd, count, !0xff_u64);
            }
            let place = in_row(out, counter);
            out.value(Op::FunctionCall, out.void, &[add, place, count]);
        }
    }
}

/// A work-item's number, if those of each group follow those of the one before. Groups at a far edge
/// may be smaller than the others.
fn item_by_groups(out: &mut Emitter, size: [Word; 3], all: [Word; 3]) -> Word {
    let [global, offset, local] =
        [BuiltIn::GlobalInvocationId, BuiltIn::GlobalOffset, BuiltIn::LocalInvocationId]
            .map(|it| out.built_in(it));
    let in_group = out.linear(local, size);
    (0..3).fold(in_group, |item, axis| {
        let position = out.compute(Op::ISub, global[axis], offset[axis]);
        let corner = out.compute(Op::ISub, position, local[axis]);
        let before = out.product(&[&all[..axis], &[corner], &size[axis + 1..]].concat());
        out.compute(Op::IAdd, item, before)
    })
}

/// A function of a word and an amount. Only its comparison is worth inlining.
pub fn define_add_if_any(out: &mut Emitter) -> Word {
    let (parameters, add) = ([out.words_type(CrossWorkgroup), out.long], define_add(out));
    out.function(FunctionControl::INLINE, parameters, |out, [word, amount], end| {
        let zero = out.number(0);
        let is_any = out.test(Op::INotEqual, amount, zero);
        out.leave_unless(is_any, end);
        out.value(Op::FunctionCall, out.void, &[add, word, amount]);
    })
}

/// A function of a word and an amount. It needs only the 32-bit atomics that every device has.
fn define_add(out: &mut Emitter) -> Word {
    let parameters = [out.words_type(CrossWorkgroup), out.long];
    out.function(FunctionControl::DONT_INLINE, parameters, |out, [word, amount], end| {
        let halves = out.pointer_type(CrossWorkgroup, out.int);
        let add_to_half = |out: &mut Emitter, index, amount| {
            let (first, index) = (out.value(Op::Bitcast, halves, &[word]), out.number(index));
            let operands = vec![
                Operand::IdRef(out.value(Op::InBoundsPtrAccessChain, halves, &[first, index])),
                Operand::IdScope(out.number_32(spirv::Scope::Device as u32)),
                Operand::IdMemorySemantics(out.number_32(0)),
                Operand::IdRef(out.value(Op::UConvert, out.int, &[amount])),
            ];
            out.emit(Op::AtomicIAdd, out.int, operands)
        };
        let before = add_to_half(out, 0, amount);
        let before = out.value(Op::UConvert, out.long, &[before]);
        let sum = out.compute(Op::IAdd, before, amount);
        let (carry, zero) = (out.compute_with(Op::ShiftRightLogical, sum, 32), out.number(0));
        let carries = out.test(Op::INotEqual, carry, zero);
        out.leave_unless(carries, end);
        add_to_half(out, 1, carry);
    })
}
