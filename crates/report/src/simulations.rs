//! Launches on Ascend's simulator, for a terminal and as CSV.

use std::collections::BTreeMap;
use std::io::{self, Write};

use analysis::Summary;
use analysis::simulator::SimulationResult;
use serde_json::json;
use store::simulator::Cost;

use crate::csv::write_row;
use crate::table::{Length, more, render};
use crate::text::{duration, printable};

/// What marks every result of softnpu's stand-in.
pub(crate) const STAND_IN: &str = "These figures are from a stand-in, not from Ascend's simulator";

pub(crate) fn tables(summary: &Summary, length: Length) -> String {
    let (launches, rows) =
        if let Length::Brief = length { (3, 10) } else { (usize::MAX, usize::MAX) };
    let mut sections = Vec::new();
    for launch in summary.simulations.iter().take(launches) {
        sections.extend([
            heading(launch),
            cores(launch, rows),
            pipes(launch),
            costs(launch, rows.min(20)),
        ]);
        sections.push(launch.notes.iter().map(|note| printable(note) + "\n").collect());
    }
    sections.extend(more(summary.simulations.len(), launches, "").map(|row| row.concat() + "\n"));
    sections.retain(|text| !text.is_empty());
    sections.join("\n")
}

fn heading(launch: &SimulationResult) -> String {
    let name = launch.kernel.as_deref().map_or("A launch".into(), analysis::names::demangle);
    let folder =
        if launch.folder.is_empty() { String::new() } else { format!(" ({})", launch.folder) };
    let (time, soc, mhz) = (duration(launch.duration_ns), &launch.soc, launch.mhz);
    let caveat = if launch.stand_in { format!("{STAND_IN}.\n") } else { String::new() };
    printable(&format!("{name}{folder} took {time} on a simulated {soc} at {mhz} MHz."))
        + "\n"
        + &caveat
}

fn cores(launch: &SimulationResult, shown: usize) -> String {
    let rows = launch.cores.iter().take(shown).map(|core| {
        let busiest = core.pipes.iter().max_by_key(|pipe| pipe.busy_cycles);
        vec![
            printable(&core.name),
            core.instructions.to_string(),
            core.cache_misses.to_string(),
            duration(core.duration_ns),
            duration(core.running_ns),
            busiest
                .map(|pipe| format!("{} {:.1}%", printable(&pipe.name), pipe.busy_share * 100.0))
                .unwrap_or_default(),
        ]
    });
    let rows = rows.chain(more(launch.cores.len(), shown, ""));
    render(
        &["core", "instructions", "icache misses", "duration", "running", "busiest pipe"],
        rows.collect(),
    )
}

/// Over all cores of each kind.
fn pipes(launch: &SimulationResult) -> String {
    let mut kinds = BTreeMap::<_, (f64, BTreeMap<_, (u64, f64, BTreeMap<_, f64>)>)>::new();
    for core in &launch.cores {
        let kind =
            core.name.rsplit('.').next().unwrap_or_default().trim_end_matches(char::is_numeric);
        let (cycles, pipes) = kinds.entry(kind).or_default();
        *cycles += core.cycles as f64;
        for pipe in &core.pipes {
            let (instructions, busy, waits) = pipes.entry(&pipe.name).or_default();
            (*instructions, *busy) =
                (instructions.saturating_add(pipe.instructions), *busy + pipe.busy_cycles as f64);
            pipe.waits
                .iter()
                .for_each(|(cause, &cycles)| *waits.entry(cause).or_default() += cycles as f64);
        }
    }
    let mut rows = Vec::new();
    for (kind, (cycles, pipes)) in kinds {
        let share = |part: f64| format!("{:.1}%", part * 100.0 / cycles.max(1.0));
        let mut pipes = Vec::from_iter(pipes);
        pipes.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
        for (name, (instructions, busy, waits)) in pipes {
            let waited = share(waits.values().fold(0.0, |sum, it| sum + it));
            let mut waits =
                Vec::from_iter(waits.into_iter().filter(|(_, part)| part * 2000.0 >= cycles));
            waits.sort_by(|a, b| b.1.total_cmp(&a.1));
            let causes = Vec::from_iter(
                waits.iter().map(|(cause, part)| format!("{cause} {}", share(*part))),
            );
            rows.push(vec![
                printable(&format!("{kind} {name}")),
                instructions.to_string(),
                share(busy),
                waited,
                printable(&causes.join(", ")),
            ]);
        }
    }
    render(&["pipe", "instructions", "busy", "waiting", "for"], rows)
}

fn costs(launch: &SimulationResult, shown: usize) -> String {
    let (title, costs) = if launch.lines.is_empty() {
        ("instruction", &launch.instructions)
    } else {
        ("source line", &launch.lines)
    };
    let all: f64 =
        launch.cores.iter().flat_map(|core| &core.pipes).map(|pipe| pipe.busy_cycles as f64).sum();
    let rows =
        costs.iter().take(shown).map(|Cost { place, executions, busy_cycles, wait_cycles }| {
            let share = format!("{:.1}%", *busy_cycles as f64 * 100.0 / all.max(1.0));
            vec![
                printable(place),
                executions.to_string(),
                busy_cycles.to_string(),
                share,
                wait_cycles.to_string(),
            ]
        });
    render(&[title, "executions", "busy cycles", "share", "waiting cycles"], rows.collect())
}

/// A row for each pipe of each core.
pub fn pipes_csv(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "kernel,folder,stand_in,core,core_cycles,duration_ns,pipe,instructions,busy_cycles,busy_share,wait_cycles,waits"
    )?;
    for launch in &summary.simulations {
        for (core, pipe) in
            launch.cores.iter().flat_map(|core| core.pipes.iter().map(move |pipe| (core, pipe)))
        {
            let waits = Vec::from_iter(
                pipe.waits.iter().map(|(cause, cycles)| format!("{cause}={cycles}")),
            );
            let cells = json!([
                launch.kernel,
                launch.folder,
                launch.stand_in,
                core.name,
                core.cycles,
                core.duration_ns,
                pipe.name,
                pipe.instructions,
                pipe.busy_cycles,
                pipe.busy_share,
                pipe.wait_cycles,
                waits.join(";"),
            ]);
            write_row(&cells, out)?;
        }
    }
    Ok(())
}

/// A row for each source line or, without any, for each of the most costly instructions.
pub fn lines_csv(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "kernel,folder,stand_in,place,executions,busy_cycles,wait_cycles")?;
    for launch in &summary.simulations {
        for cost in if launch.lines.is_empty() { &launch.instructions } else { &launch.lines } {
            let cells = json!([
                launch.kernel,
                launch.folder,
                launch.stand_in,
                cost.place,
                cost.executions,
                cost.busy_cycles,
                cost.wait_cycles
            ]);
            write_row(&cells, out)?;
        }
    }
    Ok(())
}
