//! The lines that scripts look for in msopprof's standard output.

use std::path::Path;

use analysis::ascend::Launch;

use super::SIMULATED;
use super::basic_info::{self, Field};
use crate::printable;

/// When the program has ended well.
pub const RUN_FINISHED: &str = "[INFO]  Profiling running finished. All task success.";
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

pub(super) fn warnings(launch: &Launch) -> impl Iterator<Item = &str> {
    let simulated = launch.simulated.then_some(SIMULATED);
    simulated.into_iter().chain(launch.warnings.iter().map(String::as_str))
}

pub(super) fn numbered(lines: &[String]) -> String {
    lines.iter().zip(1..).map(|(line, number)| format!("\t{number}) {line}.\n")).collect()
}
