//! The options of `profile` and `op`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use analysis::{MetricGroup, MetricGroups};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{ArgAction, Args, ValueEnum, value_parser};
use protocol::pattern::NamePatterns;

use super::{Switch, Target};

const DEFAULT_REPEATS: u32 = 10;
const MOST_PROGRAM_STARTS: u32 = 100;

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
    #[arg(long, visible_alias = "nvtx", switch())]
    pub mstx: bool,

    /// With --mstx on: the messages of the ranges, split by `|` [default: any]
    #[arg(long, visible_alias = "nvtx-include", value_name = "NAMES")]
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

    #[arg(long, visible_alias = "metrics", value_name = "GROUPS", default_value = "Default")]
    #[arg(value_parser = MetricGroup::parse_list)]
    #[arg(help = format!("Groups of metrics, split by commas: {}", MetricGroup::known_names()))]
    pub aic_metrics: MetricGroups,

    /// Do not clear the device's L2 cache before each replay
    #[arg(long, switch())]
    pub warm_cache: bool,

    /// Save each selected launch whole, for `kernscope replay`
    #[arg(long, switch(), conflicts_with = "export")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    pub capture: bool,

    /// Stop the program once its launches are profiled
    #[arg(long, switch())]
    pub kill: bool,

    #[command(flatten)]
    pub probes: crate::probes::ProbeOptions,

    #[command(flatten)]
    pub top: crate::top::Top,

    /// With TimelineDetail: keep the simulator's logs as files. A device's dump/ folder is always kept
    #[arg(long, switch())]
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

    pub fn cores(&self) -> BTreeSet<u32> {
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
            Replay::Range if crate::probes::wanted(false, Some(self)).needs_passes() => {
                "plugins, and groups that instrument the kernel, are not for --replay-mode range"
                    .into()
            }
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
