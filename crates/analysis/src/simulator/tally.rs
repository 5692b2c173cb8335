//! Adds up a core's executions by instruction, by source line and by pipe.

use std::collections::{BTreeMap, BTreeSet};

use store::simulator::{CoreTally, PipeTally};

use super::core::{Core, Execution};
use super::instruction::{Role, flag_parts};
use super::operands::Usage;
use super::pipe::Pipe;
use crate::source_map::{Line, Stack};

/// All that is kept of a core.
pub struct Tallies {
    pub core: CoreTally,
    /// By address.
    pub sites: Vec<SiteTally>,
    /// An instruction counts for each of the user's own lines in its stack.
    pub lines: BTreeMap<Line, LineTally>,
}

/// An instruction of the program or a mark, described by the execution that ended first.
pub struct SiteTally {
    pub address: u64,
    pub name: String,
    pub pipe: Pipe,
    pub detail: String,
    pub stack: Stack,
    pub figures: Figures,
    pub usage: Usage,
    /// Its part of its pipe's cycles, in which no cycle counts twice.
    pub busy_cycles: u64,
    pub wait_cycles: u64,
    /// From fetch to issue, and from issue to start.
    pub fetch_cycles: u64,
    pub issue_cycles: u64,
}

#[derive(Default)]
pub struct LineTally {
    pub figures: Figures,
    pub usage: Usage,
    pub addresses: BTreeSet<u64>,
}

#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub calls: u64,
    /// Summed over the calls.
    pub cycles: u64,
    /// Those in which any call was under way.
    pub running_cycles: u64,
    pub bytes: u64,
    until: u64,
}

impl Figures {
    /// In the order of their starts. Returns the cycles that no earlier one covers.
    fn add(&mut self, span: &Span) -> u64 {
        let fresh = span.end.saturating_sub(span.start.max(self.until));
        self.calls += 1;
        self.cycles = self.cycles.saturating_add(span.end - span.start);
        self.bytes = self.bytes.saturating_add(span.bytes);
        self.running_cycles += fresh;
        self.until = self.until.max(span.end);
        fresh
    }
}

struct Span<'a> {
    start: u64,
    end: u64,
    bytes: u64,
    site: usize,
    /// Absent for a mark.
    execution: Option<&'a Execution>,
}

#[derive(Default)]
struct PipeWork<'a> {
    instructions: u64,
    work: Figures,
    /// Each stretch of work: its end, and all the work up to there.
    stretches: Vec<(u64, u64)>,
    waits: Vec<(&'a Span<'a>, &'a str)>,
}

impl Tallies {
    /// `stack` gives the source lines of an address.
    pub fn of(name: String, core: &Core, stack: &dyn Fn(u64) -> Stack) -> Self {
        let (mut sites, spans) = sites_and_spans(core, stack);
        let mut numbers = BTreeMap::new();
        let number = |line: &Line| {
            let next = numbers.len();
            *numbers.entry(line.clone()).or_insert(next)
        };
        let lines_of: Vec<Vec<_>> = sites
            .iter()
            .scan(number, |number, site| Some(site.stack.own_lines().map(number).collect()))
            .collect();
        let mut lines: Vec<LineTally> = numbers.keys().map(|_| LineTally::default()).collect();
        let (mut whole, mut pipes) = (Figures::default(), Pipe::ALL.map(|_| PipeWork::default()));
        for span in &spans {
            let site = &mut sites[span.site];
            site.figures.add(span);
            lines_of[span.site].iter().for_each(|&line| _ = lines[line].figures.add(span));
            let Some(execution) = span.execution else { continue };
            whole.add(span);
            site.busy_cycles +=
                pipes[core.operation(execution).pipe as usize].add(core, span, execution);
            if let Some(head) = core.head(execution) {
                site.fetch_cycles = site.fetch_cycles.saturating_add(head.issued - head.fetched);
                site.issue_cycles = site.issue_cycles.saturating_add(span.start - head.issued);
            }
        }
        for (site, own) in sites.iter().zip(&lines_of) {
            for &line in own {
                lines[line].usage.include(site.usage);
                lines[line].addresses.insert(site.address);
            }
        }
        let used = Pipe::ALL.into_iter().zip(pipes).filter(|(_, work)| work.instructions > 0);
        let first_tick =
            spans.iter().find(|span| span.execution.is_some()).map_or(0, |span| span.start);
        let core = CoreTally {
            name,
            instructions: whole.calls,
            cache_misses: core.misses.len() as u64,
            first_tick,
            cycles: whole.until - first_tick,
            running_cycles: whole.running_cycles,
            pipes: used.map(|(pipe, work)| work.finish(pipe, &mut sites)).collect(),
        };
        sites.sort_by_key(|site| site.address);
        let lines =
            numbers.into_iter().map(|(line, number)| (line, std::mem::take(&mut lines[number])));
        Self { core, sites, lines: lines.collect() }
    }
}

/// The spans are in the order of their starts.
fn sites_and_spans<'a>(
    core: &'a Core,
    stack: &dyn Fn(u64) -> Stack,
) -> (Vec<SiteTally>, Vec<Span<'a>>) {
    let (mut sites, mut spans) =
        (Vec::new(), Vec::with_capacity(core.executions.len() + core.marks.len()));
    let mut add = |address, name: &str, pipe, detail: &str, usage| {
        let (figures, busy_cycles, wait_cycles, fetch_cycles, issue_cycles) = Default::default();
        let (name, detail, stack) = (name.into(), detail.into(), stack(address));
        sites.push(SiteTally {
            address,
            name,
            pipe,
            detail,
            stack,
            figures,
            usage,
            busy_cycles,
            wait_cycles,
            fetch_cycles,
            issue_cycles,
        });
        sites.len() - 1
    };
    let mut numbers = vec![None; core.addresses.len()];
    for execution @ &Execution { start, end, bytes, site, .. } in &core.executions {
        let (site, operation) = (site as usize, core.operation(execution));
        let site = *numbers[site].get_or_insert_with(|| {
            add(
                core.addresses[site],
                &operation.name,
                operation.pipe,
                core.detail(execution),
                core.usage[site],
            )
        });
        spans.push(Span { start, end, bytes, site, execution: Some(execution) });
    }
    let mut numbers = BTreeMap::new();
    for mark in &core.marks {
        let site = *numbers.entry(mark.start_address).or_insert_with(|| {
            add(mark.start_address, &mark.name(), Pipe::UserMark, &mark.detail, Usage::default())
        });
        spans.push(Span { start: mark.start, end: mark.end, bytes: 0, site, execution: None });
    }
    spans.sort_unstable_by_key(|span| (span.start, span.end, span.site));
    (sites, spans)
}

impl<'a> PipeWork<'a> {
    /// Returns the cycles that this adds to the pipe's work.
    fn add(&mut self, core: &'a Core, span: &'a Span, execution: &Execution) -> u64 {
        self.instructions += 1;
        let awaited = match core.operation(execution).role {
            Role::Work => {
                let fresh = self.work.add(span);
                self.stretches.extend((fresh > 0).then_some((span.end, self.work.running_cycles)));
                return fresh;
            }
            Role::Set | Role::LinkSet => return 0,
            Role::Barrier => "a barrier",
            Role::LinkWait | Role::DeviceWait => "another core",
            Role::Wait => flag_parts(core.detail(execution)).map_or("a flag", |[source, ..]| {
                Pipe::named(source.as_bytes()).map_or(source, |pipe| pipe.name())
            }),
        };
        self.waits.push((span, awaited));
        0
    }

    fn work_before(&self, tick: u64) -> u64 {
        let next = self.stretches.partition_point(|&(end, _)| end <= tick);
        let done = next.checked_sub(1).map_or(0, |last| self.stretches[last].1);
        self.stretches
            .get(next)
            .map_or(done, |&(end, total)| total.saturating_sub(end - tick).max(done))
    }

    /// A wait is in its pipe's queue while earlier work runs, and that time is not waiting.
    fn finish(self, pipe: Pipe, sites: &mut [SiteTally]) -> PipeTally {
        let (mut waits, mut waiting) = (BTreeMap::<&str, u64>::new(), Figures::default());
        for &(span, awaited) in &self.waits {
            let fresh = waiting.add(span);
            let idle = fresh - (self.work_before(span.end) - self.work_before(span.end - fresh));
            sites[span.site].wait_cycles += idle;
            *waits.entry(awaited).or_default() += idle;
        }
        PipeTally {
            name: pipe.name().into(),
            instructions: self.instructions,
            busy_cycles: self.work.running_cycles,
            waits: waits
                .into_iter()
                .filter(|it| it.1 > 0)
                .map(|(name, cycles)| (name.into(), cycles))
                .collect(),
        }
    }
}
