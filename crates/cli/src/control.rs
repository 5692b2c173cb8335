//! `control`: tells a run that is under way to pause, to resume or to profile.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Args, Subcommand};
use store::{Order, Run};

use crate::args::{self, ProfileOptions};

const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// The rest need the program's start, or stop it.
const PROFILE_OPTIONS: [&str; 8] = [
    "kernel_name",
    "launch_count",
    "launch_skip",
    "launch_skip_before_match",
    "warm_up",
    "repeat",
    "aic_metrics",
    "warm_cache",
];

#[derive(Args)]
pub struct Control {
    /// A run folder, or a parent of some, meaning its newest
    #[arg(long, value_name = "RUN", default_value = ".", env = protocol::OUTPUT_VARIABLE)]
    pub run: PathBuf,
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// Stop recording
    Pause,
    /// Record again
    Resume,
    /// Profile the next matching launches
    #[command(mut_args = only_for_a_running_program)]
    Profile(Box<ProfileOptions>),
}

fn only_for_a_running_program(option: clap::Arg) -> clap::Arg {
    match PROFILE_OPTIONS.contains(&option.get_id().as_str()) {
        true => option,
        false => option.hide(true),
    }
}

/// Why the options of `control profile` cannot be had.
pub fn conflict(control: &clap::ArgMatches) -> Option<String> {
    let given = control.subcommand_matches("profile")?;
    let is_given =
        |id: &&str| given.value_source(id) == Some(clap::parser::ValueSource::CommandLine);
    // Groups of options have the names of their types.
    let mut options =
        given.ids().map(clap::Id::as_str).filter(|id| id.starts_with(char::is_lowercase));
    let unfit = options.find(|id| is_given(id) && !PROFILE_OPTIONS.contains(id))?;
    Some(format!("--{} is not for a program that is running", unfit.replace('_', "-")))
}

pub fn run(request: &Control) -> Result<()> {
    let (run, manifest) = Run::find(&request.run)?;
    ensure!(manifest.outcome.is_none(), "{} has ended", run.display());
    // The controller parses the same words again.
    let words: Vec<String> =
        args::words().iter().map(|word| word.to_string_lossy().into()).collect();
    let start =
        (2..words.len()).find(|&at| !words[at].starts_with("--run") && words[at - 1] != "--run");
    let order = Order::give(&run, &words[start.unwrap_or(0)..])?;
    let deadline = Instant::now() + LONGEST_WAIT;
    while Instant::now() < deadline {
        if let Some(answer) = order.answer() {
            return answer.map_err(|cause| anyhow!(cause));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    order.withdraw();
    bail!("no kernscope is recording into {}", run.display())
}
