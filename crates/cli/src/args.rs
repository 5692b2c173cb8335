//! The command line.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use analysis::{MetricGroup, MetricGroups};
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Args, CommandFactory, FromArgMatches, Parser, ValueEnum, value_parser};
use protocol::pattern::NamePatterns;
use report::Listing;

/// The command of the child that `--config` starts.
pub const RUN_KERNEL: &str = "run-kernel";
const DEFAULT_REPEATS: u32 = 10;
const MOST_PROGRAM_STARTS: u32 = 100;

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

#[derive(Args, Clone)]
pub struct Target {
    /// Parent of the new run folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub output: PathBuf,

    /// Keep a folder that repeats each kernel build, and not only those that fail
    #[arg(long)]
    pub keep_builds: bool,

    /// Find the launches that change some buffers: those of kernel START, and those given to
    /// kernscope_watch, up to kernel END
    #[arg(long, value_name = "[START[:ARGUMENT]],[END][,full-content]", value_parser = crate::watch::parse)]
    pub watch: Option<crate::watch::Watch>,

    #[command(flatten)]
    pub schedule: crate::schedule::Schedule,

    #[command(flatten)]
    pub job: crate::job::JobOptions,

    /// The program and its arguments
    #[arg(value_name = "APP", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
#[command(mut_arg("command", |it| it.required(false).required_unless_present("Source").conflicts_with_all(["config", "export"])))]
#[command(
    after_help = "With `simulator` as the first argument, launches run on Ascend's simulator."
)]
pub struct Profile {
    #[command(flatten)]
    pub options: ProfileOptions,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub source: Source,
}

/// What can take the place of APP.
#[derive(Args)]
#[group(multiple = false)]
pub struct Source {
    /// The program and its arguments as one word, which is split at spaces
    #[arg(long, value_name = "COMMAND", value_parser = command_line())]
    pub application: Option<OsString>,

    /// Run one Ascend kernel object as this JSON file says, with no program
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kernel_name", "device_config"])]
    pub config: Option<PathBuf>,

    /// Analyse the dump/ folders in or below DIR, ours or msopprof's, and run nothing
    #[arg(long, value_name = "DIR", conflicts_with = "kernel_name")]
    pub export: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Replay {
    /// Each launch by itself, as it is made
    Kernel,
    /// The whole program, once for each pass
    Application,
    /// The launches of a range together, once it closes; needs --mstx on
    Range,
}

#[derive(Args)]
pub struct ProfileOptions {
    /// Kernels to profile: prefixes, or globs with `*`, split by `|` [default: any]
    #[arg(long, value_name = "PATTERNS", value_parser = kernel_names())]
    pub kernel_name: Option<KernelNames>,

    /// Most launches to profile, per process and device
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=5000))]
    pub launch_count: u32,

    /// Launches to pass over first, whatever their name
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u64).range(..=1000))]
    pub launch_skip_before_match: u64,

    /// Matching launches to pass over
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub launch_skip: u64,

    /// Consider only launches inside an mstx or NVTX range of their thread
    #[arg(
        long,
        alias = "nvtx",
        value_name = "on|off",
        default_value = "off",
        hide_possible_values = true
    )]
    #[arg(action = ArgAction::Set, value_parser = switch())]
    pub mstx: bool,

    /// With --mstx on: the messages of the ranges, split by `|` [default: any]
    #[arg(long, alias = "nvtx-include", value_name = "NAMES")]
    pub mstx_include: Option<OsString>,

    /// What is run again
    #[arg(long, value_name = "MODE", value_enum, default_value = "kernel")]
    pub replay_mode: Replay,

    /// Replays before the measured ones
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(..=500))]
    pub warm_up: u32,

    /// Measured replays [default: 10; of the application, one for each counter pass, or 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    pub repeat: Option<u32>,

    /// Counter groups, split by commas: Default, BasicInfo (none), PipeUtilization,
    /// ArithmeticUtilization, Memory, MemoryL0, MemoryUB, L2Cache, ResourceConflictRatio,
    /// Occupancy, Roofline, KernelScale, MemoryDetail, Source, PipeTimeline, InstrTimeline,
    /// PcSampling, TimelineDetail
    #[arg(long, alias = "metrics", value_name = "GROUPS", default_value = "Default")]
    #[arg(value_parser = MetricGroup::parse_list)]
    pub aic_metrics: MetricGroups,

    /// Do not clear the device's L2 cache before each replay
    #[arg(long, value_name = "on|off", default_value = "off", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = switch())]
    pub warm_cache: bool,

    /// Save each selected launch whole, for `kernscope replay`
    #[arg(long, value_name = "on|off", default_value = "off", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = switch(), conflicts_with = "export")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    pub capture: bool,

    /// Stop the program once its launches are profiled
    #[arg(long, value_name = "on|off", default_value = "off", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = switch())]
    pub kill: bool,

    #[command(flatten)]
    pub probes: crate::probes::ProbeOptions,

    #[command(flatten)]
    pub top: crate::top::Top,

    /// With TimelineDetail: keep the simulator's logs as files. A device's dump/ folder is always kept
    #[arg(long, value_name = "on|off", default_value = "off", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = switch())]
    pub dump: bool,

    /// With TimelineDetail: the cores to analyse, split by `|` [default: all]
    #[arg(long, value_name = "IDS", value_delimiter = '|', action = ArgAction::Set)]
    #[arg(value_parser = value_parser!(u32).range(..=49))]
    pub core_id: Vec<u32>,

    #[arg(skip)]
    pub simulator: bool,
    #[arg(skip)]
    pub metrics_given: bool,
    /// Whether msopprof's lines go to stdout.
    #[arg(skip)]
    pub console: bool,
}

impl ProfileOptions {
    pub fn repeats(&self) -> u32 {
        self.repeat.unwrap_or(DEFAULT_REPEATS)
    }

    pub fn cores(&self) -> std::collections::BTreeSet<u32> {
        self.core_id.iter().copied().collect()
    }

    pub fn wants_timeline_detail(&self) -> bool {
        self.aic_metrics.contains(&MetricGroup::TimelineDetail)
    }

    pub fn conflict(&self) -> Option<String> {
        let simulates = self.simulator || self.wants_timeline_detail();
        let is_rank = protocol::rank::Placement::of_this_process().is_some();
        Some(match self.replay_mode {
            _ if self.mstx_include.is_some() && !self.mstx => {
                "--mstx-include needs --mstx on".into()
            }
            _ if self.dump && !simulates => {
                "--dump on needs the simulator, or TimelineDetail".into()
            }
            _ if !self.core_id.is_empty() && !simulates => {
                "--core-id needs the simulator, or TimelineDetail".into()
            }
            Replay::Application | Replay::Range if simulates => {
                "TimelineDetail needs --replay-mode kernel".into()
            }
            Replay::Application if is_rank => {
                crate::job::not_for_a_rank("--replay-mode application")
            }
            _ if is_rank && self.top.traces_first() => crate::job::not_for_a_rank("--top N"),
            Replay::Range if !self.mstx => "--replay-mode range needs --mstx on".into(),
            Replay::Application if self.repeats() > MOST_PROGRAM_STARTS => {
                format!(
                    "--replay-mode application takes a --repeat of at most {MOST_PROGRAM_STARTS}"
                )
            }
            _ => return self.probes.conflict(&self.aic_metrics),
        })
    }

    /// Absent without `--mstx`; empty for any range.
    pub fn ranges(&self) -> Option<Vec<Vec<u8>>> {
        let names =
            self.mstx_include.as_deref().unwrap_or_default().as_bytes().split(|&it| it == b'|');
        self.mstx.then(|| names.filter(|name| !name.is_empty()).map(Vec::from).collect())
    }
}

#[derive(Clone)]
pub struct KernelNames {
    pub text: String,
    pub patterns: NamePatterns,
}

pub fn switch() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["on", "off", "true", "false", ""])
        .map(|it| it == "on" || it == "true")
}

fn command_line() -> impl TypedValueParser<Value = OsString> {
    OsStringValueParser::new().try_map(|line| match line.as_bytes().trim_ascii() {
        [] => Err("it names no program"),
        _ => Ok(line),
    })
}

fn kernel_names() -> impl TypedValueParser<Value = KernelNames> {
    OsStringValueParser::new().try_map(|text| {
        let patterns = NamePatterns::parse(text.as_bytes());
        patterns.map(|patterns| KernelNames { text: text.to_string_lossy().into(), patterns })
    })
}

#[derive(Args)]
pub struct Report {
    /// A run folder, or a parent of some, meaning its newest
    #[arg(default_value = ".")]
    pub run: PathBuf,

    /// [default: what the name after -o implies, or else table]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// A row for each launch (csv, json, parquet)
    #[arg(long, group = "rows")]
    pub launches: bool,

    /// A row for each copy, fill and map (csv, json, parquet)
    #[arg(long, group = "rows")]
    pub transfers: bool,

    /// A row for each range and mark (csv, json, parquet)
    #[arg(long, group = "rows")]
    pub ranges: bool,

    /// A row for each profiled launch (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub profiles: bool,

    /// A row for each pipe of a simulated core (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub pipes: bool,

    /// A row for each source line of a simulated launch (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub lines: bool,

    /// A row for each cell of the plugins' tables (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub tables: bool,

    /// Write to FILE instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Report {
    pub fn format(&self) -> Format {
        let extension = self.output.as_ref().and_then(|file| file.extension()?.to_str());
        let name = extension.map(|it| if it == "pftrace" { "perfetto" } else { it });
        let implied = name.and_then(|name| Format::from_str(name, true).ok());
        self.format.or(implied).unwrap_or(Format::Table)
    }

    fn conflict(&self) -> Option<&'static str> {
        match self.format() {
            Format::Csv | Format::Json => None,
            Format::Parquet => (self.profiles || self.pipes || self.lines)
                .then_some("--profiles, --pipes and --lines need --format csv"),
            _ => self.listing().and(Some("a listing of rows needs --format csv, json or parquet")),
        }
    }

    pub fn listing(&self) -> Option<Listing> {
        let flags = [self.launches, self.transfers, self.ranges];
        let listings = [Listing::Launches, Listing::Transfers, Listing::Ranges];
        flags.into_iter().zip(listings).find_map(|(given, listing)| given.then_some(listing))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    Html,
    Perfetto,
    Chrome,
    Parquet,
}

/// The command line. Under the name `msopprof`, it is that of `op`.
pub fn words() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.first().is_some_and(|name| Path::new(name).ends_with("msopprof")) {
        words.splice(..1, ["kernscope", "op"].map(OsString::from));
    }
    words
}

/// Exits with status 2 on a bad command line.
pub fn parse(version: String) -> Command {
    // msopprof's users ask for its version like this.
    let short_version = Arg::new("version")
        .short('v')
        .long("version")
        .action(ArgAction::Version)
        .help("Print version");
    let op = |op: clap::Command| {
        op.version(version.clone()).disable_version_flag(true).arg(short_version)
    };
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
