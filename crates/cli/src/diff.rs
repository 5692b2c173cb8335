//! `diff`: compare two runs, and perhaps fail a build.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::{say, show, terminal};

#[derive(Args)]
pub struct Diff {
    /// A run folder, or a parent of some, meaning its newest
    before: PathBuf,
    /// The same
    after: PathBuf,

    /// Exit with status 1 if a kernel is slower by more than this, beyond noise
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,

    #[arg(long, value_enum, default_value = "table")]
    format: Format,

    /// Write to FILE instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse::<f64>().ok();
    number.filter(|it| it.is_finite() && *it >= 0.0).ok_or("it must be a number, 0 or more")
}

/// Returns our exit status.
pub fn run(request: &Diff) -> Result<u8> {
    let (before, after) = (show::read(&request.before)?, show::read(&request.after)?);
    let diff = analysis::diff::compare([&before, &after].map(|(run, summary)| (run, summary)));
    if request.format == Format::Csv {
        diff.warnings.iter().for_each(say);
    }
    terminal::deliver(request.output.as_deref(), |screen, out| match request.format {
        Format::Table => report::diff::table(&diff, screen, out),
        Format::Json => report::json::object(&diff, out),
        Format::Csv => report::diff::csv(&diff, out),
    })?;
    let Some(limit) = request.fail_above else { return Ok(0) };
    ensure!(
        diff.judged_any(),
        "--fail-above has nothing to judge: no kernel is in both runs with 3 launches or replays"
    );
    let slower: Vec<_> = diff.slower_than(limit / 100.0).map(report::diff::describe).collect();
    slower.iter().for_each(|kernel| say(format_args!("slower by more than {limit}%: {kernel}")));
    Ok(u8::from(!slower.is_empty()))
}
