//! Measures kernscope beside the floor and its peers, and holds it to its targets.
//! `docs/performance.md` gives the method.

mod measure;
mod opencl;

use anyhow::{Result, ensure};

use self::measure::Bench;
use crate::workspace::Workspace;

type Group = (&'static str, fn(&mut Bench) -> Result<()>);

const GROUPS: &[Group] =
    &[("launch", opencl::launch_cost), ("scale", opencl::scale), ("start", opencl::child_start)];

pub fn run(workspace: &Workspace, chosen: &[String]) -> Result<()> {
    let names: Vec<_> = GROUPS.iter().map(|group| group.0).collect();
    ensure!(chosen.iter().all(|it| names.contains(&it.as_str())), "the groups are {names:?}");
    let mut bench = Bench::new(workspace)?;
    for (name, group) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            group(&mut bench)?;
        }
    }
    ensure!(bench.missed == 0, "{} targets were missed", bench.missed);
    Ok(())
}
