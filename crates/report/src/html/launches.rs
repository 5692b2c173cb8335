//! The page's profiled launches.

use analysis::picture::Picture;
use analysis::{ProfileResult, Summary};
use serde_json::{Value, json};
use store::Run;

use super::kernels::SHORT_NAME;
use crate::shorten;
use crate::text::{metric, verdict, work_sizes};

pub fn data(run: &Run, summary: &Summary) -> impl ExactSizeIterator<Item = Value> {
    summary.profiles.iter().map(|it| profile(run, it))
}

fn profile(run: &Run, profile: &ProfileResult) -> Value {
    let metrics =
        profile.metrics.iter().map(|(name, &value)| [name.clone(), metric(name, Some(value))]);
    let reason = profile.reason.iter().map(|why| format!("It was not replayed: {why}."));
    let chosen = run.manifest.profile.iter().flat_map(|options| &options.chosen);
    let why = chosen.filter(|it| it.kernel == profile.kernel).map(|it| it.why.clone());
    let mut picture = Picture::of(run, profile);
    picture
        .advice
        .splice(..0, analysis::findings::about_roof(profile).map(|(_, usual)| usual.into()));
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
        "notes": Vec::from_iter(reason.chain(profile.notes.iter().cloned()).chain(why)),
        "metrics": Vec::from_iter(metrics),
        "tables": [],
        "picture": picture,
    })
}
