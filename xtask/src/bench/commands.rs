//! The whole time of each command, on a small and a large launch.

use std::process::Command;

use anyhow::Result;

use super::measure::{Bench, figure, median};
use crate::install;

const ROUNDS: usize = 5;
/// The floats in each of two buffers, and the launches.
const SIZES: [[&str; 2]; 2] = [["4096", "200"], ["8000000", "6"]];
/// `APP` is the program, and `RUN` the run of the last line that had one.
const LINES: [&str; 12] = [
    "trace APP",
    "trace --watch saxpy APP",
    "profile APP",
    "profile --top 1 APP",
    "profile --launch-count 5 APP",
    "profile --aic-metrics MemoryDetail,Source,Roofline APP",
    "profile --launch-count 5 --aic-metrics MemoryDetail APP",
    "report RUN",
    "report --format html RUN",
    "diff RUN RUN",
    "profile --capture APP",
    "replay RUN",
];

pub fn each(bench: &mut Bench) -> Result<()> {
    install::system_packages(bench.workspace, &[install::OPENCL, install::COUNTING].concat())?;
    let program = bench.workspace.compile_c("tests/programs/saxpy.c", "saxpy", &["-lOpenCL"])?;
    for arguments in SIZES {
        println!("\nsaxpy on {} floats, {} times", arguments[0], arguments[1]);
        time(bench, "the bare program", || {
            let mut command = Command::new(&program);
            command.args(arguments);
            Ok(command)
        })?;
        for line in LINES {
            time(bench, line, || {
                let mut command = bench.kernscope();
                for word in line.split(' ') {
                    match word {
                        "RUN" => command.arg(bench.output()),
                        "APP" => {
                            bench.clear_output()?;
                            command
                                .arg("--output")
                                .args([&bench.output(), &program])
                                .args(arguments)
                        }
                        _ => command.arg(word),
                    };
                }
                Ok(command)
            })?;
        }
    }
    println!("\nWith no program");
    for word in ["env", "doctor"] {
        time(bench, word, || {
            let mut command = bench.kernscope();
            command.arg(word).current_dir(bench.output());
            Ok(command)
        })?;
    }
    Ok(())
}

/// The median leaves out the first round, which fills the caches.
fn time(bench: &Bench, what: &str, command: impl Fn() -> Result<Command>) -> Result<()> {
    let rounds = (0..ROUNDS).map(|_| Ok(bench.measure(&mut command()?)?.wall_s));
    figure(what, 1e3 * median(rounds.collect::<Result<_>>()?), "ms");
    Ok(())
}
