//! The exact pass. Each work-item counts in private memory, and flushes once, as it returns.

use std::collections::BTreeSet;

use foldhash::HashMap;
use plugin::{Probes, Record};
use rspirv::dr::{Function, Instruction};
use rspirv::spirv::{Op, Word};

use super::emit::Emitter;
use super::flow::{Edge, Graph, Sums};
use super::module::{callee, id, ids};
use super::rewrite::{Rewriter, Scope};
use super::rows::{Rows, define_add_if_any};
use super::{Kernel, header_words};

const MOST_GROUP_RECORDS: usize = 4 << 20;

pub struct Counting {
    pub module: Vec<u8>,
    rows: Rows,
    /// Its inputs are the counters, and then the work-items.
    sums: Sums,
    sites: Vec<Counted>,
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
    /// `probes` has an entry for each site, and `planes` is from [`super::most_planes`].
    pub fn new(kernel: &Kernel, probes: &[Probes], planes: usize) -> Self {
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
        let rows = Rows { header_words, counters, planes: planes.min(counters), by_group };
        let (add, scope) = (define_add_if_any(&mut rewriter.out), rewriter.kernel_scope());
        for block in 0..module.kernel().blocks.len() {
            if last(module.kernel(), block).class.opcode == Op::Return {
                rows.flush(&mut rewriter.out, scope, add);
                rewriter.place_last(module.call_order[0], block);
            }
        }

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
        Self { module: rewriter.finish(), rows, sums, sites }
    }

    /// The buffer's start, and its size in bytes, for a launch of at most so many work-groups.
    pub fn buffer(&self, items: u64, groups: u64, argument_bytes: &[u64]) -> (Vec<u64>, u64) {
        let by_group = self.sites.iter().filter(|it| it.by_group).count();
        let most = MOST_GROUP_RECORDS.checked_div(by_group).unwrap_or(0);
        self.rows.buffer(items, most.min(groups as usize), argument_bytes)
    }

    /// Gives each record with its site, and returns the work-items whose groups have none.
    pub fn decode(&self, buffer: &[u8], items: u64, mut take: impl FnMut(u32, Record)) -> u64 {
        let record = |it: &Counted, probe: Probes, who, values: &[u64]| Record {
            probe: probe.0.into(),
            who,
            count: values[it.executions],
            bytes: values[it.bytes.0].wrapping_mul(it.bytes.1),
            address: 0,
        };
        let (by_group, mut unrecorded) =
            (Vec::from_iter(self.sites.iter().filter(|it| it.by_group)), items);
        let mut totals = self.rows.decode(buffer, items, |group, values| {
            unrecorded = unrecorded.saturating_sub(values[self.rows.counters]);
            self.sums.evaluate(values);
            let ran = by_group.iter().filter(|it| values[it.executions] > 0);
            ran.for_each(|it| take(it.site, record(it, Probes::BY_GROUP, group, values)));
        });
        self.sums.evaluate(&mut totals);
        self.sites.iter().for_each(|it| take(it.site, record(it, Probes::TOTAL, 0, &totals)));
        unrecorded
    }
}

fn last(function: &Function, block: usize) -> &Instruction {
    function.blocks[block].instructions.last().expect("a block ends with its branch")
}

fn graph(function: &Function) -> Graph {
    let labels = function.blocks.iter().enumerate();
    let blocks: HashMap<_, _> = labels.filter_map(|(at, it)| Some((it.label_id()?, at))).collect();
    let successors = |block| {
        let targets = ids(last(function, block)).filter_map(|it| blocks.get(&it).copied());
        Vec::from_iter(BTreeSet::from_iter(targets))
    };
    Graph { successors: (0..function.blocks.len()).map(successors).collect() }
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
