//! Takes the lines of one core's logs.

use std::io::Write;

use foldhash::HashMap;

use super::chips::Model;
use super::core::{Core, Execution, Miss, text};
use super::grammar::{self, FrontEnd, Instruction, Text, append_detail};
use super::instruction::{Operation, Role};
use super::marks::{Marks, uses_mark_register};
use super::metrics::Metrics;
use super::operands::{self, Shape};
use super::overhead::FrontEndLog;
use super::pairing::{self, End, Rules};
use super::pipe::Pipe;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Log {
    Starts,
    Ends,
    /// The instruction cache's, or the issue unit's.
    FrontEnd,
}

pub struct CoreReader<'a> {
    model: &'a Model,
    metrics: Metrics,
    rules: Rules,
    core: Core,
    details: Vec<u8>,
    ends: Vec<End>,
    marks: Marks,
    front_end: FrontEndLog,
    /// By address: the site, and the operation last seen there.
    sites: HashMap<u64, (u32, u32)>,
    operations: HashMap<(Vec<u8>, Pipe), u32>,
}

impl<'a> CoreReader<'a> {
    /// `rotated` says that the logs may lack their beginnings.
    pub fn new(model: &'a Model, metrics: Metrics, rotated: bool) -> Self {
        let (core, details, ends, marks, front_end, sites, operations) = Default::default();
        let rules = Rules { in_pieces: true, rotated };
        Self { model, metrics, rules, core, details, ends, marks, front_end, sites, operations }
    }

    /// Whether the line could be read.
    pub fn line(&mut self, log: Log, line: &[u8]) -> bool {
        if log == Log::FrontEnd {
            return FrontEnd::parse(line).map(|event| self.front_end(event)).is_some();
        }
        let Some(instruction) = Instruction::parse(line) else { return false };
        if !self.metrics.flags && Role::of(instruction.name).is_flag() {
            return true;
        }
        self.rules.in_pieces &= instruction.id.is_none();
        match (log, uses_mark_register(&instruction)) {
            (Log::Ends, true) => self.marks.write(&instruction),
            (Log::Ends, false) => self.end(&instruction),
            (_, false) if !grammar::leaves_queue(line) => self.start(&instruction),
            _ => {}
        }
        true
    }

    pub fn finish(self) -> Core {
        let Self { mut core, mut details, .. } = self;
        core.unpaired =
            pairing::pair(&mut core.executions, self.ends, self.rules, |execution, end| {
                if let Some(threads) = end.threads {
                    let start = details.len();
                    details.extend_from_within(
                        execution.detail_start
                            ..execution.detail_start + usize::from(execution.detail_length),
                    );
                    let _ = write!(details, ", [threadNum:{threads}]");
                    (execution.detail_start, execution.detail_length) =
                        (start, (details.len() - start) as u16);
                }
            });
        core.details = text(details);
        (core.marks, core.broken_marks) = self.marks.finish();
        core.misses.sort_by_key(|miss| (miss.tick, miss.address));
        operands::measure(&mut core, self.model);
        self.front_end.attach(&mut core);
        let addresses = &core.addresses;
        core.executions.sort_unstable_by(|a, b| {
            let ties = |it: &Execution| (addresses[it.site as usize], it.start, it.detail_start);
            a.end.cmp(&b.end).then_with(|| ties(a).cmp(&ties(b)))
        });
        core
    }

    fn start(&mut self, instruction: &Instruction) {
        let (site, operation) = self.place(instruction);
        let detail_start = self.details.len();
        append_detail(instruction.tail, &mut self.details);
        let detail = Text(&self.details[detail_start..]);
        self.core.executions.push(Execution {
            start: instruction.tick,
            key: instruction.id.unwrap_or(instruction.pc),
            site,
            operation,
            detail_start,
            detail_length: detail.0.len() as u16,
            warp: warp(detail),
            ..Default::default()
        });
    }

    fn end(&mut self, instruction: &Instruction) {
        self.marks.pass(instruction);
        let (key, tick) = (instruction.id.unwrap_or(instruction.pc), instruction.tick);
        self.ends.push(End { key, tick, threads: threads(Text(instruction.tail)) });
    }

    fn place(&mut self, &Instruction { pc, pipe, name, .. }: &Instruction) -> (u32, u32) {
        let (core, pipe) = (&mut self.core, Pipe::of_instruction(pipe, name));
        let (site, operation) = self.sites.entry(pc).or_insert_with(|| {
            core.addresses.push(pc);
            (core.addresses.len() as u32 - 1, 0)
        });
        let seen = core.operations.get(*operation as usize);
        if !seen.is_some_and(|seen| seen.pipe == pipe && seen.name.as_bytes() == name) {
            *operation = *self.operations.entry((name.into(), pipe)).or_insert_with(|| {
                let (role, name) = (Role::of(name), text(name.into()));
                core.operations.push(Operation { shape: Shape::of(&name), name, pipe, role });
                core.operations.len() as u32 - 1
            });
        }
        (*site, *operation)
    }

    fn front_end(&mut self, event: FrontEnd) {
        let FrontEndLog { fetches, issues } = &mut self.front_end;
        match event {
            FrontEnd::Miss { tick, address, written, tail } => {
                let mut detail = Vec::new();
                append_detail(tail, &mut detail);
                self.core.misses.push(Miss {
                    tick,
                    address,
                    name: text(written.into()),
                    detail: text(detail),
                });
            }
            _ if !self.metrics.overhead => {}
            FrontEnd::Fetch { tick, address } => fetches.entry(address).or_default().push(tick),
            FrontEnd::Issue { tick, pc } => issues.entry(pc).or_default().push(tick),
            FrontEnd::Other => {}
        }
    }
}

fn warp(detail: Text) -> Option<u8> {
    let mut rest = detail.after("[warpId:")?;
    let warp = rest.decimal()?.try_into().ok()?;
    rest.after("[schId:").map(|_| warp)
}

fn threads(tail: Text) -> Option<u8> {
    let mut rest = tail.after("[prdctMask:")?;
    let predicate = rest.hex()?;
    Some((predicate & rest.after("[execMask:")?.hex()?).count_ones() as u8)
}
