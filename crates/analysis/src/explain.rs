//! Says why a result is empty or partial.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use store::{NoTime, ProfileOptions, Run};

use crate::Summary;

pub const SIMULATED: &str = "SIMULATED: these figures are from a software device, not from an NPU.";
/// Starts each note that says what is missing from a run.
pub const PARTIAL: &str = "The run is partial";
const NOT_REACHED: &str = "It was not profiled, because this run did not come to that launch: \
    the program's input, its build or its autotuner's choice differs from the trace's, or it \
    is an AI CPU kernel.";

pub fn notes(
    run: &Run,
    summary: &Summary,
    problems: &[String],
    untimed_launches: &BTreeMap<NoTime, u64>,
) -> Vec<String> {
    let mut notes = Vec::from_iter(summary.simulated.then(|| SIMULATED.to_owned()));
    notes.extend(problems.iter().map(|it| format!("{PARTIAL}: {it}.")));
    notes.extend(summary.job.notes(run));
    notes.extend(run.manifest.outcome.iter().flat_map(|outcome| outcome.notes.clone()));
    notes.extend(run.parts.iter().flat_map(|part| part.notes.clone()).collect::<BTreeSet<_>>());
    for part in run.parts.iter().filter(|part| part.dropped != store::Dropped::default()) {
        notes.push(format!(
            "Process {} dropped the records of {} and {}: kernscope did not keep up.",
            part.process.pid,
            launches(part.dropped.launches),
            counted(part.dropped.transfers, "transfer", "transfers"),
        ));
    }
    for (why, &count) in untimed_launches {
        let why = match why {
            NoTime::NeverArrived => "the process ended first, or the record was dropped",
            NoTime::Failed => "the device reported a failure",
            NoTime::Unavailable => "the driver gave none",
        };
        notes.push(format!("No device time for {}: {why}.", launches(count)));
    }
    let unattributed = summary.ranges.iter().filter(|range| !range.attributed);
    let unattributed: Vec<_> = unattributed.map(|range| range.label.name.as_str()).collect();
    if !unattributed.is_empty() {
        notes.push(format!(
            "No kernels can be attributed to these ranges, because other threads make the \
             launches: {}.",
            listed(unattributed),
        ));
    }
    let chosen = run.manifest.profile.as_ref().map_or(&[][..], |options| &options.chosen);
    for store::Chosen { kernel, why } in chosen {
        let was_reached = summary.profiles.iter().any(|profile| profile.kernel == *kernel);
        notes.push(if was_reached { why.clone() } else { format!("{why} {NOT_REACHED}") });
    }
    if !summary.kernels.is_empty() {
        notes.extend(summary.watch.as_ref().and_then(|it| it.note(&summary.kernels)));
        notes.extend(run.manifest.profile.as_ref().and_then(|it| too_few(run, summary, it)));
    } else if !summary.partial && summary.profiles.is_empty() && summary.simulations.is_empty() {
        notes.push(no_launches(run).into());
    }
    notes
}

fn no_launches(run: &Run) -> &'static str {
    if run.parts.is_empty() && run.manifest.ranks.is_some() {
        "No launches: no rank that --ranks admits used a runtime."
    } else if run.parts.is_empty() {
        "No launches: no runtime was loaded and used by the program or its children. \
         A static or setuid program, or a cleared environment, keeps kernscope out."
    } else {
        "No launches: the program used a runtime, but launched no kernel while it was recorded."
    }
}

fn too_few(run: &Run, summary: &Summary, options: &ProfileOptions) -> Option<String> {
    let (selected, wanted) = (summary.profiles.len(), options.launch_count);
    if selected >= wanted as usize || !options.chosen.is_empty() {
        return None;
    }
    let defined = run.parts.iter().flat_map(|part| part.kernels.values());
    let matched: HashSet<_> = defined.filter(|it| it.matched).map(|it| &it.name).collect();
    let matching = summary.kernels.iter().filter(|kernel| matched.contains(&kernel.name));
    let matching: u64 = matching.map(|kernel| kernel.stats.launches).sum();
    if let (Some(pattern), 0) = (&options.kernel_name, matching) {
        let seen = listed(summary.kernels.iter().map(|it| it.name.as_str()).collect());
        return Some(format!("No kernel name matched '{pattern}'. Names seen: {seen}."));
    }
    let mut note = format!("Profiled {selected} of {wanted} wanted: the program made ");
    note += &counted(matching, "matching launch", "matching launches");
    for (option, count) in [
        ("--launch-skip-before-match", options.launch_skip_before_match),
        ("--launch-skip", options.launch_skip),
    ] {
        if count > 0 {
            note += &format!(", and {option} skipped up to {count} per process and device");
        }
    }
    if let Some(wanted) = &options.ranges {
        let seen = listed(summary.ranges.iter().map(|it| it.label.name.as_str()).collect());
        let which = if wanted.is_empty() { "a range".into() } else { wanted.join(" or ") };
        note += &format!(". --mstx admits only those inside {which}. Ranges seen: {seen}");
    }
    Some(note + ".")
}

pub(crate) fn listed(names: Vec<&str>) -> String {
    const SHOWN: usize = 20;
    match names.len() {
        0 => "none".into(),
        1..=SHOWN => names.join(", "),
        count => format!("{} and {} more", names[..SHOWN].join(", "), count - SHOWN),
    }
}

fn launches(count: u64) -> String {
    counted(count, "launch", "launches")
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
