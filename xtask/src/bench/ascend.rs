//! The cost of tracing and profiling Ascend, on the software device.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use softnpu::Tally;

use super::measure::{Bench, Cost, figure, median};
use crate::softnpu::Ascend;

const ROUNDS: usize = 7;
const LAUNCHES: u64 = 2_000_000;
const MIB: f64 = (1 << 20) as f64;

struct Program<'a> {
    ascend: &'a Ascend,
    path: std::path::PathBuf,
}

impl<'a> Program<'a> {
    fn build(bench: &Bench, ascend: &'a Ascend, name: &str) -> Result<Self> {
        let source = format!("tests/programs/ascend/{name}.c");
        Ok(Self {
            ascend,
            path: ascend.compile(bench.workspace, &source, &format!("ascend_{name}"))?,
        })
    }

    /// Bare if `mode` is empty.
    fn command(&self, bench: &Bench, mode: &[&str], arguments: &str) -> Result<Command> {
        bench.clear_output()?;
        let mut command =
            if mode.is_empty() { Command::new(&self.path) } else { bench.under(mode, &self.path) };
        command.args(arguments.split(' ')).env("LD_LIBRARY_PATH", &self.ascend.library_path);
        Ok(command)
    }

    fn run(&self, bench: &Bench, mode: &[&str], arguments: &str) -> Result<Cost> {
        bench.measure(self.command(bench, mode, arguments)?.env("SOFTNPU_PACE", "instant"))
    }
}

pub fn trace_cost(bench: &mut Bench) -> Result<()> {
    let ascend = Ascend::build(bench.workspace)?;
    let runtime =
        if ascend.runtime.is_real() { "the real runtime" } else { "the stand-in runtime" };
    println!("\n{LAUNCHES} Ascend launches on {runtime}, as the whole command's wall time");
    let launches = Program::build(bench, &ascend, "launches")?;
    let (mut bare, mut traced, mut peak_mib) = (Vec::new(), Vec::new(), 0.0f64);
    for _ in 0..ROUNDS {
        bare.push(launches.run(bench, &[], &LAUNCHES.to_string())?.wall_s);
        let cost = launches.run(bench, &["trace"], &LAUNCHES.to_string())?;
        bench.require_launches(LAUNCHES)?;
        traced.push(cost.wall_s);
        peak_mib = peak_mib.max(cost.peak_mib);
    }
    let [bare, traced] = [bare, traced].map(median);
    figure("bare", bare, "s");
    figure("kernscope trace, none lost", traced, "s");
    match ascend.runtime.is_real() {
        true => bench.at_most("kernscope / bare", traced / bare, 1.25),
        false => figure("kernscope / bare", traced / bare, "(the target is for the real runtime)"),
    }
    let fewer = launches.run(bench, &["trace"], &(LAUNCHES / 4).to_string())?;
    figure("peak memory", peak_mib, "MiB");
    bench.at_most("against a quarter of the launches", peak_mib / fewer.peak_mib, 1.25);

    let idle = Program::build(bench, &ascend, "idle")?;
    let [bare, traced] = [&[][..], &["trace"]].map(|mode| idle.run(bench, mode, "10000"));
    bench.at_most(
        "% of a core added to an idle program",
        (traced?.cpu_s - bare?.cpu_s) * 10.0,
        1.0,
    );
    Ok(())
}

pub fn replay_cost(bench: &mut Bench) -> Result<()> {
    const ALL_MIB: f64 = 2048.0;
    const L2_MIB: f64 = 192.0;
    // One save, then a restore and an L2-sized copy for each of 11 passes, and a last restore.
    const MSOPPROF_MIB: f64 = 13.0 * ALL_MIB + 11.0 * L2_MIB;
    println!("\nBytes copied to profile a kernel that touches 16 MiB of 2 GiB");
    figure("msopprof, by its algorithm", MSOPPROF_MIB, "MiB");
    let ascend = Ascend::build(bench.workspace)?;
    let pools = Program::build(bench, &ascend, "pools")?;
    let tallied = |mode: &[&str], arguments| {
        let folder = tempfile::tempdir()?;
        bench
            .measure(pools.command(bench, mode, arguments)?.env("SOFTNPU_TALLY", folder.path()))?;
        Tally::read(folder.path())
    };
    let copied = |arguments| {
        let [bare, profiled] = [&[][..], &["profile"]].map(|mode| tallied(mode, arguments));
        let [bare, profiled] =
            [bare?, profiled?].map(|it| it.copied_bytes.values().sum::<u64>() as f64);
        anyhow::Ok((profiled - bare) / MIB)
    };
    let (apart, pooled) = (copied("128 16 16")?, copied("4 512 16")?);
    let passes = [
        "PipeUtilization",
        "ArithmeticUtilization",
        "L2Cache",
        "Memory",
        "MemoryL0",
        "MemoryUB",
        "ResourceConflictRatio",
    ]
    .map(|group| {
        Ok(tallied(&["profile", "--warm-cache=on", "--aic-metrics", group], "1 1 1")?
            .pmu_passes()
            .count())
    });
    let most_passes =
        passes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or(0);
    figure("kernscope, in 128 allocations", apart, "MiB");
    bench.at_most("kernscope / msopprof", apart / MSOPPROF_MIB, 0.2);
    figure("kernscope, in 4 pools", pooled, "MiB");
    figure("kernscope / msopprof", pooled / MSOPPROF_MIB, "");
    bench.at_most("most passes of one group / msopprof's 10", most_passes as f64 / 10.0, 0.5);
    Ok(())
}

pub fn analysis_cost(bench: &mut Bench) -> Result<()> {
    println!("\nAnalysing profiled Ascend launches with all groups, by --export");
    let ascend = Ascend::build(bench.workspace)?;
    let named = Program::build(bench, &ascend, "named")?;
    named.run(
        bench,
        &["profile", "--aic-metrics=Roofline,Occupancy", "--warm-cache=on"],
        "1 mixed",
    )?;
    let run = std::fs::read_dir(bench.output())?
        .next()
        .transpose()?
        .map(|it| it.path())
        .unwrap_or_default();
    let dumps = tempfile::tempdir()?;
    let (mut made, mut each) = (0, Vec::new());
    for launches in [500, 5000] {
        (made..launches)
            .try_for_each(|n| link_files(&run.join("dump"), &dumps.path().join(n.to_string())))?;
        made = launches;
        let cost = bench.measure(
            &mut bench.under(&["op"], format!("--export={}", dumps.path().display()).as_ref()),
        )?;
        figure(&format!("{launches} launches"), cost.cpu_s, "s of CPU");
        each.push(cost.cpu_s / f64::from(launches));
    }
    bench.at_most("time for each of 5000 / for each of 500", each[1] / each[0], 1.3);
    Ok(())
}

fn link_files(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir(to)?;
    for file in std::fs::read_dir(from)? {
        let file = file?;
        std::os::unix::fs::symlink(file.path(), to.join(file.file_name()))?;
    }
    Ok(())
}
