//! The cost of tracing and profiling CUDA. It needs a GPU, nvcc, ncu and PyTorch.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::cmd;

use super::measure::{Bench, figure, median};

const ROUNDS: usize = 5;
const LAUNCH_ROUNDS: u64 = 15;
const LAUNCHES_A_ROUND: u64 = 41 * 500;

pub fn launch_cost(bench: &mut Bench) -> Result<()> {
    println!("\nTime added to a CUDA launch from PyTorch");
    let script = bench.workspace.shell.current_dir().join("xtask/bench/torch_launches.py");
    bench.clear_output()?;
    let mut traced = bench.under(&["trace"], "python3".as_ref());
    let printed = bench.measure(traced.arg(script).arg(LAUNCH_ROUNDS.to_string()))?.stdout;
    bench.require_launches(LAUNCH_ROUNDS * LAUNCHES_A_ROUND)?;
    let figures: Vec<f64> = printed.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let column = |index| median(figures.iter().copied().skip(index).step_by(3).collect());
    let [bare, ours, theirs] = [0, 1, 2].map(column);
    figure("a bare launch", bare, "ns");
    figure("kernscope trace", ours - bare, "ns added");
    figure("torch.profiler, device only", theirs - bare, "ns added");
    bench.at_most("kernscope / torch.profiler", (ours - bare) / (theirs - bare), 0.5);
    Ok(())
}

pub fn profile_cost(bench: &mut Bench) -> Result<()> {
    let roofs = bench.workspace.scratch.join("roofs");
    let shell = &bench.workspace.shell;
    cmd!(shell, "nvcc -arch=native tests/programs/cuda/roofs.cu -o {roofs}").quiet().run()?;
    for (groups, count) in [("Default", "1"), ("Memory", "1"), ("Roofline,Occupancy", "3")] {
        println!("\nWall time of profiling {count} CUDA launches for {groups}");
        let options = ["profile", "--aic-metrics", groups, "--launch-count", count];
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            bench.clear_output()?;
            ours.push(bench.measure(&mut bench.under(&options, &roofs))?.wall_s);
            let report: Value = serde_json::from_str(&bench.report(&["--format=json"])?.stdout)?;
            let counters = report["profiles"][0]["counters"].as_object().context("no counters")?;
            let names = Vec::from_iter(counters.keys().cloned()).join(",");
            let mut ncu = Command::new("ncu");
            ncu.args(["--clock-control=none", "--launch-count", count, "--metrics", &names]);
            theirs.push(bench.measure(ncu.arg(&roofs))?.wall_s);
        }
        let [ours, theirs] = [ours, theirs].map(median);
        figure("kernscope profile", ours, "s");
        figure("Nsight Compute, the same counters", theirs, "s");
        bench.at_most("kernscope / Nsight Compute", ours / theirs, 0.5);
    }
    Ok(())
}
