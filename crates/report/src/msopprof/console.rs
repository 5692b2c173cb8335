//! The lines that scripts look for in msopprof's standard output.

use std::path::Path;

use analysis::ProfileResult;
use analysis::ascend::Launch;
use protocol::ascend::simulator::RAN_ONCE;
use store::simulator::Simulation;

use super::SIMULATED;
use super::basic_info::{self, Field};
use crate::printable;
use crate::simulations::STAND_IN;

/// When the program has ended well.
pub const RUN_FINISHED: &str = "[INFO]  Profiling running finished. All task success.";
/// After the simulator's results.
pub const PARSE_FINISHED: &str = "[INFO]  Profiling data parse finished.";
/// Always last.
pub const GOODBYE: &str = "[INFO]  Op profiling finish. Welcome to next use.";

/// `run` should be absolute.
pub fn saved_in(run: &Path) -> String {
    format!("[INFO]  Profiling results saved in {}", printable(&run.to_string_lossy()))
}

/// Warnings, summaries and basic information, as whole lines.
pub fn launch(launch: &Launch) -> String {
    let mut text: String = warnings(launch).map(warning).collect();
    let sections = [
        ("Occupancy Summary Report", launch.occupancy.as_ref().map(|it| numbered(&it.advice))),
        (
            "RoofLine Summary Report",
            launch.rooflines.as_ref().map(|it| format!("\t{}\n", it.verdict)),
        ),
        ("Performance Summary Report", Some(numbered(&launch.advice))),
    ];
    for (title, body) in sections {
        if let Some(body) = body.filter(|body| !body.is_empty()) {
            text += &section(title, &body);
        }
    }
    text + &basic_info(&basic_info::fields(launch))
}

pub(super) fn basic_info(fields: &[Field]) -> String {
    let lines = fields.iter().map(|(name, value)| match value.as_str() {
        "NA" if *name == basic_info::MIX_BLOCK_DIM => format!("\t{name}: \n"),
        value => format!("\t{name}: {}\n", printable(value)),
    });
    section("Operator Basic Information", &lines.collect::<String>())
}

fn section(title: &str, body: &str) -> String {
    format!("[INFO]  {title}:\n\n{body}\n")
}

pub(super) fn warning(text: &str) -> String {
    format!("[WARN]  {}\n", printable(text))
}

/// Warnings, and the table of cores, as whole lines.
pub fn simulation(simulation: &Simulation) -> String {
    let notes = simulation.notes.iter().map(String::as_str);
    let mut text = String::from_iter(
        simulation.symbol.iter().map(|it| format!("[INFO]  Kernel {}:\n", printable(it))),
    );
    text.extend(simulation.stand_in.then_some(STAND_IN).into_iter().chain(notes).map(warning));
    text += "[INFO]  Core operator results run in simulator as follow:\n";
    text += "core_name           duration_time(us)   running_time(us)    \n";
    for core in &simulation.cores {
        let [duration, running] =
            [core.cycles, core.running_cycles].map(|it| hundredths_of_us(it, simulation.mhz));
        text += &format!("{:<20}{duration:<20}{running:<20}\n", core.name);
    }
    text
}

/// A warning, unless the launch ran on the simulator to its end.
pub(super) fn unfinished_simulation(result: &ProfileResult) -> String {
    let reason = result.reason.iter().filter(|reason| *reason != RAN_ONCE);
    reason
        .map(|reason| {
            warning(&format!("{} was not simulated to its end: {reason}", result.demangled))
        })
        .collect()
}

pub(super) fn hundredths_of_us(cycles: u64, mhz: u32) -> f64 {
    (cycles as f64 / f64::from(mhz) * 100.0).round() / 100.0
}

pub(super) fn warnings(launch: &Launch) -> impl Iterator<Item = &str> {
    let simulated = launch.simulated.then_some(SIMULATED);
    simulated.into_iter().chain(launch.warnings.iter().map(String::as_str))
}

pub(super) fn numbered(lines: &[String]) -> String {
    lines.iter().zip(1..).map(|(line, number)| format!("\t{number}) {line}.\n")).collect()
}
