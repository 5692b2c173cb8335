//! The command line.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use analysis::{MetricGroup, MetricGroups};
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{ArgAction, Args, CommandFactory, FromArgMatches, Parser, ValueEnum, value_parser};
use protocol::pattern::NamePatterns;
use report::Listing;

/// Shows which kernels an unmodified program runs on an accelerator, and how long each takes.
#[derive(Parser)]
#[command(name = "kernscope", args_override_self = true)]
pub enum Command {
    /// Record every launch and copy, with host and device times
    Trace(Target),
    /// Measure chosen launches by replaying them
    Profile(Profile),
    /// Print a run
    Report(Report),
    /// The process of a plugin
    #[command(hide = true)]
    PluginHost { folder: PathBuf },
    /// The process of instrumented OpenCL passes
    #[command(hide = true)]
    OpenclRunner { folder: PathBuf },
    /// Repeat a program's call to its compiler, for a build's replay.sh
    #[command(hide = true)]
    Recompile { words: Vec<OsString> },
}

#[derive(Args)]
pub struct Target {
    /// Parent of the new run folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub output: PathBuf,

    /// Keep a folder that repeats each kernel build, and not only those that fail
    #[arg(long)]
    pub keep_builds: bool,

    /// The program and its arguments
    #[arg(value_name = "APP", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    pub options: ProfileOptions,
    #[command(flatten)]
    pub target: Target,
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

    /// Replays before the measured ones
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(..=500))]
    pub warm_up: u32,

    /// Measured replays
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=100_000))]
    pub repeat: u32,

    /// Counter groups, split by commas: Default, BasicInfo (none), PipeUtilization,
    /// ArithmeticUtilization, Memory, MemoryL0, MemoryUB, L2Cache, ResourceConflictRatio,
    /// Occupancy, Roofline, KernelScale, MemoryDetail, Source
    #[arg(long, alias = "metrics", value_name = "GROUPS", default_value = "Default")]
    #[arg(value_parser = MetricGroup::parse_list)]
    pub aic_metrics: MetricGroups,

    /// Do not clear the device's L2 cache before each replay
    #[arg(long, value_name = "on|off", default_value = "off", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = switch())]
    pub warm_cache: bool,

    /// Stop the program once its launches are profiled
    #[arg(long, value_name = "on|off", default_value = "off", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, value_parser = switch())]
    pub kill: bool,

    #[command(flatten)]
    pub probes: crate::probes::ProbeOptions,
}

impl ProfileOptions {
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

    #[arg(long, value_enum, default_value = "table")]
    pub format: Format,

    /// A row for each launch (csv, json)
    #[arg(long, group = "rows")]
    pub launches: bool,

    /// A row for each copy, fill and map (csv, json)
    #[arg(long, group = "rows")]
    pub transfers: bool,

    /// A row for each range and mark (csv, json)
    #[arg(long, group = "rows")]
    pub ranges: bool,

    /// A row for each profiled launch (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub profiles: bool,

    /// A row for each cell of the plugins' tables (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub tables: bool,

    /// Write to FILE instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Report {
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
}

/// Exits with status 2 on a bad command line.
pub fn parse(version: String) -> Command {
    let mut grammar = Command::command().version(version);
    match Command::from_arg_matches(&grammar.get_matches_mut()) {
        Ok(Command::Report(it)) if it.format == Format::Table && it.listing().is_some() => {
            let message = "a listing of rows needs --format csv or --format json";
            grammar.error(ErrorKind::ArgumentConflict, message).exit()
        }
        Ok(Command::Profile(it)) if it.options.mstx_include.is_some() && !it.options.mstx => {
            grammar.error(ErrorKind::ArgumentConflict, "--mstx-include needs --mstx on").exit()
        }
        parsed => parsed.unwrap_or_else(|error| error.exit()),
    }
}
