//! The Ascend launches of a stored run.

use std::path::Path;

use store::Run;

use super::launch::{Launch, analyse};
use super::timeline;
use crate::{MetricGroup, MetricGroups};

/// `None` unless the profile in `folder` has a dump. `traced_ns` stands in for a replay's time.
pub fn launch_in(
    run: &Run,
    folder: &Path,
    traced_ns: Option<u64>,
) -> Option<Result<Launch, String>> {
    Some(run.dump(folder)?.map_err(|error| error.to_string()).and_then(|mut dump| {
        dump.collection.traced_ns = dump.collection.traced_ns.or(traced_ns);
        let mut launch = analyse(&dump, wanted_groups(run).as_ref())?;
        let names = run.manifest.profile.as_ref().and_then(|it| it.stamp_names.as_ref());
        timeline::add(&mut launch, &dump, names);
        Ok(launch)
    }))
}

fn wanted_groups(run: &Run) -> Option<MetricGroups> {
    let options = run.manifest.profile.as_ref().filter(|it| !it.metrics_as_collected)?;
    MetricGroup::parse_list(&format!("BasicInfo,{}", options.metrics)).ok()
}
