//! Turns a finished run into msopprof's tree of results.

use analysis::ascend::launch_in;
use analysis::{ProfileResult, Summary};
use store::dump::{self, BasicInfo, Dump, ResultFolder};
use store::{Error, Result, Run};

use super::{basic_info, console, files, simulator};

/// Moves each profiled launch to its place and writes its files there. One failure does not stop
/// the others: `each` gets a launch's console lines, or what went wrong.
pub fn write_results(run: &mut Run, summary: &mut Summary, each: &mut dyn FnMut(Result<String>)) {
    let describe = |result: &ProfileResult| {
        Dump::read_info(&run.path.join(&result.folder).join(dump::FOLDER)).unwrap_or_else(|_| {
            let symbol = run.simulation(result.folder.as_ref()).and_then(|it| it.symbol.clone());
            BasicInfo { name: symbol.unwrap_or(result.kernel.clone()), ..without_dump(result) }
        })
    };
    // The shape of the tree depends on all of the launches.
    let infos: Vec<_> = summary.profiles.iter().map(describe).collect();
    for (index, folder) in dump::result_folders(&infos).iter().enumerate() {
        let result = &mut summary.profiles[index];
        each(run.move_profile(index, &folder.path).and_then(|()| {
            result.folder = folder.path.to_string_lossy().into();
            match run.is_of_simulator() {
                true => Ok(console::unfinished_simulation(result)),
                false => write_launch(run, folder, result, &infos[index]),
            }
        }));
    }
    for (result, (folder, _)) in summary.simulations.iter_mut().zip(&run.simulations) {
        result.folder = folder.to_string_lossy().into();
    }
}

fn write_launch(
    run: &Run,
    folder: &ResultFolder,
    result: &ProfileResult,
    info: &BasicInfo,
) -> Result<String> {
    let path = run.path.join(&folder.path);
    // The dump is to stand by itself, and only the trace has the time of a launch that was not replayed.
    if !result.replayed
        && let Some(mut dump) = run.dump(&folder.path).transpose()?
    {
        dump.collection.traced_ns = result.duration_ns;
        dump.write(&path.join(dump::FOLDER))?;
    }
    let declined = result.reason.iter().map(|reason| {
        console::warning(&format!("{} was not replayed: {reason}", result.demangled))
    });
    let lines = match launch_in(run, &folder.path, None) {
        Some(launch) => {
            let launch =
                launch.map_err(|cause| Error::Unsupported { path: path.clone(), cause })?;
            files::write_launch(&launch, &path, &folder.csv_suffix)?;
            run.simulation(&folder.path)
                .map(|_| simulator::join_device_results(&path))
                .transpose()?;
            console::launch(&launch)
        }
        None => {
            let fields =
                basic_info::without_counters(info, result.duration_ns.map(|ns| ns as f32 / 1000.0));
            files::write_basic_info(&fields, false, &path, &folder.csv_suffix)?;
            console::basic_info(&fields)
        }
    };
    Ok(declined.chain([lines]).collect())
}

/// A launch on another runtime. Its blocks are its work-groups.
fn without_dump(result: &ProfileResult) -> BasicInfo {
    let groups = result.variant.as_ref().filter(|it| !it.local_size.is_empty()).and_then(|it| {
        let mut along = it
            .global_size
            .iter()
            .zip(&it.local_size)
            .map(|(all, each)| all.div_ceil(*each.max(&1)));
        along.try_fold(1u32, |all, more| all.checked_mul(more.try_into().ok()?))
    });
    BasicInfo {
        name: result.kernel.clone(),
        block_dim: groups,
        device: Some(result.device),
        pid: Some(result.pid),
        ..BasicInfo::default()
    }
}
