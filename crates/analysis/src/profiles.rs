//! The result of one profiled launch.

use std::path::Path;

use store::{Profile, Run};

use crate::durations::Durations;
use crate::names::demangle;
use crate::simulator::SimulationResult;
use crate::{PluginTable, ProfileResult, Variant, ascend, cuda};

/// What the trace says of the program's own launch.
pub struct Selected {
    pub rank: u32,
    pub variant: Option<Variant>,
    pub traced_ns: Option<u64>,
}

pub fn result(run: &Run, folder: &Path, profile: &Profile, selected: Selected) -> ProfileResult {
    let (on_npu, mut notes) = match ascend::launch_in(run, folder, selected.traced_ns).transpose() {
        Ok(launch) => (launch, profile.notes.clone()),
        Err(cause) => (None, [&profile.notes[..], &[format!("No metrics: {cause}.")]].concat()),
    };
    // A dump from elsewhere is all that is known of its launch.
    let samples_ns = match &on_npu {
        Some(launch) if profile.samples_ns.is_empty() && profile.reason.is_none() => {
            &launch.samples_ns
        }
        _ => &profile.samples_ns,
    };
    let samples = samples_ns.iter().copied();
    let timing = samples.clone().collect::<Durations>().timing();
    let spread_ns = timing.median_ns.filter(|_| samples.len() > 1).and_then(|median| {
        samples.map(|sample| sample.abs_diff(median)).collect::<Durations>().timing().median_ns
    });
    let mut metrics = cuda::metrics(&profile.counters);
    let (mut roofline, mut advice) = (cuda::roofline(&profile.counters, &metrics), Vec::new());
    if let Some(launch) = &on_npu {
        let sentence = |text: &String| format!("{text}.");
        metrics = launch.metrics();
        notes.extend(launch.warnings.iter().map(sentence));
        advice.extend(
            launch
                .advice
                .iter()
                .chain(launch.occupancy.iter().flat_map(|it| &it.advice))
                .map(sentence),
        );
        match &launch.rooflines {
            Some(it) if it.roofline.points.is_empty() => {
                advice.insert(0, format!("{}.", it.verdict))
            }
            other => roofline = other.as_ref().map(|it| it.roofline.clone()),
        }
    }
    let simulation = run.simulation(folder).map(|it| SimulationResult::of(folder, it));
    let timeline = on_npu.as_ref().and_then(|launch| launch.timeline.clone());
    let timeline =
        timeline.map(|table| PluginTable { plugin: "timestamps".into(), table, sampled: None });
    let mut result = ProfileResult {
        kernel: profile.kernel.clone(),
        demangled: demangle(&profile.kernel),
        rank: selected.rank,
        pid: profile.pid,
        device: profile.device,
        variant: selected.variant,
        folder: folder.to_string_lossy().into(),
        capture: profile.capture.as_ref().map(|it| it.to_string_lossy().into()),
        replayed: profile.reason.is_none(),
        reason: profile.reason.clone(),
        duration_ns: timing
            .median_ns
            .or(selected.traced_ns)
            .or(simulation.as_ref().map(|it| it.duration_ns)),
        min_ns: timing.min_ns,
        max_ns: timing.max_ns,
        spread_ns,
        samples_ns: samples_ns.clone(),
        metrics,
        counters: profile.counters.clone(),
        roofline,
        advice,
        simulated: on_npu.as_ref().is_some_and(|launch| launch.simulated)
            || simulation.is_some_and(|it| it.stand_in),
        tables: timeline.into_iter().collect(),
        instrumented_passes: Vec::new(),
        notes,
    };
    profile.probed.iter().for_each(|probed| crate::probed::add(&mut result, probed));
    result
}
