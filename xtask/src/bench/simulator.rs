//! The cost of analysing the simulator's logs, beside msopprof if `MSOPPROF` names one.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::measure::{Bench, Cost, figure, median};

const CORES: u32 = 4;
const INSTRUCTIONS: usize = 100_000;
const ROUNDS: usize = 5;
const SOC: &str = "Ascend910B1";

pub fn analysis(bench: &mut Bench) -> Result<()> {
    println!(
        "\nAnalysing the simulator's logs of {CORES} cores, with {INSTRUCTIONS} instructions each"
    );
    let folder = tempfile::tempdir_in(&bench.workspace.scratch)?;
    let logs = |count: usize| folder.path().join(count.to_string());
    for count in [INSTRUCTIONS / 10, INSTRUCTIONS] {
        pem_davinci::write_logs(&bench.workspace.shell.create_dir(logs(count))?, CORES, count)?;
    }
    // A child's peak memory starts at its parent's, which this resets.
    std::fs::write("/proc/self/clear_refs", "5")?;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        // All ten outputs stay, so that both sizes fill as much of the page cache.
        bench.clear_output()?;
        let tenths =
            (0..10).map(|_| Ok(ours(bench, &logs(INSTRUCTIONS / 10), INSTRUCTIONS / 10)?.cpu_s));
        let tenth_s = tenths.sum::<Result<f64>>()? / 10.0;
        bench.clear_output()?;
        rounds.push((ours(bench, &logs(INSTRUCTIONS), INSTRUCTIONS)?, tenth_s));
    }
    let typical = |of: fn(&(Cost, f64)) -> f64| median(rounds.iter().map(of).collect());
    let (cpu_s, peak_mib) = (typical(|it| it.0.cpu_s), typical(|it| it.0.peak_mib));
    figure("kernscope, CPU time", cpu_s, "s");
    figure("kernscope, wall time", typical(|it| it.0.wall_s), "s");
    figure("kernscope, memory", peak_mib, "MiB");
    figure("written", bench.output_bytes()? as f64 / f64::from(1 << 20), "MiB");
    bench.at_most(
        "CPU time / that for a tenth of the instructions",
        typical(|it| it.0.cpu_s / it.1),
        10.0,
    );

    let Some(msopprof) = std::env::var_os("MSOPPROF") else {
        println!("  Set MSOPPROF to msopprof's path to compare with it.");
        return Ok(());
    };
    // It wants a simulator to be installed, and an empty folder will do.
    let home = folder.path().join("cann");
    bench.workspace.shell.create_dir(home.join("tools/simulator").join(SOC).join("lib"))?;
    bench.clear_output()?;
    let mut command = Command::new(msopprof);
    command.env("ASCEND_HOME_PATH", home).args(["simulator", &format!("--soc-version={SOC}")]);
    command.arg(format!("--export={}", logs(INSTRUCTIONS).display()));
    let theirs = bench.measure(command.arg(format!("--output={}", bench.output().display())))?;
    let table = |cost: &Cost| {
        Vec::from_iter(cost.stdout.lines().filter(|it| it.starts_with("core")).map(String::from))
    };
    ensure!(
        table(&theirs) == table(&rounds[0].0),
        "msopprof's table is not ours:\n{}",
        theirs.stdout
    );
    figure("msopprof, CPU time", theirs.cpu_s, "s");
    figure("msopprof, memory", theirs.peak_mib, "MiB");
    bench.at_most("kernscope / msopprof, CPU time in percent", 100.0 * cpu_s / theirs.cpu_s, 5.0);
    bench.at_most(
        "kernscope / msopprof, memory in percent",
        100.0 * peak_mib / theirs.peak_mib,
        5.0,
    );
    Ok(())
}

fn ours(bench: &Bench, logs: &Path, instructions: usize) -> Result<Cost> {
    let export = format!("--export={}", logs.display());
    let cost = bench
        .measure(&mut bench.under(&["op", "simulator", "--soc-version", SOC], export.as_ref()))?;
    let report: Value = serde_json::from_str(&bench.report(&["--format=json"])?.stdout)?;
    let cores = report["simulations"][0]["cores"].as_array().into_iter().flatten();
    let whole = cores.filter(|core| core["instructions"] == instructions).count();
    ensure!(whole == CORES as usize, "only {whole} cores have all their instructions");
    Ok(cost)
}
