//! `trace` and `profile`: run a program under the library, store the run, and sum it up.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use instrument::Instrumenter;
use protocol::settings::Settings;
use store::{Outcome, Run, RunFolder};

use crate::application::Application;
use crate::args::{ProfileOptions, Replay, Target};
use crate::collection::Launcher;
use crate::job::Job;
use crate::program::Ending;
use crate::simulator::timeline_detail;
use crate::{library, probes, results, say, settings};

/// Returns our exit status, and the run folder.
pub fn run(target: Target, profile: Option<ProfileOptions>) -> Result<(u8, PathBuf)> {
    let words = target.command.iter().map(|word| word.to_string_lossy().into()).collect();
    let (variables, cache) = (library::variables()?, library::cache_folder()?);
    let job = Job::new(&target.job)?;
    let options = profile.as_ref();
    let folder =
        Arc::new(job.create_folder(&target.output, words, options.map(settings::stored))?);
    let wanted = probes::wanted(target.keep_builds, options);
    let probes = wanted.settings();
    let instrumenter = Instrumenter::new(wanted, &cache, folder.path(), |it| say(it));
    let launcher = Launcher {
        schedule: target.schedule,
        job,
        ..Launcher::new(target.command, variables, instrumenter)
    };
    let again = options.filter(|it| it.replay_mode == Replay::Application);
    let again = again.map(|options| Application::new(&launcher, options));

    let mut settings = Settings { profile: options.map(|it| settings::served(it, 0)), probes };
    if let Some(watch) = target.watch {
        watch.stored.write(folder.path())?;
        settings.profile.get_or_insert_default().watch = Some(watch.served.into());
    }
    let (mut ending, mut outcome) = launcher.collect(&folder, settings)?;
    if let Some(application) = again {
        ending = application.replay(&folder, ending, &mut outcome);
    }
    if options.is_some_and(|it| it.capture) {
        crate::captures::account_for(&folder, &mut outcome)?;
    }
    outcome.problems.extend(launcher.instrumenter.problems());
    if let Some(options) = options.filter(|it| it.wants_timeline_detail()) {
        timeline_detail::add(&folder, options, &launcher.variables, ending, &mut outcome)?;
    }
    let console = options.is_some_and(|it| it.console);
    Ok((conclude(&folder, ending, outcome, console), folder.path().into()))
}

/// Closes the run and writes its results. Returns our exit status.
pub fn conclude(folder: &RunFolder, ending: Ending, outcome: Outcome, console: bool) -> u8 {
    let problems = outcome.problems.clone();
    if let Err(cause) = folder.close(outcome) {
        // The run cannot hold these, so this is the only place to read them.
        problems.iter().for_each(say);
        say(cause);
    }

    let succeeded = results::finish(folder, console, !ending.has_failed());
    if ending.has_failed() { ending.status as u8 } else { u8::from(!succeeded) }
}

/// Traces a child of our own into a run below `scratch`, and prints nothing of it.
pub fn quietly(command: Vec<OsString>, scratch: &Path) -> Result<(Ending, Run)> {
    let (variables, cache) = (library::variables()?, library::cache_folder()?);
    let folder = Arc::new(RunFolder::create(scratch, Vec::new(), None)?);
    let instrumenter = Instrumenter::new(Default::default(), &cache, folder.path(), |_| ());
    let launcher = Launcher::new(command, variables, instrumenter);
    let (ending, outcome) = launcher.collect(&folder, Settings::default())?;
    folder.close(outcome)?;
    Ok((ending, Run::open(folder.path())?))
}
