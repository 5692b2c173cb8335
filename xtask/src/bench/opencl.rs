//! The cost of tracing OpenCL.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::measure::{Bench, Cost, figure, median};
use crate::install;

const ROUNDS: usize = 7;

pub struct Programs {
    launches: PathBuf,
    floor: PathBuf,
    null_driver: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Bare,
    Floor,
    Kernscope,
    PeerTimeline,
    PeerTotals,
}

#[derive(Clone, Copy)]
pub struct Load {
    pub on_pocl: bool,
    pub threads: u64,
    pub launches_each: u64,
    pub wait_every: u64,
}

impl Programs {
    pub fn build(bench: &Bench) -> Result<Self> {
        install::system_packages(bench.workspace, install::OPENCL)?;
        let build = |name: &str, flags: &[&str]| {
            bench.workspace.compile_c(&format!("xtask/bench/{name}.c"), name, flags)
        };
        Ok(Self {
            launches: build("launches", &["-lOpenCL"])?,
            floor: build("floor", &["-shared", "-fPIC", "-lOpenCL", "-ldl"])?,
            null_driver: build("null_driver", &["-shared", "-fPIC"])?,
        })
    }

    pub fn run(&self, bench: &Bench, tool: Tool, load: Load) -> Result<Cost> {
        let peer = |flags: &[&str]| {
            let mut command = Command::new(std::env::var_os("CLILOADER").unwrap_or_default());
            command.args(flags).arg("--dump-dir").arg(bench.output()).arg(&self.launches);
            command
        };
        let mut command = match tool {
            Tool::Bare | Tool::Floor => Command::new(&self.launches),
            Tool::Kernscope => bench.under(&["trace"], &self.launches),
            Tool::PeerTimeline => peer(&["-d", "-cdt"]),
            Tool::PeerTotals => peer(&["-d"]),
        };
        if tool == Tool::Floor {
            command.env("LD_PRELOAD", &self.floor);
        }
        if !load.on_pocl {
            command.env("OCL_ICD_VENDORS", &self.null_driver);
        }
        command.args([load.launches_each, load.threads, load.wait_every].map(|it| it.to_string()));
        bench.clear_output()?;
        let cost = bench.measure(&mut command)?;
        if tool == Tool::Kernscope {
            bench.require_launches(load.threads * load.launches_each)?;
        }
        Ok(cost)
    }
}

pub fn launch_cost(bench: &mut Bench) -> Result<()> {
    let programs = Programs::build(bench)?;
    let mut tools = vec![Tool::Bare, Tool::Floor, Tool::Kernscope];
    match std::env::var_os("CLILOADER") {
        Some(_) => tools.extend([Tool::PeerTimeline, Tool::PeerTotals]),
        None => println!("Set CLILOADER to compare with the OpenCL Intercept Layer."),
    }
    let mut lead_with_one_thread = None;
    for (on_pocl, threads) in [(false, 1), (false, 2), (true, 1), (true, 2)] {
        let (driver, launches_each) =
            if on_pocl { ("PoCL", 30_000) } else { ("null driver", 1_000_000) };
        println!("\nTime added to a launch: {driver}, {threads} x {launches_each} launches");
        let load = Load { on_pocl, threads, launches_each, wait_every: 100 };
        // The tools take turns, so that a drift of the machine hits all alike.
        let mut samples = vec![Vec::new(); tools.len()];
        for _ in 0..ROUNDS {
            for (&tool, samples) in tools.iter().zip(&mut samples) {
                samples.push(programs.run(bench, tool, load)?.printed()?);
            }
        }
        let times: Vec<_> = samples.into_iter().map(median).collect();
        let added: Vec<_> = times.iter().map(|time| time - times[0]).collect();
        figure("a bare launch", times[0], "ns");
        let labels =
            ["floor", "kernscope trace", "Intercept Layer, timeline", "Intercept Layer, totals"];
        labels.iter().zip(&added[1..]).for_each(|(label, &ns)| figure(label, ns, "ns added"));
        if on_pocl {
            // There the floor is smaller than the scheduler's noise, and no ratio to it is stable.
            figure("a traced launch / a bare one", times[2] / times[0], "");
            continue;
        }
        // Without a core to spare, the controller's work counts against the program's threads.
        if std::thread::available_parallelism()?.get() as u64 > threads {
            bench.at_most("kernscope / floor", added[2] / added[1], 1.3);
        } else {
            figure(
                "kernscope / floor",
                added[2] / added[1],
                "with no core left for the controller",
            );
        }
        if let Some(peer) = added.get(3) {
            let lead = peer / added[2];
            figure("Intercept Layer's timeline / kernscope", lead, "");
            match lead_with_one_thread {
                Some(before) => {
                    bench.at_most("lead with one thread / with two", before / lead, 1.0)
                }
                None => lead_with_one_thread = Some(lead),
            }
        }
    }
    Ok(())
}

pub fn scale(bench: &mut Bench) -> Result<()> {
    let programs = Programs::build(bench)?;
    println!("\n10 million launches from two threads that never wait, none lost");
    let load = |launches_each| Load { on_pocl: false, threads: 2, launches_each, wait_every: 0 };
    let small = programs.run(bench, Tool::Kernscope, load(500_000))?;
    let large = programs.run(bench, Tool::Kernscope, load(5_000_000))?;
    let summary = bench.report(&[])?;
    // `trace` ends with a summary of its own.
    let tracing_cpu_s = large.cpu_s - summary.cpu_s;
    figure("wall time of `trace`", large.wall_s, "s");
    figure("CPU of the tracing", tracing_cpu_s, "s");
    figure("CPU of the summary", summary.cpu_s, "s");
    figure("peak memory", large.peak_mib, "MiB");
    bench.at_most("memory / memory at 1 million", large.peak_mib / small.peak_mib, 1.2);
    bench.at_most("bytes a launch on disk", bench.output_bytes()? as f64 / 1e7, 12.0);
    bench.at_most("CPU of the summary / of the tracing", summary.cpu_s / tracing_cpu_s, 1.0 / 3.0);
    Ok(())
}

pub fn child_start(bench: &mut Bench) -> Result<()> {
    let spawns = bench.workspace.compile_c("xtask/bench/spawns.c", "spawns", &[])?;
    println!("\nA child process that launches nothing");
    let bare = bench.measure(&mut Command::new(&spawns))?.printed()? / 1e6;
    let traced = bench.measure(&mut bench.under(&["trace"], &spawns))?.printed()? / 1e6;
    figure("bare", bare, "ms");
    bench.at_most("ms added", traced - bare, 1.0);
    Ok(())
}
