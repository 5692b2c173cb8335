//! How counters get from work-items to the host.
//!
//! An atomic for each counter of each work-item would cost more than a short kernel. But most
//! work-items count alike. So one early work-item publishes its counts as baselines, and the others
//! add only what they differ by. One that finds no baseline yet adds its whole count, and says so.
//!
//! After the header come the baselines, each plus one, and then rows. A row holds a pair of words
//! for each counter (the sum, and the work-items without a baseline), and then its work-group's
//! size. The first groups each have a row, if a plugin asks for that. The others share a few.

use rspirv::dr::Operand;
use rspirv::spirv::StorageClass::CrossWorkgroup;
use rspirv::spirv::{self, BuiltIn, FunctionControl, Op, Word};

use super::emit::Emitter;
use super::rewrite::Scope;
use super::{LINE_WORDS, header, word};

const SHARED_ROWS: usize = 256;
const MOST_ROW_WORDS: usize = 4 << 20;

#[derive(Clone, Copy)]
pub struct Rows {
    pub header_words: usize,
    pub counters: usize,
    pub by_group: bool,
}

impl Rows {
    fn first(self) -> usize {
        self.header_words + self.counters.next_multiple_of(LINE_WORDS)
    }

    fn width(self) -> usize {
        (2 * self.counters + 1).next_multiple_of(LINE_WORDS)
    }

    /// The buffer's start and its size in bytes, with room for at most so many single groups.
    pub fn buffer(self, groups: usize, argument_bytes: &[u64]) -> (Vec<u64>, u64) {
        let own_rows = groups.min(MOST_ROW_WORDS / self.width());
        let words = self.first() + (own_rows + SHARED_ROWS) * self.width();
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
        let counts = |words: &[u64], items: u64, into: &mut Vec<u64>| {
            into.clear();
            into.extend(words.as_chunks().0.iter().enumerate().map(
                |(counter, &[sum, without])| {
                    let baseline = word(buffer, self.header_words + counter).saturating_sub(1);
                    sum.wrapping_add(baseline.wrapping_mul(items.wrapping_sub(without)))
                },
            ));
            into.push(items);
        };
        let (mut totals, mut words, mut values) =
            (vec![0u64; 2 * self.counters], Vec::new(), Vec::new());
        let rows = buffer.get(8 * self.first()..).unwrap_or_default().chunks(8 * self.width());
        for (group, row) in (0..).zip(rows) {
            words.clear();
            words.extend((0..totals.len()).map(|index| word(row, index)));
            totals.iter_mut().zip(&words).for_each(|(total, it)| *total = total.wrapping_add(*it));
            let size = word(row, totals.len());
            if group < word(buffer, 0) && size > 0 {
                counts(&words, size, &mut values);
                take(group, &mut values);
            }
        }
        counts(&totals, items, &mut values);
        values
    }

    /// Emits what a work-item does as it returns. `settle` is from [`define_settle`].
    pub fn flush(self, out: &mut Emitter, scope: Scope, settle: Word) {
        let [group, groups, local, size] = [
            BuiltIn::WorkgroupId,
            BuiltIn::NumWorkgroups,
            BuiltIn::LocalInvocationId,
            BuiltIn::WorkgroupSize,
        ]
        .map(|it| out.built_in(it));
        let group = out.linear(group, groups);
        let mut row = out.compute_with(Op::BitwiseAnd, group, SHARED_ROWS - 1);
        if self.by_group {
            let own_rows = scope.header(out, 0);
            let (is_own, shared) =
                (out.test(Op::ULessThan, group, own_rows), out.compute(Op::IAdd, own_rows, row));
            row = out.value(Op::Select, out.long, &[is_own, group, shared]);
        }
        let start = out.compute_with(Op::IMul, row, self.width());
        let in_row = |out: &mut Emitter, index| {
            let index = out.compute_with(Op::IAdd, start, self.first() + index);
            out.element(CrossWorkgroup, scope.buffer, index)
        };
        if self.by_group {
            // All of a group's work-items store the same.
            let items = size.into_iter().reduce(|a, b| out.compute(Op::IMul, a, b));
            let place = in_row(out, 2 * self.counters);
            out.statement(Op::Store, &[place, items.expect("there are three")]);
        }
        // The middle of the first group runs early, and is seldom a special case.
        let distance = local.into_iter().zip(size).fold(group, |distance, (id, size)| {
            let middle = out.compute_with(Op::ShiftRightLogical, size, 1);
            let apart = out.compute(Op::BitwiseXor, id, middle);
            out.compute(Op::BitwiseOr, distance, apart)
        });
        for counter in 0..self.counters {
            let index = out.number(self.header_words + counter);
            let baseline = out.element(CrossWorkgroup, scope.buffer, index);
            let (pair, count) = (in_row(out, 2 * counter), scope.get(out, counter));
            out.value(Op::FunctionCall, out.void, &[settle, baseline, pair, count, distance]);
        }
    }
}

/// A function of a baseline's place, a pair's place, a count, and 0 for the work-item that
/// publishes. Only its comparison is worth inlining.
pub fn define_settle(out: &mut Emitter) -> Word {
    let (words, long, add) = (out.words_type(CrossWorkgroup), out.long, define_add(out));
    let parameters = [words, words, long, long, long];
    let differ = out.function(
        FunctionControl::DONT_INLINE,
        parameters,
        |out, [place, pair, count, distance, seen], end| {
            let (zero, one) = (out.number(0), out.number(1));
            let (is_set, baseline) =
                (out.test(Op::INotEqual, seen, zero), out.compute(Op::ISub, seen, one));
            let baseline = out.only_if(&[is_set], baseline);
            let difference = out.compute(Op::ISub, count, baseline);
            out.value(Op::FunctionCall, out.void, &[add, pair, difference]);
            let is_unset = out.not(is_set);
            out.leave_unless(is_unset, end);
            let without = out.element(CrossWorkgroup, pair, one);
            out.value(Op::FunctionCall, out.void, &[add, without, one]);
            let publishes = out.test(Op::IEqual, distance, zero);
            out.leave_unless(publishes, end);
            // It fills half a word, so that no reader can see a part of it.
            let baseline = out.compute_with(Op::BitwiseAnd, count, i32::MAX);
            let stored = out.compute(Op::IAdd, baseline, one);
            out.value(Op::FunctionCall, out.void, &[add, place, stored]);
        },
    );
    out.function(
        FunctionControl::INLINE,
        [words, words, long, long],
        |out, [place, pair, count, distance], end| {
            let (seen, own) = (out.load(place), out.compute_with(Op::IAdd, count, 1));
            let differs = out.test(Op::INotEqual, seen, own);
            out.leave_unless(differs, end);
            out.value(Op::FunctionCall, out.void, &[differ, place, pair, count, distance, seen]);
        },
    )
}

/// A function of a word and an amount. It needs only the 32-bit atomics that every device has.
fn define_add(out: &mut Emitter) -> Word {
    let parameters = [out.words_type(CrossWorkgroup), out.long];
    out.function(FunctionControl::INLINE, parameters, |out, [word, amount], end| {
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
