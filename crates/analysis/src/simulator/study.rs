//! One launch's logs as a whole: which cores they hold, where the code lies, and what was amiss.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;

use memchr::memmem::Finder;
use store::simulator::{CoreLogs, CoreName, Cost, Logs, Simulation, Unit, for_each_line};
use store::{Error, Result};

use super::chips::Model;
use super::core::Core;
use super::grammar::{Instruction, Text};
use super::reader::{CoreReader, Log};
use super::remarks::{Flaws, Unread};
use super::tally::{SiteTally, Tallies};
use super::throughput::{Throughput, TransferReader};
use super::{Metrics, Pipe};
use crate::source_map::{SourceMap, Stack};

const INSTRUCTIONS_KEPT: usize = 100;

#[derive(Clone, Default)]
pub struct Options {
    /// Without one: the chip that the logs' folder names, or else the usual one.
    pub model: Option<Model>,
    pub metrics: Metrics,
    /// Logical ids; empty for all.
    pub cores: BTreeSet<u32>,
}

pub struct Study<'a> {
    pub model: Model,
    pub metrics: Metrics,
    /// The cores to read, in the order of their names.
    pub subjects: Vec<Subject<'a>>,
    logs: &'a Logs,
    /// With the address at which the code was loaded.
    source: Option<(SourceMap, u64)>,
    notes: Vec<String>,
}

pub struct Subject<'a> {
    pub name: CoreName,
    logs: &'a CoreLogs,
}

impl Subject<'_> {
    pub fn bytes(&self) -> u64 {
        let parts = self.logs.starts.iter().chain(&self.logs.ends);
        parts.filter_map(|part| part.metadata().ok()).map(|it| it.len()).sum()
    }
}

impl<'a> Study<'a> {
    pub fn open(logs: &'a Logs, options: &Options) -> Result<Self> {
        let refuse = |cause| Error::Unsupported { path: logs.folder.clone(), cause };
        let mut notes = Vec::new();
        let model = match (&options.model, &logs.origin) {
            (Some(model), _) => model.clone(),
            (None, Some(origin)) => Model::of(&origin.soc).map_err(refuse)?,
            (None, None) => {
                let model = Model::of(Model::USUAL).map_err(refuse)?;
                notes.push(format!("Nothing names the chip, so times are those of an {} at {} MHz. Give --soc-version.", model.soc, model.mhz));
                model
            }
        };
        let subjects = subjects(logs, &model, &options.cores, &mut notes)?;
        let source =
            source(logs).inspect_err(|cause| notes.push(format!("No source lines: {cause}."))).ok();
        if options.metrics.overhead && subjects.iter().all(|it| it.logs.issues.is_empty()) {
            notes.push("No Overhead: there is no ccu_log.".into());
        }
        if options.metrics.throughput && logs.transfers.is_empty() {
            notes.push("No PMSampling: there is no mte_log.".into());
        }
        Ok(Self { model, metrics: options.metrics, subjects, logs, source, notes })
    }

    pub fn read(&self, &Subject { name, logs }: &Subject) -> Result<(Core, Tallies, Flaws)> {
        let rotated = logs.starts.len() > 1 || logs.ends.len() > 1;
        let (mut reader, mut unread) =
            (CoreReader::new(&self.model, self.metrics, rotated), Unread::default());
        let issues = if self.metrics.overhead { &logs.issues[..] } else { &[] };
        let lists = [
            (Log::Starts, &logs.starts[..]),
            (Log::Ends, &logs.ends),
            (Log::FrontEnd, &logs.cache),
            (Log::FrontEnd, issues),
        ];
        for (log, parts) in lists {
            for part in parts {
                for_each_line(part, |line, number| {
                    if !reader.line(log, line) {
                        unread.add(part, number);
                    }
                    Continue(())
                })?;
            }
        }
        let core = reader.finish();
        let tallies = Tallies::of(name.to_string(), &core, &|address| self.stack(address));
        let flaws = Flaws::of(name, logs, &core, unread);
        Ok((core, tallies, flaws))
    }

    pub fn stack(&self, address: u64) -> Stack {
        let found = self
            .source
            .as_ref()
            .and_then(|(map, base)| Some(map.stack(address.checked_sub(*base)?)));
        found.unwrap_or_default()
    }

    /// Empty without `PMSampling`.
    pub fn throughput(&self) -> Result<Throughput> {
        let mut throughput = Throughput::new();
        for parts in self.logs.transfers.iter().filter(|_| self.metrics.throughput) {
            let mut reader = TransferReader::default();
            scan(parts, |line| {
                reader.line(line);
                Continue(())
            })?;
            reader.add_to(&mut throughput, self.model.mhz);
        }
        Ok(throughput)
    }

    /// `cores` are those that ran anything.
    pub fn conclude(&self, cores: &[Tallies], flaws: Flaws) -> Result<Simulation> {
        let mut notes = flaws.notes();
        if cores.is_empty() {
            let cause = format!("no instruction has both a start and an end. {}", notes.join(" "));
            return Err(Error::Unsupported {
                path: self.logs.folder.clone(),
                cause: cause.trim_end_matches([' ', '.']).into(),
            });
        }
        let sites =
            || cores.iter().flat_map(|core| &core.sites).filter(|site| site.pipe != Pipe::UserMark);
        let lines = costs(sites().filter_map(|site| Some((site.stack.home()?.to_string(), site))));
        let mut instructions = costs(sites().map(|site| {
            (format!("{:#x} {} ({})", site.address, site.name, site.pipe.name()), site)
        }));
        instructions.truncate(INSTRUCTIONS_KEPT);
        if self.source.is_some() && lines.is_empty() {
            notes.push("No source lines: aicore_binary.o has none for these addresses. Check pc_start_addr.txt.".into());
        }
        let origin = self.logs.origin.as_ref();
        Ok(Simulation {
            symbol: origin.map(|origin| origin.symbol.clone()),
            soc: self.model.soc.clone(),
            mhz: self.model.mhz,
            stand_in: origin.is_some_and(|origin| origin.stand_in),
            unread_lines: flaws.unread_lines(),
            notes: [&self.notes[..], &notes].concat(),
            cores: cores.iter().map(|tallies| tallies.core.clone()).collect(),
            lines,
            instructions,
        })
    }
}

fn costs<'a>(sites: impl Iterator<Item = (String, &'a SiteTally)>) -> Vec<Cost> {
    let mut costs = BTreeMap::<_, Cost>::new();
    for (place, site) in sites {
        let cost = costs.entry(place).or_default();
        cost.executions += site.figures.calls;
        cost.busy_cycles = cost.busy_cycles.saturating_add(site.busy_cycles);
        cost.wait_cycles = cost.wait_cycles.saturating_add(site.wait_cycles);
    }
    let mut costs: Vec<_> = costs.into_iter().map(|(place, cost)| Cost { place, ..cost }).collect();
    costs.sort_by_key(|cost| Reverse((cost.busy_cycles, cost.wait_cycles)));
    costs
}

fn subjects<'a>(
    logs: &'a Logs,
    model: &Model,
    wanted: &BTreeSet<u32>,
    notes: &mut Vec<String>,
) -> Result<Vec<Subject<'a>>> {
    let mut named = Vec::new();
    for (&physical, logs) in &logs.cores {
        let logical =
            if model.has_logical_cores() { logical_name(physical, &logs.starts)? } else { None };
        named.push((physical, logical.unwrap_or(physical), logs));
    }
    let ids: BTreeSet<_> = named.iter().map(|(_, logical, _)| logical.number).collect();
    named.retain(|(_, logical, _)| wanted.is_empty() || wanted.contains(&logical.number));
    if named.is_empty() {
        let cause = format!("--core-id names none of its cores, whose ids are {ids:?}");
        return Err(Error::Unsupported { path: logs.folder.clone(), cause });
    }
    let clash =
        named.iter().map(|(_, logical, _)| logical).collect::<BTreeSet<_>>().len() < named.len();
    if clash {
        notes.push("Some cores ran the same block, so all keep the names of their files.".into());
    }
    let subject =
        |(physical, logical, logs)| Subject { name: if clash { physical } else { logical }, logs };
    let mut subjects: Vec<_> = named.into_iter().map(subject).collect();
    subjects.sort_by_cached_key(|subject| subject.name.to_string());
    Ok(subjects)
}

/// The first block and sub-block ids that the core reads stand for its numbers.
fn logical_name(physical: CoreName, starts: &[PathBuf]) -> Result<Option<CoreName>> {
    let Some((unit, _)) = physical.unit else { return Ok(None) };
    let (mut block, mut sub_block) = (None, (unit == Unit::Cube).then_some(0));
    let marker = Finder::new("BLOCKID");
    scan(starts, |line| {
        let instruction = marker.find(line).and_then(|_| Instruction::parse(line));
        if let Some(Instruction { name: b"MOV_XD_SPR", tail, .. }) = instruction {
            let value = Text(tail).after("=").and_then(|mut rest| u32::try_from(rest.hex()?).ok());
            let is_of = |register| Text(tail).after(register).is_some();
            block = block.or(value.filter(|_| is_of("SPR:BLOCKID")));
            sub_block = sub_block.or(value.filter(|_| is_of("SPR:SUBBLOCKID")));
        }
        if block.and(sub_block).is_some() { Break(()) } else { Continue(()) }
    })?;
    Ok(block.zip(sub_block).map(|(number, index)| CoreName { number, unit: Some((unit, index)) }))
}

fn source(logs: &Logs) -> std::result::Result<(SourceMap, u64), String> {
    let text = |error: Error| error.to_string();
    let binary = logs.binary().map_err(text)?.ok_or("aicore_binary.o is not beside the logs")?;
    let map = SourceMap::of(&binary)
        .map_err(|cause| format!("aicore_binary.o gives none, since {cause}"))?;
    if let Some(address) = logs.load_address().map_err(text)? {
        return Ok((map, address));
    }
    let mut lowest = u64::MAX;
    for core in logs.cores.values() {
        let lower = |line: &[u8]| {
            lowest = Instruction::parse(line).map_or(lowest, |it| it.pc.min(lowest));
            Continue(())
        };
        scan(&core.starts, lower).map_err(text)?;
    }
    Ok((map, lowest))
}

fn scan(parts: &[PathBuf], mut each: impl FnMut(&[u8]) -> std::ops::ControlFlow<()>) -> Result<()> {
    parts.iter().try_for_each(|part| for_each_line(part, |line, _| each(line)))
}
