//! `profile simulator` and `op simulator`: launches on Ascend's simulator, or the logs of one.

mod args;
mod installation;
mod results;
pub mod timeline_detail;

use std::path::Path;
use std::sync::Arc;

use analysis::simulator::Options;
use anyhow::Result;
use protocol::settings::{ProfileSettings, Settings};
use runner::Mode;
use store::simulator::{Logs, Spool};
use store::{Outcome, Run, RunFolder};

pub use self::args::parse;
use self::args::{Request, SimulatorOptions};
pub use self::installation::Installation;
use crate::args::Profile;
use crate::job::Job;
use crate::{library, profile, record, settings};

/// Returns our exit status.
pub fn run(Request { profile, options: own }: Request) -> Result<u8> {
    let (Profile { options, target, source }, SimulatorOptions { soc_version, metrics, timeout }) =
        (profile, own);
    let stored = store::ProfileOptions {
        metrics: metrics.list(),
        warm_up: 0,
        repeat: 0,
        ..settings::stored(&options)
    };
    let wanted = Options { model: soc_version, metrics, cores: options.cores() };
    if let Some(logs) = &source.export {
        let folder = export(logs, wanted, &target.output, stored)?;
        return Ok(u8::from(!crate::results::finish(&folder, options.console, false)));
    }

    let command = profile::command(target.command, source, Mode::Simulator)?;
    let installation = Installation::find(wanted.model.as_ref())?;
    let (words, variables) =
        (command.iter().map(|word| word.to_string_lossy().into()).collect(), library::variables()?);
    let job = Job::new(&target.job)?;
    let folder = Arc::new(job.create_folder(&target.output, words, Some(stored))?);
    let spool = Spool::of(folder.path());
    let mut launcher = installation
        .launcher(command, variables, &spool, metrics)
        .inspect_err(|_| folder.discard())?;
    (launcher.timeout, launcher.schedule, launcher.job) = (timeout, target.schedule, job);
    let simulator = Some(installation.settings(metrics, options.dump));
    let profile = Some(ProfileSettings { simulator, ..settings::served(&options, 0) });
    let (ending, mut outcome) =
        launcher.collect(&folder, Settings { profile, ..Settings::default() })?;

    let run = Run::open(folder.path())?;
    for (place, profile) in &run.profiles {
        let (spooled, place) = (spool.launch(profile.id), run.path.join(place));
        let analysed = match spooled.exists() {
            true => results::of_spooled(
                &spooled,
                &place.join(store::dump::FOLDER),
                &wanted,
                &place,
                run.profiles.len(),
            ),
            false => Err(anyhow::Error::msg(
                profile.reason.clone().unwrap_or("it is no Ascend kernel".into()),
            )),
        };
        outcome.problems.extend(
            analysed.err().map(|cause| format!("{} has no results: {cause:#}", profile.kernel)),
        );
    }
    spool.remove();
    Ok(record::conclude(&folder, ending, outcome, options.console))
}

fn export(
    source: &Path,
    mut wanted: Options,
    output: &Path,
    stored: store::ProfileOptions,
) -> Result<RunFolder> {
    let logs = Logs::find(source)?;
    if logs.origin.is_none() {
        wanted.model = wanted.model.or_else(|| Installation::on_path()?.model);
    }
    let folder = RunFolder::create(
        output,
        vec!["--export".into(), source.to_string_lossy().into()],
        Some(stored),
    )?;
    results::analyse(&logs, &wanted, folder.path(), &store::dump::time_suffix())
        .inspect_err(|_| folder.discard())?;
    folder.close(Outcome::default())?;
    Ok(folder)
}
