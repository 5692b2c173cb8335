//! Stores what was collected of an Ascend launch as its `dump/` folder.

use protocol::ascend::Collected;
use store::dump::{self, BasicInfo, Collection, Dump, Pass};
use store::{Profile, RunFolder};

pub fn write(
    run: &RunFolder,
    folder: &std::path::Path,
    profile: &Profile,
    groups: Option<&str>,
    collected: Collected,
) -> store::Result<()> {
    let folder = run.path().join(folder).join(dump::FOLDER);
    if !collected.binary.is_empty() {
        dump::write_kernel(&folder, &collected.binary, collected.address)?;
    }
    let info = BasicInfo {
        name: String::from_utf8_lossy(&collected.symbol).into(),
        soc: collected.soc,
        block_dim: Some(collected.blocks),
        device: Some(profile.device),
        pid: Some(profile.pid),
        current_mhz: collected.current_mhz,
        rated_mhz: collected.rated_mhz,
        is_mc2: collected.is_mc2,
        is_lccl: collected.is_lccl,
        has_simt: collected.has_simt,
    };
    let (passes, counters) = (collected.passes.into_iter())
        .map(|it| {
            (
                Pass { cube: it.events.cube, vector: it.events.vector, task: Some(it.task) },
                it.records,
            )
        })
        .unzip();
    let groups = groups
        .or(run.manifest().profile.as_ref().map(|it| &*it.metrics))
        .unwrap_or_default()
        .split_terminator(',');
    let collection = Collection {
        groups: Some(groups.map(String::from).collect()),
        passes,
        timed: collected.timed,
        counter_khz: collected.counter_khz,
        cube_cores: collected.cube_cores,
        memory_vendor: collected.memory_vendor,
        simulated: collected.simulated,
        ..Collection::default()
    };
    let Collected { task_log, l2, stamps, ai_cpu, .. } = collected;
    Dump { info, collection, counters, task_log, l2, stamps, ai_cpu }.write(&folder)
}
