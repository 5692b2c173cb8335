//! The exact pass. Each work-item counts in private memory, and adds to a row of the buffer once,
//! as it returns.
//!
//! The first work-groups each have a row of their own, if a plugin asks for that. The others share
//! a few, which spreads the atomics.

use std::cmp::Reverse;

use foldhash::HashMap;
use plugin::{Probes, Record};
use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::StorageClass::CrossWorkgroup;
use rspirv::spirv::{self, BuiltIn, Op, Word};

use super::emit::Emitter;
use super::flow::{Edge, Graph, Sums};
use super::module::{body, callee, id, ids};
use super::rewrite::{Rewriter, Scope};
use super::{Kernel, LINE_WORDS, header, header_words, word};

const SHARED_ROWS: usize = 256;
/// Bound the rows of single work-groups, and the records made from them.
const MOST_ROW_WORDS: usize = 2 << 20;
const MOST_GROUP_RECORDS: usize = 4 << 20;

pub struct Counting {
    pub module: Vec<u8>,
    /// A row holds so many, and then its work-group's size. `sums` takes those as its inputs.
    counters: usize,
    sums: Sums,
    sites: Vec<Counted>,
    header_words: usize,
}

/// In terms of the values of [`Sums`].
struct Counted {
    site: u32,
    by_group: bool,
    executions: usize,
    /// A value, and its unit.
    bytes: (usize, u64),
}

impl Counting {
    /// `probes` has an entry for each site.
    pub fn new(kernel: &Kernel, probes: &[Probes]) -> Self {
        let module = &kernel.module;
        let graphs: Vec<_> = module.functions().map(|(index, it)| (index, graph(it))).collect();
        let edges = graphs.iter().flat_map(|(function, graph)| {
            graph.counted_edges().into_iter().map(move |edge| (*function, edge))
        });
        let edges: Vec<_> = edges.collect();
        let chosen = || (0..probes.len()).filter(|&site| probes[site] != Probes::NONE);
        // These have two counters each: executions, and what multiplies their bytes.
        let irregular: Vec<_> = chosen().filter(|&it| !kernel.places[it].follows_block()).collect();
        let counters = edges.len() + 2 * irregular.len();

        let mut rewriter = Rewriter::new(module, counters);
        for (counter, &(function, edge)) in edges.iter().enumerate() {
            let taken =
                is_taken(&mut rewriter.out, kernel, &module.module.functions[function], edge);
            let (one, scope) = (rewriter.out.number(1), rewriter.scope(function));
            count(&mut rewriter.out, scope, counter, taken.as_slice(), one);
            rewriter.place_last(function, edge.0);
        }
        for (&site, counter) in irregular.iter().zip((edges.len()..).step_by(2)) {
            let place = &kernel.places[site];
            let access = place.access.expect("only accesses are irregular");
            let (conditions, one) = (rewriter.conditions(place, access), rewriter.out.number(1));
            let (times, scope) =
                (access.times.map(|it| rewriter.widened(it)), rewriter.scope(place.function));
            for (counter, amount) in (counter..).zip([one].into_iter().chain(times)) {
                count(&mut rewriter.out, scope, counter, &conditions, amount);
            }
            rewriter.place_at(place.function, place.block, place.instruction);
        }
        let header_words = header_words(kernel.argument_count());
        let by_group = probes.iter().any(|it| it.has(Probes::BY_GROUP));
        flush_on_return(&mut rewriter, kernel, (header_words, counters), by_group);

        let mut sums = Sums::with_inputs(counters + 1);
        let blocks = block_counts(kernel, &graphs, &edges, &mut sums, counters);
        let counted = |site: usize| {
            let place = &kernel.places[site];
            let executions = match irregular.binary_search(&site) {
                Ok(index) => edges.len() + 2 * index,
                Err(_) => blocks[&place.function][place.block],
            };
            let bytes = place.access.map_or((executions, 0), |access| {
                (executions + usize::from(access.times.is_some()), access.bytes)
            });
            let by_group = probes[site].has(Probes::BY_GROUP);
            Counted { site: site as u32, by_group, executions, bytes }
        };
        let sites = chosen().map(counted).collect();
        Self { module: rewriter.finish(), counters, sums, sites, header_words }
    }

    /// How many work-groups can have a row of their own, out of at most so many.
    pub fn own_rows(&self, groups: u64) -> usize {
        let by_group = self.sites.iter().filter(|it| it.by_group).count();
        let for_records = MOST_GROUP_RECORDS.checked_div(by_group).unwrap_or(0);
        for_records.min(MOST_ROW_WORDS / row_words(self.counters)).min(groups as usize)
    }

    /// The buffer's start, and its size in bytes.
    pub fn buffer(&self, own_rows: usize, argument_bytes: &[u64]) -> (Vec<u64>, u64) {
        let words = self.header_words + (own_rows + SHARED_ROWS) * row_words(self.counters);
        (header(own_rows as u64, argument_bytes), 8 * words as u64)
    }

    /// Gives each record with its site, and returns the work-items that had no row of their own.
    pub fn decode(&self, buffer: &[u8], items: u64, mut take: impl FnMut(u32, Record)) -> u64 {
        let own_rows = word(buffer, 0) as usize;
        let (mut totals, mut values, mut unrecorded) =
            (vec![0u64; self.counters], Vec::new(), items);
        let record = |it: &Counted, probe: Probes, who, values: &[u64]| Record {
            probe: probe.0.into(),
            who,
            count: values[it.executions],
            bytes: values[it.bytes.0].wrapping_mul(it.bytes.1),
            address: 0,
        };
        let rows = buffer.get(8 * self.header_words..).unwrap_or_default();
        for (group, row) in rows.chunks(8 * row_words(self.counters)).enumerate() {
            values.clear();
            values.extend((0..=self.counters).map(|index| word(row, index)));
            totals.iter_mut().zip(&values).for_each(|(total, it)| *total = total.wrapping_add(*it));
            if group < own_rows && values[self.counters] > 0 {
                unrecorded = unrecorded.saturating_sub(values[self.counters]);
                self.sums.evaluate(&mut values);
                let ran = self.sites.iter().filter(|it| it.by_group && values[it.executions] > 0);
                ran.for_each(|it| {
                    take(it.site, record(it, Probes::BY_GROUP, group as u64, &values))
                });
            }
        }
        totals.push(items);
        self.sums.evaluate(&mut totals);
        self.sites.iter().for_each(|it| take(it.site, record(it, Probes::TOTAL, 0, &totals)));
        unrecorded
    }
}

fn row_words(counters: usize) -> usize {
    (counters + 1).next_multiple_of(LINE_WORDS)
}

fn last(function: &Function, block: usize) -> &Instruction {
    function.blocks[block].instructions.last().expect("a block ends with its branch")
}

/// The side of a branch with more work ahead of it is taken for the likely one, since the other is
/// often a guard's way out. A test for equality seldom holds.
fn graph(function: &Function) -> Graph {
    let labels = function.blocks.iter().enumerate();
    let blocks: HashMap<_, _> = labels.filter_map(|(at, it)| Some((it.label_id()?, at))).collect();
    let opcodes: HashMap<_, _> =
        body(function).filter_map(|it| Some((it.result_id?, it.class.opcode))).collect();
    let mut successors = vec![Vec::new(); function.blocks.len()];
    let mut work_ahead = vec![0; successors.len()];
    for block in (0..successors.len()).rev() {
        let branch = last(function, block);
        let mut targets: Vec<_> = ids(branch).filter_map(|it| blocks.get(&it).copied()).collect();
        let rare = match (branch.class.opcode, opcodes.get(&id(branch, 0))) {
            (Op::BranchConditional, Some(Op::IEqual | Op::FOrdEqual)) => targets.first().copied(),
            _ => None,
        };
        targets.sort_by_key(|&it| (Some(it) == rare, Reverse(work_ahead[it]), it));
        targets.dedup();
        let further = targets.iter().map(|&it| work_ahead[it]).max().unwrap_or(0);
        work_ahead[block] = function.blocks[block].instructions.len() + further;
        successors[block] = targets;
    }
    Graph { successors }
}

/// `None` if it always is.
fn is_taken(out: &mut Emitter, kernel: &Kernel, function: &Function, edge: Edge) -> Option<Word> {
    let (branch, target) = (last(function, edge.0), function.blocks[edge.1?].label_id()?);
    let (selector, leads_there) = (id(branch, 0), |operand| id(branch, operand) == target);
    match branch.class.opcode {
        Op::BranchConditional if !leads_there(2) => Some(selector),
        Op::BranchConditional if !leads_there(1) => Some(out.not(selector)),
        // The default is taken unless a case that leads elsewhere holds.
        Op::Switch => {
            let (is_default, of) = (leads_there(1), kernel.module.types.type_id(selector));
            let cases = (2..branch.operands.len()).step_by(2);
            let any = cases.filter(|&case| leads_there(case + 1) != is_default).fold(
                None,
                |any, case| {
                    let value =
                        out.declare(Op::Constant, Some(of), vec![branch.operands[case].clone()]);
                    let holds = out.test(Op::IEqual, selector, value);
                    Some(any.map_or(holds, |any| out.test(Op::LogicalOr, any, holds)))
                },
            )?;
            Some(if is_default { out.not(any) } else { any })
        }
        _ => None,
    }
}

fn count(out: &mut Emitter, scope: Scope, counter: usize, conditions: &[Word], amount: Word) {
    let (before, amount) = (scope.get(out, counter), out.only_if(conditions, amount));
    let after = out.compute(Op::IAdd, before, amount);
    scope.set(out, counter, after);
}

/// By function, the value of each block's count. `items` is that of the kernel's calls.
fn block_counts(
    kernel: &Kernel,
    graphs: &[(usize, Graph)],
    edges: &[(usize, Edge)],
    sums: &mut Sums,
    items: usize,
) -> HashMap<usize, Vec<usize>> {
    let counters: HashMap<_, _> = edges.iter().zip(0..).collect();
    let mut callers = HashMap::from_iter([(kernel.module.kernel().def_id(), vec![items])]);
    let counts = graphs.iter().map(|(index, graph)| {
        let function = &kernel.module.module.functions[*index];
        let calls = sums.add(callers.remove(&function.def_id()).unwrap_or_default(), Vec::new());
        let counts = graph.block_counts(sums, calls, |edge| counters.get(&(*index, edge)).copied());
        for (block, &count) in function.blocks.iter().zip(&counts) {
            for called in block.instructions.iter().filter_map(callee) {
                callers.entry(Some(called)).or_default().push(count);
            }
        }
        (*index, counts)
    });
    counts.collect()
}

fn flush_on_return(
    rewriter: &mut Rewriter,
    kernel: &Kernel,
    (header_words, counters): (usize, usize),
    by_group: bool,
) {
    let (function, scope) = (kernel.module.kernel(), rewriter.kernel_scope());
    let add = add_to_word(&mut rewriter.out);
    for block in
        (0..function.blocks.len()).filter(|&it| last(function, it).class.opcode == Op::Return)
    {
        let out = &mut rewriter.out;
        let (group, groups) =
            (out.built_in(BuiltIn::WorkgroupId), out.built_in(BuiltIn::NumWorkgroups));
        let group = out.linear(group, groups);
        let mut row = out.compute_with(Op::BitwiseAnd, group, SHARED_ROWS - 1);
        if by_group {
            let own_rows = scope.header(out, 0);
            let (is_own, shared) =
                (out.test(Op::ULessThan, group, own_rows), out.compute(Op::IAdd, own_rows, row));
            row = out.value(Op::Select, out.long, &[is_own, group, shared]);
        }
        let start = out.compute_with(Op::IMul, row, row_words(counters));
        let word = |out: &mut Emitter, index| {
            let index = out.compute_with(Op::IAdd, start, header_words + index);
            out.element(CrossWorkgroup, scope.buffer, index)
        };
        if by_group {
            // All of a group's work-items store the same.
            let [x, y, z] = out.built_in(BuiltIn::WorkgroupSize);
            let size = [y, z].into_iter().fold(x, |size, it| out.compute(Op::IMul, size, it));
            let place = word(out, counters);
            out.statement(Op::Store, &[place, size]);
        }
        for counter in 0..counters {
            let (place, amount) = (word(out, counter), scope.get(out, counter));
            out.value(Op::FunctionCall, out.void, &[add, place, amount]);
        }
        rewriter.place_last(kernel.module.call_order[0], block);
    }
}

/// A function of a word and an amount. It needs only the 32-bit atomics that every device has.
fn add_to_word(out: &mut Emitter) -> Word {
    let parameters = [out.words_type(CrossWorkgroup), out.long];
    out.function(parameters, |out, [word, amount], end| {
        let (zero, half_type) = (out.number(0), out.pointer_type(CrossWorkgroup, out.int));
        let add_to_half = |out: &mut Emitter, index, amount| {
            let is_needed = out.test(Op::INotEqual, amount, zero);
            out.leave_unless(is_needed, end);
            let (halves, index) = (out.value(Op::Bitcast, half_type, &[word]), out.number(index));
            let half = out.value(Op::InBoundsPtrAccessChain, half_type, &[halves, index]);
            let operands = vec![
                Operand::IdRef(half),
                Operand::IdScope(out.number_32(spirv::Scope::Device as u32)),
                Operand::IdMemorySemantics(out.number_32(0)),
                Operand::IdRef(out.value(Op::UConvert, out.int, &[amount])),
            ];
            out.emit(Op::AtomicIAdd, out.int, operands)
        };
        let before = add_to_half(out, 0, amount);
        let before = out.value(Op::UConvert, out.long, &[before]);
        let sum = out.compute(Op::IAdd, before, amount);
        let carry = out.compute_with(Op::ShiftRightLogical, sum, 32);
        add_to_half(out, 1, carry);
    })
}
