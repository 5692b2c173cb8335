//! The command line.

mod profile;
mod report;
mod switch;
mod target;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser};

pub use self::profile::{Profile, ProfileOptions, Replay, Source};
pub use self::report::{Format, Report};
pub use self::switch::Switch;
pub use self::target::Target;

/// The command of the child that `--config` starts.
pub const RUN_KERNEL: &str = "run-kernel";

/// Shows which kernels an unmodified program runs on an accelerator, and how long each takes.
#[derive(Parser)]
#[command(name = "kernscope", args_override_self = true)]
pub enum Command {
    /// Record every launch and copy, with host and device times
    Trace(Target),
    /// Measure chosen launches by replaying them
    Profile(Profile),
    /// Profile, and print msopprof's lines on stdout: `msprof op` under another name
    Op(Profile),
    /// Print a run
    Report(Report),
    /// Compare two runs kernel by kernel
    Diff(crate::diff::Diff),
    /// Run a captured launch without its program, and an edited kernel beside it
    Replay(crate::replay::Request),
    #[command(name = crate::replay::CHILD, hide = true)]
    RunCapture { folder: PathBuf },
    /// Print shell lines that have the programs started afterwards recorded
    Env(crate::on_demand::Env),
    /// Pause or resume a run that is under way, or have it profile
    Control(crate::control::Control),
    /// Print log, dump and profiling settings for workers, as CANN's graph engine writes them
    DeviceConfig(crate::device_config::Print),
    /// Say which runtimes, devices and tools there are, what works, and how to fix the rest
    Doctor(crate::doctor::Doctor),
    #[command(hide = true)]
    TrialProgram(crate::doctor::TrialProgram),
    #[command(hide = true)]
    ProfileTrial(Profile),
    #[command(name = protocol::SERVE_COMMAND, hide = true)]
    Serve(crate::on_demand::Serve),
    /// Print the script that completes kernscope's commands and options in a shell
    Completions { shell: crate::manuals::Shell },
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    /// The process of a plugin
    #[command(hide = true)]
    PluginHost { folder: PathBuf },
    /// The process of instrumented OpenCL passes
    #[command(hide = true)]
    OpenclRunner { folder: PathBuf },
    /// Have one of CANN's plugins write its control file
    #[command(hide = true)]
    ProbeControl { plugin: PathBuf, architecture: String, output: PathBuf },
    /// Repeat a program's call to its compiler, for a build's replay.sh
    #[command(hide = true)]
    Recompile { words: Vec<OsString> },
    #[command(name = RUN_KERNEL, hide = true)]
    RunKernel {
        config: PathBuf,
        #[arg(long)]
        simulator: bool,
    },
}

/// The command line. Under the name `msopprof`, it is that of `op`.
pub fn words() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.first().is_some_and(|name| Path::new(name).ends_with("msopprof")) {
        words.splice(..1, ["kernscope", "op"].map(OsString::from));
    }
    words
}

/// msopprof's users ask for its version with `-v`.
pub fn with_short_version(grammar: clap::Command, version: String) -> clap::Command {
    let flag = Arg::new("version").short('v').long("version").action(ArgAction::Version);
    grammar.version(version).disable_version_flag(true).arg(flag.help("Print version"))
}

/// Exits with status 2 on a bad command line.
pub fn parse(version: String) -> Command {
    let op = |op| with_short_version(op, version.clone());
    let mut grammar = Command::command().mut_subcommand("op", op).version(version);
    let matches = grammar.try_get_matches_from_mut(words()).unwrap_or_else(|error| error.exit());
    let mut command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let conflict = match (&mut command, matches.subcommand()) {
        (Command::Report(it), _) => it.conflict().map(String::from),
        (Command::Control(it), _) => it.conflict(),
        (Command::Profile(it) | Command::Op(it), Some((name, given))) => {
            it.options.console = name == "op";
            it.options.metrics_given =
                given.value_source("aic_metrics") == Some(ValueSource::CommandLine);
            let is_unfit = it.target.watch.is_some() && it.options.replay_mode != Replay::Kernel;
            let unfit = is_unfit.then(|| "--watch needs --replay-mode kernel".into());
            it.options.conflict().or(unfit)
        }
        _ => None,
    };
    conflict.map_or(command, |message| grammar.error(ErrorKind::ArgumentConflict, message).exit())
}
