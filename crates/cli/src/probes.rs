//! The options of instrumentation and build diagnostics.

use std::env;

use analysis::{MetricGroup, MetricGroups};
use clap::builder::{OsStringValueParser, PathBufValueParser, TypedValueParser};
use clap::{ArgAction, Args};
use instrument::{Choice, Wanted};

use crate::args::{ProfileOptions, Switch};
use crate::custom_input::{self, StampNames};

/// CANN's own way to ask for what `--keep-builds` gives.
const KEEP_VARIABLE: &str = "ASCEND_OP_COMPILE_SAVE_KERNEL_META";

#[derive(Args)]
pub struct ProbeOptions {
    /// An instrumentation plugin: a shared library, or one of memory, strides, operations, source
    #[arg(long, value_name = "NAME_OR_PATH[:KEY=VALUE,...]")]
    #[arg(value_parser = OsStringValueParser::new().try_map(|it| Choice::parse(&it)))]
    pub plugin: Vec<Choice>,

    /// On OpenCL, count what is left after clang's optimiser, and not the source as written
    #[arg(long, switch())]
    pub count_optimized: bool,

    /// With InstrTimeline: the pipes to follow, split by `|`
    #[arg(long, value_name = "PIPES", value_delimiter = '|', ignore_case = true, action = ArgAction::Set)]
    #[arg(value_parser = ["cube", "fixp", "vector", "mte1", "mte2", "mte3"])]
    pub instr_timeline_pipe: Vec<String>,

    /// On Ascend, collect the kernel's own timestamps, and name them as this JSON file says
    #[arg(long, value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().try_map(custom_input::read))]
    pub custom_input: Option<StampNames>,
}

impl ProbeOptions {
    pub fn conflict(&self, groups: &MetricGroups) -> Option<String> {
        let is_idle =
            !self.instr_timeline_pipe.is_empty() && !groups.contains(&MetricGroup::InstrTimeline);
        is_idle.then(|| "--instr-timeline-pipe needs --aic-metrics InstrTimeline".into())
    }
}

/// `profile` is absent under `trace`.
pub fn wanted(keep_builds: bool, profile: Option<&ProfileOptions>) -> Wanted {
    let keep_builds = keep_builds || env::var_os(KEEP_VARIABLE).is_some_and(|it| it == "1");
    let Some(ProfileOptions { probes: options, aic_metrics: groups, .. }) = profile else {
        return Wanted { keep_builds, ..Wanted::default() };
    };
    Wanted {
        plugins: options.plugin.clone(),
        memory_detail: groups.contains(&MetricGroup::MemoryDetail),
        source: groups.contains(&MetricGroup::Source),
        roofline: groups.contains(&MetricGroup::Roofline),
        pipe_timeline: groups.contains(&MetricGroup::PipeTimeline),
        instruction_timeline: groups.contains(&MetricGroup::InstrTimeline),
        instruction_pipes: options.instr_timeline_pipe.join("|").to_lowercase(),
        pc_sampling: groups.contains(&MetricGroup::PcSampling),
        optimise: options.count_optimized,
        keep_builds,
        stamps: options.custom_input.is_some(),
    }
}
