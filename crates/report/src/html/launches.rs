//! The page's profiled launches.

use std::collections::HashMap;

use analysis::picture::Picture;
use analysis::simulator::SimulationResult;
use analysis::{ProfileResult, Summary};
use serde_json::{Value, json};
use store::Run;

use super::kernels::SHORT_NAME;
use crate::text::{metric, verdict, work_sizes};
use crate::{shorten, simulations};

const CORES_SHOWN: usize = 12;

pub fn data(run: &Run, summary: &Summary) -> impl ExactSizeIterator<Item = Value> {
    let simulations: HashMap<_, _> =
        summary.simulations.iter().map(|it| (&it.folder, it)).collect();
    // Logs that were exported belong to no profile.
    let exported = if summary.profiles.is_empty() { summary.simulations.len() } else { 0 };
    (0..summary.profiles.len() + exported).map(move |index| match summary.profiles.get(index) {
        None => simulated(&summary.simulations[index]),
        Some(it) => match simulations.get(&it.folder) {
            Some(simulation) if run.is_of_simulator() => simulated(simulation),
            simulation => profile(run, it, simulation.copied()),
        },
    })
}

fn simulated(launch: &SimulationResult) -> Value {
    let mut picture = Picture::default();
    picture.add_simulation(launch);
    json!({
        "short": shorten::name(&launch.title(), SHORT_NAME),
        "facts": [],
        "duration_ns": launch.duration_ns,
        "notes": Vec::from_iter(simulation_notes(launch)),
        "metrics": [],
        "tables": simulations::tables(launch, CORES_SHOWN),
        "picture": picture,
    })
}

fn simulation_notes(launch: &SimulationResult) -> impl Iterator<Item = String> {
    [format!("It {}.", simulations::outcome(launch))].into_iter().chain(launch.notes.clone())
}

fn profile(run: &Run, profile: &ProfileResult, simulation: Option<&SimulationResult>) -> Value {
    let metrics =
        profile.metrics.iter().map(|(name, &value)| [name.clone(), metric(name, Some(value))]);
    let reason = profile.reason.iter().map(|why| format!("It was not replayed: {why}."));
    let chosen = run.manifest.profile.iter().flat_map(|options| &options.chosen);
    let why = chosen.filter(|it| it.kernel == profile.kernel).map(|it| it.why.clone());
    let mut picture = Picture::of(run, profile);
    picture.advice.splice(..0, profile.roofline.iter().map(|it| it.bound.remedy().into()));
    simulation.inspect(|it| picture.add_simulation(it));
    let mut tables = super::tables::data(profile, &picture);
    let simulated = simulation.into_iter().flat_map(|it| simulations::tables(it, CORES_SHOWN));
    tables.extend(simulated.map(|table| json!(table)));
    let of_simulation = simulation.into_iter().flat_map(simulation_notes);
    json!({
        "short": shorten::name(&profile.demangled, SHORT_NAME),
        "facts": [
            profile.variant.as_ref().map(work_sizes),
            format!("device {}", profile.device),
            (profile.samples_ns.len() > 1).then(|| format!("median of {} replays", profile.samples_ns.len())),
        ],
        "duration_ns": profile.duration_ns,
        "spread_ns": profile.spread_ns,
        "verdict": profile.roofline.as_ref().map(verdict),
        "notes": Vec::from_iter(reason.chain(profile.notes.iter().cloned()).chain(why).chain(of_simulation)),
        "metrics": Vec::from_iter(metrics),
        "tables": tables,
        "picture": picture,
    })
}
