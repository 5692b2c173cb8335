//! The cost of counting a kernel's work, beside Oclgrind.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::measure::{Bench, figure, median};
use crate::install;

const KERNELS: &str = "tests/programs/kernels/counted.cl";
const PRODUCT: &str = "product 256x256 16x16 f65536 f65536 f65536 256";
const ROUNDS: usize = 7;

/// Short kernels show the cost of the flush.
const OTHERS: [&str; 5] = [
    "saxpy 4194304 256 f4194304 f4194304 1.7 4194000",
    "transpose 1024x1024 16x16 f1048576 f1048576 1024",
    "reduce 1048576 256 f1048576 f4096 l1024",
    "histogram 1048576 256 i1048576 i4",
    "helpers 1048576 256 f1048576 f1048576 f1048576",
];

pub fn beside_oclgrind(bench: &mut Bench) -> Result<()> {
    install::system_packages(bench.workspace, &[install::OPENCL, install::COUNTING].concat())?;
    let program =
        bench.workspace.compile_c("tests/programs/run_kernel.c", "run_kernel", &["-lOpenCL"])?;
    println!("A 256x256 matrix product");
    let mut oclgrind = Command::new("oclgrind");
    let theirs =
        bench.measure(launching(bench, oclgrind.arg("--inst-counts").arg(&program), PRODUCT))?;
    ensure!(theirs.stdout.contains("load global (134217728 bytes)"), "Oclgrind counted otherwise");
    figure("Oclgrind, whole command", theirs.wall_s, "s");

    for groups in ["MemoryDetail", "MemoryDetail,Source,Roofline"] {
        let cold = (0..5).map(|_| {
            bench.clear_output()?;
            let mut command = bench.under(&["profile", "--aic-metrics", groups], &program);
            for variable in ["KERNSCOPE_CACHE_DIR", "POCL_CACHE_DIR"] {
                command.env(variable, bench.output().join(variable));
            }
            let cost = bench.measure(launching(bench, &mut command, PRODUCT))?;
            ensure!(
                profile(bench)?["metrics"]["global_load_bytes"] == 134_217_728.0,
                "kernscope counted otherwise"
            );
            Ok(cost.wall_s)
        });
        let cold = median(cold.collect::<Result<_>>()?);
        figure(&format!("{groups}, cold caches"), cold, "s");
        bench.at_most("  as a percentage of Oclgrind's", 100.0 * cold / theirs.wall_s, 10.0);
    }
    let (pass_s, ratio) = counting_pass(bench, &program, PRODUCT)?;
    figure("counting pass", pass_s * 1e3, "ms");
    bench.at_most("  as a percentage of Oclgrind's command", 100.0 * pass_s / theirs.wall_s, 0.2);
    bench.at_most("  over the plain kernel", ratio, 2.0);

    println!("Counting pass over the plain kernel");
    for launch in OTHERS {
        let (_, ratio) = counting_pass(bench, &program, launch)?;
        bench.at_most(launch.split(' ').next().unwrap_or_default(), ratio, 2.0);
    }
    Ok(())
}

/// Its seconds, and its time over the plain kernel's.
fn counting_pass(bench: &Bench, program: &Path, launch: &str) -> Result<(f64, f64)> {
    let round = |_| {
        bench.clear_output()?;
        let mut command =
            bench.under(&["profile", "--plugin=memory", "--plugin=operations"], program);
        // The pass is one sample, and a second thread joins a short one late, or not at all.
        command.env("POCL_MAX_PTHREAD_COUNT", "1");
        bench.measure(launching(bench, &mut command, launch))?;
        let profile = profile(bench)?;
        let pass = profile["instrumented_passes"][0]["duration_ns"].as_f64();
        let (pass, plain) =
            pass.zip(profile["duration_ns"].as_f64()).context("no counting pass")?;
        Ok((pass / 1e9, pass / plain))
    };
    let (seconds, ratios) = (0..ROUNDS).map(round).collect::<Result<(Vec<_>, Vec<_>)>>()?;
    Ok((median(seconds), median(ratios)))
}

fn launching<'a>(bench: &Bench, command: &'a mut Command, launch: &str) -> &'a mut Command {
    let mut words = launch.split(' ');
    command.arg(bench.workspace.shell.current_dir().join(KERNELS));
    command.args(words.next()).arg("").args(words)
}

fn profile(bench: &Bench) -> Result<Value> {
    let mut report: Value = serde_json::from_str(&bench.report(&["--format=json"])?.stdout)?;
    Ok(report["profiles"][0].take())
}
