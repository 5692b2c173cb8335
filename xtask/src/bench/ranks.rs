//! The cost of summing up a large job.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use store::*;

use super::measure::{Bench, Cost, figure, median};

const RANKS: u32 = 256;
const RANKS_PER_HOST: u32 = 8;
const KERNELS: u32 = 50;
const SLOW_RANK: u32 = 77;

pub fn summary(bench: &mut Bench) -> Result<()> {
    println!("\n`report` of {RANKS} ranks of 100,000 launches, each on its own device");
    write_job(bench, 100_000, 1)?;
    let [wall_s, cpu_s, peak_mib] = measure(bench, 100_000)?;
    let mut on_one_core = Command::new("taskset");
    on_one_core.args(["-c", "0"]).arg(bench.kernscope().get_program());
    let serial_s = bench.measure(on_one_core.arg("report").arg(bench.output()))?.wall_s;
    bench.at_most("seconds", wall_s, 2.0);
    figure("CPU", cpu_s, "s");
    figure("on one core", serial_s, "s");
    bench.at_most("peak MiB", peak_mib, 256.0);
    let page = bench.output().join("page.html");
    let Cost { wall_s, peak_mib: page_mib, .. } = bench.report(&["-o", &page.to_string_lossy()])?;
    figure("the HTML page", wall_s, "s");
    figure("its peak memory", page_mib, "MiB");

    println!("\nThe same with 400,000 launches each");
    write_job(bench, 400_000, 1)?;
    let [_, more_cpu_s, more_mib] = measure(bench, 400_000)?;
    bench.at_most("CPU / CPU at 100,000", more_cpu_s / cpu_s, 4.8);
    bench.at_most("MiB more than at 100,000", more_mib - peak_mib, 16.0);

    println!("\n100,000 launches each, and {RANKS_PER_HOST} ranks to a device");
    write_job(bench, 100_000, RANKS_PER_HOST)?;
    let [wall_s, _, peak_mib] = measure(bench, 100_000)?;
    bench.at_most("seconds", wall_s, 3.0);
    bench.at_most("peak MiB", peak_mib, 256.0);
    Ok(())
}

/// Wall time, CPU time and peak memory.
fn measure(bench: &Bench, launches_each: u64) -> Result<[f64; 3]> {
    bench.require_launches(u64::from(RANKS) * launches_each)?;
    let report: Value = serde_json::from_str(&bench.report(&["--format=json"])?.stdout)?;
    ensure!(report["stragglers"][0]["rank"] == SLOW_RANK, "the straggler was not found");
    let costs = (0..3).map(|_| bench.report(&[])).collect::<Result<Vec<_>>>()?;
    let figures: [fn(&Cost) -> f64; 3] = [|it| it.wall_s, |it| it.cpu_s, |it| it.peak_mib];
    Ok(figures.map(|figure| median(costs.iter().map(figure).collect())))
}

/// Kernels last 5 to 250 us. Each launch adds up to 10% at random, in steps of 1 ns.
fn write_job(bench: &Bench, launches_each: u64, ranks_per_device: u32) -> Result<()> {
    bench.clear_output()?;
    let mut random = fastrand::Rng::with_seed(1);
    for rank in 0..RANKS {
        let (host, readings) =
            (format!("node{}", rank / RANKS_PER_HOST), vec![ClockReading::now()]);
        let membership = Membership { rank, size: RANKS, clock: host.clone(), host, readings };
        let ticket = Ticket { job: "bench".into(), job_recurs: false, membership };
        let folder = RunFolder::join(&bench.output(), Manifest::new(Vec::new(), None), ticket)?;
        let (mut part, index) = (folder.new_part(0), rank % RANKS_PER_HOST / ranks_per_device);
        let (runtime, name) = ("cuda".into(), "made".into());
        part.entry(&Entry::Process(Process { rank, job_size: Some(RANKS), ..Process::default() }));
        part.entry(&Entry::Device(
            0,
            Device { host: None, runtime, index, name, simulated: false },
        ));
        part.entry(&Entry::Stream(0, Stream { device: 0, number: 0 }));
        for kernel in 0..KERNELS {
            let name = format!("kernel_{kernel}");
            let work =
                Work::Kernel { kernel, global: [1, 0, 0], local: [0; 3], scope: 0, profile: None };
            part.entry(&Entry::Kernel(kernel, Kernel { name, binary: 0, matched: true }));
            part.entry(&Entry::Site(Site { tid: 1, stream: Some(0), work }));
        }
        let mut now_ns = 1_000_000;
        for site in (0..KERNELS).cycle().take(launches_each as usize) {
            let usual_ns = u64::from(site + 1) * if rank == SLOW_RANK { 5250 } else { 5000 };
            let span =
                Span { start_ns: now_ns, duration_ns: usual_ns + random.u64(..usual_ns / 10) };
            part.row(&Row { site, launch_ns: now_ns - 9000, bytes: 0, time: Ok(span) });
            now_ns = span.end_ns() + 2000;
        }
        part.finish()?;
        folder.close(Outcome::default())?;
    }
    Ok(())
}
