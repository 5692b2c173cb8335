//! From the passes' raw bytes to findings. Moves and block counts also go to the plugins, as sites.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use analysis::source_map::SourceMap;
use anyhow::{Result, ensure};
use plugin::{Kind, Probes, Record};
use protocol::ascend::probes::PassResult;
use protocol::bulk::read_block;
use store::{Findings, Probed};

use super::chart::Chart;
use super::kernel::{Kernel, MOST_SLOTS};
use super::moves::{MEMORIES, REGISTER};
use super::probe::Probe;
use super::toolchain::Toolchain;
use super::{Fields, address, blocks, l2, operands, samples, table, text, timelines, whole};
use crate::context::Context;
use crate::lines;
use crate::plugins::Site;

const INSTRUCTION_BYTES: usize = 4;

pub struct Found<'a> {
    context: &'a Context,
    kernel: &'a Kernel,
    source: Option<SourceMap>,
    findings: Vec<Findings>,
    pub notes: Vec<String>,
    sites: Vec<Site>,
    records: Vec<(u32, Record)>,
}

impl<'a> Found<'a> {
    pub fn new(context: &'a Context, kernel: &'a Kernel, notes: Vec<String>) -> Self {
        let (source, (findings, sites, records)) =
            (SourceMap::of(&kernel.launch.binary).ok(), Default::default());
        Self { context, kernel, source, findings, notes, sites, records }
    }

    pub fn add(&mut self, probe: Probe, map: &str, result: &PassResult, job: &File) -> Result<()> {
        let (kernel, slots) = (self.kernel, MOST_SLOTS as usize);
        let whole_buffer =
            || result.buffer.first().map_or(Ok(Vec::new()), |it| read_block(job, it));
        let channels = result.channels.iter().map(|it| read_block(job, it));
        let channels = channels.collect::<Result<Vec<_>, _>>()?;
        ensure!(
            channels.is_empty() || channels.iter().any(|it| !it.is_empty()),
            "the driver's channels stayed empty"
        );
        let of_table = |table| Findings { tables: vec![table], ..Findings::default() };
        let found = match probe {
            Probe::MemoryChart => {
                let mut chart =
                    Chart::new((!kernel.is_950).then(|| l2::Model::of(&kernel.launch.soc)));
                for (slot, block) in (0..MOST_SLOTS).zip(&result.buffer) {
                    chart.add_slot(kernel.block_of(slot), &read_block(job, block)?);
                }
                self.add_moves(&chart);
                chart.findings(|pc| self.line(pc))
            }
            Probe::BlockCounts => {
                let toolchain = Toolchain { builds: &self.context.builds, kernel };
                of_table(self.add_blocks(map, &toolchain.analyse_counts(map, &whole_buffer()?)?))
            }
            Probe::Operands => operands::findings(&whole_buffer()?, slots),
            Probe::Warps => of_table(timelines::warps(&whole_buffer()?, slots)),
            Probe::Pipes => of_table(timelines::pipes(&channels)),
            Probe::Instructions => of_table(timelines::instructions(&channels, map)),
            Probe::Samples => {
                // The probe stores by how much it has moved the kernel's instructions.
                let start = result.address.wrapping_add(Fields(&whole_buffer()?).get::<8>(0));
                samples::findings(&channels, start, |pc| self.line(pc))
            }
        };
        self.findings.push(Findings { plugin: probe.plugin().unwrap_or("blocks").into(), ..found });
        let (recorded, all) = (kernel.recorded_blocks(), kernel.launch.blocks.into());
        if probe.has_slots() && recorded < all {
            self.notes.push(format!("The {probe} covers the first {recorded} of {all} blocks: the probes have no more slots."));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Probed {
        lines::add_texts(&mut self.sites, &[]);
        // The chart is already the memory plugin's work.
        let is_wanted = |choice: &crate::Choice| {
            choice.source == "source" || self.context.wanted.plugins.contains(choice)
        };
        let plugins = self
            .context
            .plugins
            .iter()
            .filter(|it| is_wanted(&it.choice) && !self.sites.is_empty());
        for plugin in plugins {
            match plugin.report(&self.sites, self.records.iter()) {
                Ok(found) => self.findings.push(found),
                Err(cause) => self.context.problem(cause),
            }
        }
        Probed { plugins: self.findings, notes: self.notes, ..Probed::default() }
    }

    /// The file and line of the user's own code, and then of the calls that it was inlined through.
    fn places(&self, pc: u64) -> Vec<(String, u32)> {
        let stack = self.source.as_ref().map(|it| it.stack(pc)).unwrap_or_default();
        stack.own_lines().map(|it| (it.file.to_string(), it.number)).collect()
    }

    fn line(&self, pc: u64) -> String {
        self.places(pc).first().map_or(String::new(), |(file, line)| format!("{file}:{line}"))
    }

    fn add_site(&mut self, site: Site, records: impl IntoIterator<Item = (Probes, u64, u64, u64)>) {
        let record = |(probe, who, count, bytes): (Probes, _, _, _)| Record {
            probe: probe.0.into(),
            who,
            count,
            bytes,
            address: 0,
        };
        self.records.extend(records.into_iter().map(|it| (self.sites.len() as u32, record(it))));
        self.sites.push(Site { lanes: 1, ..site });
    }

    fn add_moves(&mut self, chart: &Chart) {
        for (path @ (pc, from, to), total) in chart.totals(|it| it) {
            let (file, line) = self.places(pc).into_iter().next().unwrap_or_default();
            for (kind, memory) in
                [(Kind::LOAD, from), (Kind::STORE, to)].into_iter().filter(|it| it.1 != REGISTER)
            {
                let groups = chart.by_block.range((path, 0)..=(path, u64::MAX));
                let all = groups.map(|(&(_, block), it)| (Probes::BY_GROUP, block, it)).chain([(
                    Probes::TOTAL,
                    0,
                    &total,
                )]);
                let records = all.map(|(probe, who, it)| {
                    (
                        probe,
                        who,
                        it.executions,
                        if kind == Kind::LOAD { it.read_bytes } else { it.written_bytes },
                    )
                });
                let (operation, space) = ("move".into(), MEMORIES[usize::from(memory)].into());
                self.add_site(
                    Site {
                        kind: kind.0,
                        operation,
                        space,
                        file: file.clone(),
                        line,
                        ..Site::default()
                    },
                    records,
                );
            }
        }
    }

    fn add_blocks(&mut self, map: &str, counts: &str) -> store::Table {
        let mut blocks = blocks::counted(map, counts);
        let ran: BTreeSet<_> =
            blocks.values().filter(|it| it.executions > 0).map(|it| it.function.clone()).collect();
        blocks.retain(|_, it| self.kernel.is_named(&it.function) || ran.contains(&it.function));
        for (&first, block) in &blocks {
            let (addresses, mut lines) =
                ((first..=block.last).step_by(INSTRUCTION_BYTES), BTreeMap::new());
            for (depth, place) in
                addresses.clone().flat_map(|pc| self.places(pc).into_iter().enumerate())
            {
                *lines.entry(place).or_default() += u32::from(depth == 0);
            }
            let of_block = (Kind::BLOCK, Default::default(), addresses.count() as u32);
            let of_lines =
                lines.into_iter().map(|(place, instructions)| (Kind::LINE, place, instructions));
            for (kind, (file, line), instructions) in of_lines.chain([of_block]) {
                let site = Site {
                    kind: kind.0,
                    file,
                    line,
                    instructions,
                    function: block.function.clone(),
                    ..Site::default()
                };
                self.add_site(site, [(Probes::TOTAL, 0, block.executions, 0)]);
            }
        }
        let rows = blocks.iter().map(|(&first, it)| {
            [text(&it.function), address(first), address(it.last), whole(it.executions)]
        });
        table("blocks", ["function", "first", "last", "executions"], rows)
    }
}
