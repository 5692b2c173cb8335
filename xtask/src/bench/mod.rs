//! Measures kernscope beside the floor and its peers, and holds it to its targets.
//! `docs/performance.md` gives the method.

mod ascend;
mod commands;
mod counting;
mod cuda;
mod measure;
mod opencl;
mod ranks;
mod reports;
mod simulator;

use anyhow::{Result, ensure};

use self::measure::Bench;
use crate::workspace::Workspace;

type Group = (&'static str, fn(&mut Bench) -> Result<()>);

const GROUPS: &[Group] = &[
    ("launch", opencl::launch_cost),
    ("scale", opencl::scale),
    ("start", opencl::child_start),
    ("commands", commands::each),
    ("counting", counting::beside_oclgrind),
    ("ascend-trace", ascend::trace_cost),
    ("ascend-replay", ascend::replay_cost),
    ("ascend-analysis", ascend::analysis_cost),
    ("simulator", simulator::analysis),
    ("reports", reports::formats),
    ("ranks", ranks::summary),
    ("diff", reports::diff_gate),
];

/// These run only when they are named.
const GPU_GROUPS: &[Group] =
    &[("cuda-trace", cuda::launch_cost), ("cuda-profile", cuda::profile_cost)];

pub fn run(workspace: &Workspace, chosen: &[String]) -> Result<()> {
    let names: Vec<_> = GROUPS.iter().chain(GPU_GROUPS).map(|group| group.0).collect();
    ensure!(chosen.iter().all(|it| names.contains(&it.as_str())), "the groups are {names:?}");
    let mut bench = Bench::new(workspace)?;
    let is_chosen = |group: &&Group| chosen.iter().any(|it| it == group.0);
    let usual = GROUPS.iter().filter(|group| chosen.is_empty() || is_chosen(group));
    for (_, group) in usual.chain(GPU_GROUPS.iter().filter(is_chosen)) {
        group(&mut bench)?;
    }
    ensure!(bench.missed == 0, "{} targets were missed", bench.missed);
    Ok(())
}
