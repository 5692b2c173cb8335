//! `profile --top`: find the kernels that cost most in a trace, and profile one launch of each.

use std::io::stdin;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use protocol::pick::Pick;
use rustix::fs::{SeekFrom, seek, tell};
use store::Chosen;

use crate::args::{ProfileOptions, Target};
use crate::{record, say, show};

#[derive(Args)]
pub struct Top {
    /// Trace the program first, then profile each of the N kernels that cost most, in the variant
    /// that the program settled on
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1000))]
    #[arg(conflicts_with_all = ["launch_count", "launch_skip", "launch_skip_before_match", "mstx", "export"])]
    top: Option<u32>,

    /// With --top: choose from this run instead of tracing
    #[arg(long, value_name = "RUN", requires = "top")]
    from: Option<PathBuf>,

    #[arg(skip)]
    pub picks: Vec<Pick>,
    #[arg(skip)]
    pub chosen: Vec<Chosen>,
}

impl Top {
    pub fn traces_first(&self) -> bool {
        self.top.is_some() && self.from.is_none()
    }
}

/// Profiles a program, with or without `--top`. Returns our exit status.
pub fn run(target: Target, mut options: ProfileOptions) -> Result<u8> {
    if let Some(count) = options.top.top {
        let input_offset = tell(stdin()).ok();
        let trace = match options.top.from.take() {
            Some(run) => run,
            None => match record::run(target.clone(), None)? {
                (0, run) => run,
                (status, _) => {
                    say(
                        "nothing was profiled, since the traced run failed; --from can still use it",
                    );
                    return Ok(status);
                }
            },
        };
        // If stdin is a file, the second run reads it again.
        let _ = input_offset.map(|offset| seek(stdin(), SeekFrom::Start(offset)));
        let (run, summary) = show::read(&trace)?;
        let patterns = options.kernel_name.as_ref().map(|names| &names.patterns);
        let admitted = (summary.kernels.iter())
            .filter(|kernel| patterns.is_none_or(|it| it.matches_symbol(kernel.name.as_bytes())));
        let kernels: Vec<_> = admitted.take(count as usize).collect();
        let which = if patterns.is_some() { " that --kernel-name matches" } else { "" };
        ensure!(!kernels.is_empty(), "nothing to profile: {} holds no launch{which}", summary.run);
        for choice in analysis::top::choose(&run, &kernels) {
            let why = report::choice(&choice);
            options.top.chosen.push(Chosen { kernel: choice.kernel.name.clone(), why });
            options.top.picks.push(choice.pick);
        }
        options.launch_count = options.top.picks.len() as u32;
        say(format_args!("running the program to profile {} of its kernels", options.launch_count));
    }
    Ok(record::run(target, Some(options))?.0)
}
