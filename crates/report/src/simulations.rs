//! Launches on Ascend's simulator, as tables and as CSV.

use std::io::{self, Write};

use analysis::Summary;
use analysis::simulator::SimulationResult;
use serde::Serialize;
use serde_json::json;
use store::simulator::Cost;

use crate::csv::Sheet;
use crate::screen::Screen;
use crate::table::{Length, more, more_line};
use crate::text::{duration, paragraphs, printable};

/// What marks every result of softnpu's stand-in.
pub(crate) const STAND_IN: &str = "These figures are from a stand-in, not from Ascend's simulator";

const COSTS_SHOWN: usize = 20;

#[derive(Serialize)]
pub(crate) struct Table {
    title: &'static str,
    columns: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    /// With the rows that are left out.
    count: usize,
}

pub(crate) fn tables(launch: &SimulationResult, rows: usize) -> [Table; 3] {
    [cores(launch, rows), pipes(launch), costs(launch, rows.min(COSTS_SHOWN))]
}

pub(crate) fn text(summary: &Summary, length: Length, screen: Screen) -> String {
    let (launches, rows) =
        if let Length::Brief = length { (3, 10) } else { (usize::MAX, usize::MAX) };
    // A shortened path would lose its line number.
    let unlimited = Screen { width: None, longest_name: None, ..screen };
    let mut sections = Vec::new();
    for launch in summary.simulations.iter().take(launches) {
        let [mut cores, pipes, costs] = tables(launch, rows);
        cores.rows.extend(more(cores.count, rows, ""));
        sections.extend([
            heading(launch),
            screen.table(&cores.columns, cores.rows),
            screen.table(&pipes.columns, pipes.rows),
            unlimited.table(&costs.columns, costs.rows),
            launch.notes.iter().map(|note| printable(note) + "\n").collect(),
        ]);
    }
    sections.push(more_line(summary.simulations.len(), launches));
    paragraphs(sections)
}

pub(crate) fn outcome(launch: &SimulationResult) -> String {
    let (time, soc, mhz) = (duration(launch.duration_ns), &launch.soc, launch.mhz);
    format!("took {time} on a simulated {soc} at {mhz} MHz")
}

fn heading(launch: &SimulationResult) -> String {
    let folder =
        if launch.folder.is_empty() { String::new() } else { format!(" ({})", launch.folder) };
    let caveat = if launch.stand_in { format!("{STAND_IN}.\n") } else { String::new() };
    printable(&format!("{}{folder} {}.", launch.title(), outcome(launch))) + "\n" + &caveat
}

fn cores(launch: &SimulationResult, shown: usize) -> Table {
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
    let columns =
        vec!["core", "instructions", "icache misses", "duration", "running", "busiest pipe"];
    Table { title: "Cores", columns, rows: rows.collect(), count: launch.cores.len() }
}

fn pipes(launch: &SimulationResult) -> Table {
    let percent = |share: f64| format!("{:.1}%", share * 100.0);
    let rows = Vec::from_iter(launch.pipe_totals().into_iter().map(|pipe| {
        let visible = pipe.waits.iter().filter(|(_, share)| *share >= 0.0005);
        let causes = visible.map(|(cause, share)| format!("{cause} {}", percent(*share)));
        vec![
            printable(&pipe.name),
            pipe.instructions.to_string(),
            percent(pipe.busy_share),
            percent(pipe.wait_share()),
            printable(&Vec::from_iter(causes).join(", ")),
        ]
    }));
    let columns = vec!["pipe", "instructions", "busy", "waiting", "for"];
    Table { title: "Pipes", columns, count: rows.len(), rows }
}

fn costs(launch: &SimulationResult, shown: usize) -> Table {
    let title = if launch.lines.is_empty() { "instruction" } else { "source line" };
    let (costs, all) = (launch.costs(), launch.busy_cycles());
    let rows = costs.iter().take(shown).map(
        |Cost { place, executions, busy_cycles, wait_cycles, .. }| {
            let share = format!("{:.1}%", *busy_cycles as f64 * 100.0 / all.max(1.0));
            vec![
                printable(place),
                executions.to_string(),
                busy_cycles.to_string(),
                share,
                wait_cycles.to_string(),
            ]
        },
    );
    let columns = vec![title, "executions", "busy cycles", "share", "waiting cycles"];
    let rows = Vec::from_iter(rows);
    Table { title: "What costs most", columns, count: rows.len(), rows }
}

/// A row for each pipe of each core.
pub fn pipes_csv(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let header = "kernel,folder,core,core_cycles,duration_ns,pipe,\
                  instructions,busy_cycles,busy_share,wait_cycles,waits";
    let mut sheet = Sheet::new(header.split(','), summary.simulated, out)?;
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
            sheet.row(&cells)?;
        }
    }
    Ok(())
}

/// A row for each source line or, without any, for each of the most costly instructions.
pub fn lines_csv(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let header = "kernel,folder,place,executions,busy_cycles,wait_cycles";
    let mut sheet = Sheet::new(header.split(','), summary.simulated, out)?;
    for launch in &summary.simulations {
        for cost in launch.costs() {
            let cells = json!([
                launch.kernel,
                launch.folder,
                cost.place,
                cost.executions,
                cost.busy_cycles,
                cost.wait_cycles
            ]);
            sheet.row(&cells)?;
        }
    }
    Ok(())
}
