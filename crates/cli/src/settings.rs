//! What the options of `profile` come to, for the program and for the run folder.

use analysis::MetricGroup;
use protocol::capture::Wanted;
use protocol::settings::{ProfileSettings, ReplayMode, Selection};

use crate::args::{ProfileOptions, Replay};

/// `run` counts the program's starts, from 0.
pub fn served(options: &ProfileOptions, run: u32) -> ProfileSettings {
    let selection = Selection {
        ranges: options.ranges(),
        skip_before_match: options.launch_skip_before_match,
        names: options.kernel_name.as_ref().map(|names| names.patterns.clone()),
        skip_after_match: options.launch_skip,
        count: options.launch_count,
        picks: options.top.picks.clone(),
    };
    let replay = match options.replay_mode {
        Replay::Kernel => ReplayMode::Kernel,
        Replay::Application => ReplayMode::Application(run),
        Replay::Range => ReplayMode::Range,
    };
    let &ProfileOptions { warm_up, kill, warm_cache, .. } = options;
    ProfileSettings {
        selection,
        replay,
        warm_up,
        repeat: options.repeats(),
        kill,
        warm_cache,
        cuda_counters: analysis::cuda::counters(&options.aic_metrics),
        capture: captured(options).filter(|_| run == 0),
        watch: None,
        ascend_counters: analysis::ascend::counter_plans(&options.aic_metrics),
        simulator: None,
    }
}

fn captured(options: &ProfileOptions) -> Option<Wanted> {
    let for_simulator = options.wants_timeline_detail().then_some(Wanted::Input);
    options.capture.then_some(Wanted::InputAndOutput).or(for_simulator)
}

pub fn stored(options: &ProfileOptions) -> store::ProfileOptions {
    let texts =
        |names: Vec<Vec<u8>>| names.iter().map(|it| String::from_utf8_lossy(it).into()).collect();
    store::ProfileOptions {
        kernel_name: options.kernel_name.as_ref().map(|names| names.text.clone()),
        ranges: options.ranges().map(texts),
        replay_mode: match options.replay_mode {
            Replay::Kernel => store::ReplayMode::Kernel,
            Replay::Application => store::ReplayMode::Application,
            Replay::Range => store::ReplayMode::Range,
        },
        launch_count: options.launch_count,
        launch_skip: options.launch_skip,
        launch_skip_before_match: options.launch_skip_before_match,
        warm_up: options.warm_up,
        repeat: options.repeats(),
        warm_cache: options.warm_cache,
        metrics: Vec::from_iter(options.aic_metrics.iter().copied().map(MetricGroup::name))
            .join(","),
        metrics_as_collected: !options.metrics_given,
        simulator: options.simulator,
        stamp_names: options.probes.custom_input.clone().map(|it| it.0),
        chosen: options.top.chosen.clone(),
    }
}
