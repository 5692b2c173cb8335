//! The cost of each report format, and how often `diff` is right.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::measure::{Bench, Cost, figure, median};
use super::opencl::{Load, Programs, Tool};
use crate::install;

const ROUNDS: usize = 5;

const FORMATS: [&[&str]; 7] = [
    &["table"],
    &["csv", "--launches"],
    &["json", "--launches"],
    &["html"],
    &["perfetto"],
    &["chrome"],
    &["parquet"],
];

fn load(launches_each: u64) -> Load {
    Load { on_pocl: false, threads: 1, launches_each, wait_every: 100 }
}

/// Of the latest run, with the file's size.
fn export(bench: &Bench, format: &[&str]) -> Result<(Cost, f64)> {
    let file = bench.output().join("export");
    let cost = bench.report(&[&["-o", &*file.to_string_lossy(), "--format"], format].concat())?;
    let bytes = file.metadata()?.len() as f64;
    fs::remove_file(file)?;
    Ok((cost, bytes))
}

pub fn formats(bench: &mut Bench) -> Result<()> {
    let programs = Programs::build(bench)?;
    let measure = |launches| -> Result<Vec<[f64; 3]>> {
        programs.run(bench, Tool::Kernscope, load(launches))?;
        let best_of_three = |format: &[&str]| {
            let mut best = [f64::INFINITY; 3];
            for _ in 0..3 {
                let (cost, bytes) = export(bench, format)?;
                best = [best[0].min(cost.cpu_s), best[1].min(cost.peak_mib), bytes];
            }
            Ok(best)
        };
        FORMATS.into_iter().map(best_of_three).collect()
    };
    let (small, large) = (measure(1_000_000)?, measure(10_000_000)?);
    for ((format, small), [cpu_s, peak_mib, bytes]) in FORMATS.iter().zip(small).zip(large) {
        println!("\n`report --format {}` of 10 million launches", format.join(" "));
        figure("CPU", cpu_s, "s");
        figure("peak memory", peak_mib, "MiB");
        match format[0] {
            "html" => bench.at_most("MB", bytes / 1e6, 5.0),
            _ => figure("size", bytes / 1e6, "MB"),
        }
        bench.at_most("CPU / CPU at 1 million", cpu_s / small[0], 12.0);
        bench.at_most("MiB more than at 1 million", peak_mib - small[1], 8.0);
    }
    timeline_beside_the_peer(bench, &programs)
}

fn timeline_beside_the_peer(bench: &mut Bench, programs: &Programs) -> Result<()> {
    if std::env::var_os("CLILOADER").is_none() {
        println!("\nSet CLILOADER to compare the timeline with the OpenCL Intercept Layer's.");
        return Ok(());
    }
    println!("\nCPU from starting the program to a Chrome timeline of 1 million launches");
    let mut samples = [(); 3].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        samples[0].push(programs.run(bench, Tool::Kernscope, load(1_000_000))?.cpu_s);
        samples[1].push(export(bench, &["chrome"])?.0.cpu_s);
        samples[2].push(programs.run(bench, Tool::PeerTimeline, load(1_000_000))?.cpu_s);
    }
    let [tracing, exporting, peer] = samples.map(median);
    figure("kernscope trace", tracing, "s");
    figure("kernscope report", exporting, "s");
    figure("Intercept Layer", peer, "s");
    bench.at_most("kernscope / Intercept Layer", (tracing + exporting) / peer, 0.5);
    Ok(())
}

pub fn diff_gate(bench: &mut Bench) -> Result<()> {
    install::system_packages(bench.workspace, install::OPENCL)?;
    let work = bench.workspace.compile_c("tests/programs/work.c", "work", &["-lOpenCL"])?;
    println!("\n`diff --fail-above 10` on one PoCL thread: two kernels of 40 launches, 100 times");
    let [false_alarms, missed, change] =
        gate_errors(bench, &work, &[("POCL_MAX_PTHREAD_COUNT", "1")])?;
    figure("change reported for 20% more work", change * 100.0, "%");
    bench.at_most("false alarms", false_alarms, 1.0);
    bench.at_most("slowdowns missed", missed, 1.0);
    // A core that another process holds for a whole run makes this device slower in earnest.
    let [false_alarms, missed, _] = gate_errors(bench, &work, &[])?;
    figure("false alarms on all cores", false_alarms, "");
    figure("slowdowns missed on all cores", missed, "");
    Ok(())
}

/// In 100 rounds: the false alarms, the slowdowns missed, and their usual size.
fn gate_errors(bench: &Bench, work: &Path, variables: &[(&str, &str)]) -> Result<[f64; 3]> {
    let (mut false_alarms, mut missed, mut changes) = (0.0, 0.0, Vec::new());
    for _ in 0..100 {
        bench.clear_output()?;
        let trace = |name: &str, steps: &str| {
            let (mut command, run) = (bench.kernscope(), bench.output().join(name));
            command.envs(variables.iter().copied());
            bench.measure(
                command.args(["trace", "--output"]).arg(&run).arg(work).args([steps, "40"]),
            )?;
            anyhow::Ok(run)
        };
        let before = trace("before", "1000")?;
        let gate = |after| {
            let mut command = bench.kernscope();
            command
                .args(["diff", "--fail-above=10", "--format=json"])
                .arg(&before)
                .arg(after)
                .output()
        };
        let (unchanged, slower) = (gate(trace("again", "1000")?)?, gate(trace("slower", "1200")?)?);
        false_alarms += f64::from(!unchanged.status.success());
        missed += f64::from(slower.status.success());
        let result: Value = serde_json::from_slice(&slower.stdout)?;
        changes.extend(result["kernels"][0]["change"].as_f64());
    }
    Ok([false_alarms, missed, median(changes)])
}
