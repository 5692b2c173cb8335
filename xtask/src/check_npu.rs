//! Checks kernscope against an NPU, with a program of its owner's. Every check compares two
//! sources: the bare run, the task log, the counters, or msopprof.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::Workspace;

/// How far two measurements of one kernel may lie apart, as a factor.
const TOLERANCE: f64 = 1.25;

struct Check<'a> {
    kernscope: PathBuf,
    runs: PathBuf,
    program: &'a [String],
    failed: u32,
}

pub fn run(workspace: &Workspace, program: &[String]) -> Result<()> {
    let (kernscope, runs) = (workspace.build_release()?, workspace.scratch.join("check-npu"));
    let mut check = Check { kernscope, runs, program, failed: 0 };
    let bare = output(Command::new(&program[0]).args(&program[1..]))?;
    let repeats = bare == output(Command::new(&program[0]).args(&program[1..]))?;
    ensure!(repeats, "the program must print its results, and the same in each run");

    let (printed, traced) = check.under(&["trace"])?;
    check.that("the program prints the same under trace", printed == bare);
    let devices = traced["devices"].as_array().into_iter().flatten();
    check.that(
        "it ran kernels on Ascend",
        devices.clone().any(|it| it["runtime"] == "ascend") && traced["kernels"][0].is_object(),
    );
    check.that("the device is not simulated", traced["simulated"] == false);
    check.that(
        "every launch has a name and a time",
        traced["lost"] == 0
            && traced["partial"] == false
            && !traced["kernels"].to_string().contains("unnamed_kernel"),
    );

    let (printed, profiled) = check.under(&["profile", "--launch-count=5"])?;
    check.that("the program prints the same under profile", printed == bare);
    check.that(
        "it makes the same launches under both",
        launch_count(&traced) == launch_count(&profiled),
    );
    let profiles = profiled["profiles"].as_array().into_iter().flatten();
    let replayed: Vec<_> = profiles.filter(|it| it["replayed"] == true).collect();
    check.that("some launch was replayed", !replayed.is_empty());
    for profile in replayed {
        let (name, microseconds) = (&profile["kernel"], duration_us(profile));
        let per_core = ["aic_time(us)", "aiv_time(us)"].map(|it| profile["metrics"][it].as_f64());
        let per_core = per_core.into_iter().flatten().fold(0.0, f64::max);
        let what = format!(
            "{name}: its cores count {per_core:.2} us, within the task's {microseconds:.2}"
        );
        check.that(&what, per_core > 0.0 && per_core <= microseconds * TOLERANCE);
    }

    match check.by_msopprof()? {
        None => println!("not run  msprof is not on the PATH"),
        Some(theirs) => {
            let ours = duration_us(&profiled["profiles"][0]);
            let what = format!("the first launch takes {ours:.2} us, and {theirs:.2} by msopprof");
            check.that(&what, (1.0 / TOLERANCE..=TOLERANCE).contains(&(ours / theirs)));
        }
    }
    ensure!(
        check.failed == 0,
        "{} checks failed; the runs are in {}",
        check.failed,
        check.runs.display()
    );
    Ok(())
}

impl Check<'_> {
    fn that(&mut self, what: &str, holds: bool) {
        println!("{:<9}{what}", if holds { "ok" } else { "FAILED" });
        self.failed += u32::from(!holds);
    }

    /// What the program printed, and the report.
    fn under(&self, mode: &[&str]) -> Result<(String, Value)> {
        let kernscope = || Command::new(&self.kernscope);
        let printed =
            output(kernscope().args(mode).arg("--output").arg(&self.runs).args(self.program))?;
        let report = output(kernscope().args(["report", "--format=json"]).arg(&self.runs))?;
        Ok((printed, serde_json::from_str(&report)?))
    }

    fn by_msopprof(&self) -> Result<Option<f64>> {
        let is_there = |folder: &Path| folder.join("msprof").exists();
        if !std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
            .any(|it| is_there(&it))
        {
            return Ok(None);
        }
        let folder = format!("--output={}", self.runs.join("msopprof").display());
        let printed = output(Command::new("msprof").args(["op", &folder]).args(self.program))?;
        let duration = printed
            .split("Task Duration(us): ")
            .nth(1)
            .and_then(|rest| rest.lines().next()?.trim().parse().ok());
        duration.context("msprof op printed no duration").map(Some)
    }
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("{command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn launch_count(report: &Value) -> u64 {
    report["kernels"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|it| it["launches"].as_u64())
        .sum()
}

fn duration_us(profile: &Value) -> f64 {
    profile["duration_ns"].as_f64().unwrap_or(f64::NAN) / 1000.0
}
