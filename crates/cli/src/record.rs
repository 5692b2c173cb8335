//! `trace` and `profile`: run a program under the library, store the run, and sum it up.

use std::io::Write;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use collect::Collector;
use protocol::settings::{ProfileSettings, Selection, Settings};
use report::table::{self, Length};
use store::{Outcome, Run, RunFolder};

use crate::args::{ProfileOptions, Target};
use crate::program::{Killer, Program};
use crate::{library, probes, say};

/// Returns our exit status.
pub fn run(target: Target, profile: Option<ProfileOptions>) -> Result<u8> {
    let variables = library::variables()?;
    let words = target.command.iter().map(|word| word.to_string_lossy().into()).collect();
    let folder = Arc::new(RunFolder::create(&target.output, words, profile.as_ref().map(stored))?);

    let start = || {
        let asked = profile.as_ref().map(|it| (&it.probes, &it.aic_metrics));
        let wanted = probes::wanted(target.keep_builds, asked);
        let settings =
            Settings { profile: profile.as_ref().map(served), probes: wanted.settings() };
        let instrumenter = probes::instrumenter(wanted, folder.path())?;
        let killer = Killer::default();
        let on_finished = killer.clone();
        let collector =
            Collector::listen(folder.clone(), settings, instrumenter, move || on_finished.kill())
                .context("cannot listen for the program")?;
        let mut command = Command::new(&target.command[0]);
        command.args(&target.command[1..]);
        command.envs(variables).env(protocol::SOCKET_VARIABLE, collector.socket_name());
        anyhow::Ok((Program::start(&mut command, killer)?, collector))
    };
    let (program, collector) = start().inspect_err(|_| folder.discard())?;
    let served = collector.serve();

    let (ending, note) = program.wait(|| collector.is_recording());
    let mut problems = collector.finish();
    problems.extend(served.err().map(|cause| format!("the program could not be served: {cause}")));
    let notes = note.into_iter().map(String::from).collect();
    let outcome = Outcome { exit_status: ending.status, notes, problems: problems.clone() };
    if let Err(cause) = folder.close(outcome) {
        // The run cannot hold these, so this is the only place to read them.
        problems.iter().for_each(say);
        say(cause);
    }

    let succeeded = sum_up(&folder).inspect_err(|cause| say(cause)).unwrap_or(false);
    Ok(if ending.status != 0 && !ending.killed {
        ending.status as u8
    } else {
        u8::from(!succeeded)
    })
}

/// Whether the run has what was asked for.
fn sum_up(folder: &RunFolder) -> Result<bool> {
    let summary = analysis::summarise(&Run::open(folder.path())?);
    let mut text = b"\n".to_vec();
    table::summary(&summary, Length::Brief, &mut text)?;
    let _ = std::io::stderr().write_all(&text);
    say(format_args!("saved in {}", folder.path().display()));
    Ok(!summary.failed && (summary.mode == analysis::Mode::Trace || !summary.profiles.is_empty()))
}

fn served(options: &ProfileOptions) -> ProfileSettings {
    let selection = Selection {
        ranges: options.ranges(),
        skip_before_match: options.launch_skip_before_match,
        names: options.kernel_name.as_ref().map(|names| names.patterns.clone()),
        skip_after_match: options.launch_skip,
        count: options.launch_count,
    };
    let &ProfileOptions { warm_up, repeat, kill, warm_cache, .. } = options;
    let cuda_counters = analysis::cuda::counters(&options.aic_metrics);
    ProfileSettings { selection, warm_up, repeat, kill, warm_cache, cuda_counters }
}

fn stored(options: &ProfileOptions) -> store::ProfileOptions {
    store::ProfileOptions {
        kernel_name: options.kernel_name.as_ref().map(|names| names.text.clone()),
        ranges: options
            .ranges()
            .map(|it| it.iter().map(|name| String::from_utf8_lossy(name).into()).collect()),
        launch_count: options.launch_count,
        launch_skip: options.launch_skip,
        launch_skip_before_match: options.launch_skip_before_match,
        warm_up: options.warm_up,
        repeat: options.repeat,
        warm_cache: options.warm_cache,
        metrics: Vec::from_iter(options.aic_metrics.iter().map(|it| it.name())).join(","),
    }
}
