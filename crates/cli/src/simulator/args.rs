//! The command line of `profile simulator` and `op simulator`.

use std::time::Duration;

use analysis::simulator::{Metrics, Model};
use clap::error::ErrorKind;
use clap::{Arg, CommandFactory, FromArgMatches, Parser};

use crate::args::{Profile, with_short_version, words};

const DEVICE_ONLY: [&str; 14] = [
    "replay_mode",
    "warm_up",
    "repeat",
    "warm_cache",
    "aic_metrics",
    "top",
    "from",
    "plugin",
    "count_optimized",
    "instr_timeline_pipe",
    "custom_input",
    "keep_builds",
    "capture",
    "watch",
];
const MOST_MINUTES: u64 = 2880;

/// Run chosen launches on Ascend's simulator, or analyse its logs
#[derive(Parser)]
#[command(args_override_self = true, after_help = None)]
pub struct Request {
    #[command(flatten)]
    pub profile: Profile,
    #[command(flatten)]
    pub options: SimulatorOptions,
}

#[derive(clap::Args)]
pub struct SimulatorOptions {
    /// The chip, such as Ascend910B3 [default: that of the simulator in LD_LIBRARY_PATH]
    #[arg(long, value_name = "NAME", value_parser = Model::of, conflicts_with = "config")]
    pub soc_version: Option<Model>,

    /// Split by commas: PipeUtilization, ResourceConflictRatio (flags), PMSampling (memory
    /// throughput), Overhead (fetch and issue times)
    #[arg(long = "aic-metrics", visible_alias = "metrics", value_name = "GROUPS", value_parser = Metrics::parse_list)]
    #[arg(default_value = "PipeUtilization,ResourceConflictRatio")]
    pub metrics: Metrics,

    /// Stop the program after this many minutes, or seconds as in 90s, and analyse what exists
    #[arg(long, value_name = "MINUTES", value_parser = timeout)]
    pub timeout: Option<Duration>,
}

fn timeout(text: &str) -> Result<Duration, String> {
    let (number, unit) = text.strip_suffix('s').map_or((text, 60), |seconds| (seconds, 1));
    let seconds = number.parse().ok().and_then(|count: u64| count.checked_mul(unit));
    let seconds = seconds.filter(|it| (1..=MOST_MINUTES * 60).contains(it));
    seconds.map(Duration::from_secs).ok_or(format!("it takes from 1 to {MOST_MINUTES} minutes"))
}

/// `None` for any other command: the word `simulator` counts only right after `profile` or `op`.
/// Exits with status 2 on a bad command line.
pub fn parse(version: impl FnOnce() -> String) -> Option<Request> {
    let words = words();
    let command = words.get(1)?.to_str().filter(|it| ["op", "profile"].contains(it))?;
    words.get(2).filter(|word| *word == "simulator")?;
    // The two modes share their other options, so these get names that nobody gives or mistypes.
    let disown = |arg: Arg| match DEVICE_ONLY.iter().position(|id| arg.get_id() == id) {
        Some(index) => arg.long("\t".repeat(index + 1)).alias(None).hide(true),
        None => arg,
    };
    let mut grammar = with_short_version(Request::command().mut_args(disown), version())
        .name("kernscope")
        .mut_arg("export", |it| it.help("Analyse the simulator's logs in DIR, and run nothing"))
        .mut_arg("dump", |it| it.help("Have the simulator write its logs as files, and keep them"))
        .mut_arg("core_id", |it| it.help("The cores to analyse, split by `|` [default: all]"))
        .bin_name(format!("kernscope {command} simulator"));
    let matches = grammar.try_get_matches_from_mut(&words[2..]);
    let request = matches.and_then(|it| Request::from_arg_matches(&it));
    let mut request = request.unwrap_or_else(|error| error.exit());
    let options = &mut request.profile.options;
    (options.console, options.simulator) = (command == "op", true);
    let conflict = options.conflict();
    Some(
        conflict
            .map_or(request, |message| grammar.error(ErrorKind::ArgumentConflict, message).exit()),
    )
}
