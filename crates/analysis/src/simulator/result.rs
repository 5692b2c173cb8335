//! What a simulated launch comes to, in the JSON report.

use std::collections::BTreeMap;
use std::path::Path;

use protocol::ascend::without_mixed_suffix;
use serde::Serialize;
use store::simulator::{CoreTally, Cost, Simulation};

#[derive(Debug, Serialize)]
pub struct SimulationResult {
    pub kernel: Option<String>,
    pub folder: String,
    pub soc: String,
    pub mhz: u32,
    /// Whether softnpu's stand-in wrote the logs, which makes every figure invented.
    pub stand_in: bool,
    /// From the first start to the last end on any core.
    pub duration_ns: u64,
    pub unread_lines: u64,
    pub notes: Vec<String>,
    pub cores: Vec<CoreResult>,
    pub lines: Vec<Cost>,
    pub instructions: Vec<Cost>,
}

#[derive(Debug, Serialize)]
pub struct CoreResult {
    pub name: String,
    pub instructions: u64,
    pub cache_misses: u64,
    pub cycles: u64,
    pub duration_ns: u64,
    pub running_ns: u64,
    pub pipes: Vec<PipeResult>,
}

#[derive(Debug, Serialize)]
pub struct PipeResult {
    pub name: String,
    pub instructions: u64,
    pub busy_cycles: u64,
    pub wait_cycles: u64,
    /// Of the core's cycles, from 0 to 1.
    pub busy_share: f64,
    pub wait_share: f64,
    /// The cycles, by what it waited for.
    pub waits: BTreeMap<String, u64>,
}

/// One pipe, over all cores of a kind.
pub struct PipeTotal {
    /// The kind of core, then the pipe.
    pub name: String,
    pub instructions: u64,
    pub busy_share: f64,
    /// Shares by what it waited for, largest first.
    pub waits: Vec<(String, f64)>,
}

impl PipeTotal {
    pub fn wait_share(&self) -> f64 {
        self.waits.iter().fold(0.0, |sum, (_, share)| sum + share)
    }
}

impl SimulationResult {
    pub fn title(&self) -> String {
        self.kernel.as_deref().map_or("A launch".into(), crate::names::demangle)
    }

    /// Of all pipes of all cores.
    pub fn busy_cycles(&self) -> f64 {
        self.cores.iter().flat_map(|core| &core.pipes).map(|pipe| pipe.busy_cycles as f64).sum()
    }

    /// The source lines or, without any, the instructions.
    pub fn costs(&self) -> &[Cost] {
        if self.lines.is_empty() { &self.instructions } else { &self.lines }
    }

    /// By kind of core, the busiest first.
    pub fn pipe_totals(&self) -> Vec<PipeTotal> {
        let mut totals = Vec::new();
        for (kind, cores) in self.cores_by_kind() {
            let cycles = cores.iter().map(|core| core.cycles as f64).sum::<f64>().max(1.0);
            let mut pipes = BTreeMap::<_, (u64, f64, BTreeMap<_, f64>)>::new();
            for pipe in cores.iter().flat_map(|core| &core.pipes) {
                let (instructions, busy, waits) = pipes.entry(&pipe.name).or_default();
                *instructions = instructions.saturating_add(pipe.instructions);
                *busy += pipe.busy_cycles as f64;
                for (cause, &waited) in &pipe.waits {
                    *waits.entry(cause.clone()).or_default() += waited as f64 / cycles;
                }
            }
            let first = totals.len();
            totals.extend(pipes.into_iter().map(|(name, (instructions, busy, waits))| {
                let (name, mut waits) = (format!("{kind} {name}"), Vec::from_iter(waits));
                waits.sort_by(|a, b| b.1.total_cmp(&a.1));
                PipeTotal { name, instructions, busy_share: busy / cycles, waits }
            }));
            totals[first..].sort_by(|a, b| b.busy_share.total_cmp(&a.busy_share));
        }
        totals
    }

    pub(crate) fn cores_by_kind(&self) -> BTreeMap<&str, Vec<&CoreResult>> {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for core in &self.cores {
            let part = core.name.rsplit('.').next().unwrap_or_default();
            kinds.entry(part.trim_end_matches(char::is_numeric)).or_default().push(core);
        }
        kinds
    }

    pub fn of(folder: &Path, stored: &Simulation) -> Self {
        let Simulation {
            symbol,
            soc,
            mhz,
            stand_in,
            unread_lines,
            notes,
            cores,
            lines,
            instructions,
        } = stored.clone();
        let kernel =
            symbol.map(|it| String::from_utf8_lossy(without_mixed_suffix(it.as_bytes())).into());
        let ns = |cycles: u64| (cycles as f64 * 1000.0 / f64::from(mhz)).round() as u64;
        let first = cores.iter().map(|core| core.first_tick).min().unwrap_or(0);
        let last =
            cores.iter().map(|core| core.first_tick.saturating_add(core.cycles)).max().unwrap_or(0);
        let core =
            |CoreTally {
                 name, instructions, cache_misses, cycles, running_cycles, pipes, ..
             }| {
                let share = |part: u64| part as f64 / cycles.max(1) as f64;
                let pipes = pipes.into_iter().map(|pipe| {
                    let wait_cycles = pipe.waits.values().copied().fold(0, u64::saturating_add);
                    PipeResult {
                        name: pipe.name,
                        instructions: pipe.instructions,
                        busy_cycles: pipe.busy_cycles,
                        wait_cycles,
                        busy_share: share(pipe.busy_cycles),
                        wait_share: share(wait_cycles),
                        waits: pipe.waits,
                    }
                });
                let (duration_ns, running_ns) = (ns(cycles), ns(running_cycles));
                CoreResult {
                    name,
                    instructions,
                    cache_misses,
                    cycles,
                    duration_ns,
                    running_ns,
                    pipes: pipes.collect(),
                }
            };
        let (folder, duration_ns) = (folder.to_string_lossy().into(), ns(last - first));
        let cores = cores.into_iter().map(core).collect();
        Self {
            kernel,
            folder,
            soc,
            mhz,
            stand_in,
            duration_ns,
            unread_lines,
            notes,
            cores,
            lines,
            instructions,
        }
    }
}
