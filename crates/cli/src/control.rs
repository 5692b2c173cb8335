//! `control`: tells a run that is under way to pause, to resume or to profile.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Args, FromArgMatches, Subcommand};
use serde::{Deserialize, Serialize};
use store::{Order, Run};

use crate::args::{Profile, ProfileOptions};

const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// The others of `profile` need the program's start, or stop it.
const PROFILE_OPTIONS: [&str; 7] = [
    "kernel-name",
    "launch-count",
    "launch-skip",
    "warm-up",
    "repeat",
    "aic-metrics",
    "warm-cache",
];

#[derive(Args)]
pub struct Control {
    /// A run folder, or a parent of some, meaning its newest
    #[arg(long, value_name = "RUN", default_value = ".", env = protocol::OUTPUT_VARIABLE)]
    pub run: PathBuf,
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand, Serialize, Deserialize)]
pub enum Action {
    /// Stop recording
    Pause,
    /// Record again
    Resume,
    /// Profile the next matching launches
    Profile {
        #[arg(allow_hyphen_values = true, help = format!("Any of profile's --{}", PROFILE_OPTIONS.join(", --")))]
        options: Vec<String>,
    },
}

pub fn profile_options(words: &[String]) -> Result<ProfileOptions, String> {
    let first_line = |cause: clap::Error| {
        cause.to_string().lines().next().unwrap_or_default().replacen("error: ", "", 1)
    };
    let mut grammar = Profile::augment_args(clap::Command::new("profile").no_binary_name(true));
    let given = grammar
        .try_get_matches_from_mut(words.iter().map(String::as_str).chain(["--", "APP"]))
        .map_err(first_line)?;
    let is_given = |it: &&clap::Arg| {
        given.value_source(it.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    let mut names = grammar.get_arguments().filter(is_given).filter_map(clap::Arg::get_long);
    if let Some(unfit) = names.find(|name| !PROFILE_OPTIONS.contains(name)) {
        return Err(format!("--{unfit} is not for a program that is running"));
    }
    let Profile { options, target, .. } = Profile::from_arg_matches(&given).map_err(first_line)?;
    match &target.command[..] {
        _ if options.wants_timeline_detail() => {
            Err("TimelineDetail is not for a program that is running".into())
        }
        [_] if crate::probes::wanted(false, Some(&options)).needs_passes() => {
            Err("groups that instrument the kernel are not for a program that is running".into())
        }
        [_] => Ok(options),
        [word, ..] => Err(format!("{} is not an option", word.display())),
        [] => Err("an option lacks its value".into()),
    }
}

impl Control {
    pub fn conflict(&self) -> Option<String> {
        let Action::Profile { options } = &self.action else { return None };
        profile_options(options).err()
    }

    pub fn run(&self) -> Result<()> {
        let (run, manifest) = Run::find(&self.run)?;
        ensure!(manifest.outcome.is_none(), "{} has ended", run.display());
        let (order, deadline) = (Order::give(&run, &self.action)?, Instant::now() + LONGEST_WAIT);
        while Instant::now() < deadline {
            if let Some(answer) = order.answer() {
                return answer.map_err(|cause| anyhow!(cause));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        order.withdraw();
        bail!("no kernscope is recording into {}", run.display())
    }
}
