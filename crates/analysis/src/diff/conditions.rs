//! What, besides the code, differs between two runs.

use std::collections::BTreeSet;

use store::Run;

use crate::{Mode, ProfileResult, Summary};

/// Clocks wander by less than this from launch to launch.
const SAME_FREQUENCY: f64 = 0.02;

const PROFILES_ASKED: usize = 20;

pub fn warnings(sides: [(&Run, &Summary); 2]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut compare = |what: &str, values: [Option<String>; 2]| match values {
        [Some(before), Some(after)] if before != after => {
            warnings.push(format!("The runs differ in {what}: {before} before, {after} after."));
        }
        _ => {}
    };
    compare("device", sides.map(|(_, summary)| devices(summary)));
    let mode = |summary: &Summary| if summary.mode == Mode::Trace { "trace" } else { "profile" };
    compare("mode", sides.map(|(_, summary)| Some(mode(summary).into())));
    let cache =
        |run: &Run| Some(if run.manifest.profile.as_ref()?.warm_cache { "warm" } else { "cold" });
    compare("cache mode", sides.map(|(run, _)| cache(run).map(String::from)));
    if let [Some(before), Some(after)] = sides.map(megahertz)
        && (after - before).abs() > before * SAME_FREQUENCY
    {
        compare("frequency", [before, after].map(|it| Some(format!("{it:.0} MHz"))));
    }
    for ((_, summary), which) in sides.into_iter().zip(["first", "second"]) {
        if summary.simulated || summary.partial || summary.lost > 0 || summary.kernels.is_empty() {
            warnings.extend(summary.notes.iter().map(|note| format!("Of the {which} run: {note}")));
        }
        if let Some(launch) = summary.simulations.first() {
            let source =
                if launch.stand_in { "a stand-in for the simulator" } else { "the simulator" };
            warnings.push(format!("SIMULATED: the {which} run has figures from {source}."));
        }
        if let Some(status @ 1..) = summary.exit_status {
            warnings.push(format!("The {which} run's program ended with status {status}."));
        }
    }
    warnings
}

fn devices(summary: &Summary) -> Option<String> {
    let simulated = summary.simulations.iter().map(|it| format!("a simulated {}", it.soc));
    let named =
        summary.devices.iter().map(|it| format!("{} {}", it.device.runtime, it.device.name));
    named
        .chain(simulated)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .reduce(|all, next| all + " and " + &next)
}

fn megahertz((run, summary): (&Run, &Summary)) -> Option<f64> {
    let of = |profile: &ProfileResult| {
        let on_npu = || run.dump(profile.folder.as_ref())?.ok()?.info.current_mhz.map(f64::from);
        profile.metrics.get("core_mhz").copied().or_else(on_npu)
    };
    super::mean(summary.profiles.iter().take(PROFILES_ASKED).filter_map(of))
}
