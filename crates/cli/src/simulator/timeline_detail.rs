//! Device mode's `TimelineDetail`: each launch that was captured runs again, on the simulator.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use analysis::simulator::{Metrics, Model, Options};
use anyhow::{Context, Result, ensure};
use protocol::settings::{ProfileSettings, Selection, Settings};
use store::dump::{self, Dump};
use store::simulator::{self, Spool};
use store::{Outcome, Run, RunFolder, capture};

use super::installation::Installation;
use super::results;
use crate::args::{ProfileOptions, RUN_KERNEL};
use crate::program::Ending;
use crate::say;

/// The simulator's results join each launch's folder. A failure costs the device's results nothing.
/// `variables` bring our library in.
pub fn add(
    folder: &RunFolder,
    options: &ProfileOptions,
    variables: &[(&'static str, OsString)],
    ending: Ending,
    outcome: &mut Outcome,
) -> Result<()> {
    let (run, spool) = (Run::open(folder.path())?, Spool::of(folder.path()));
    let mut simulator =
        Simulator { run: &run, options, variables, interrupted: ending.interrupted };
    for (place, profile) in &run.profiles {
        let simulated = (profile.capture.as_ref())
            .context("it was not captured; only a direct launch on an Ascend NPU can be")
            .and_then(|it| {
                simulator.run(&run.path.join(it), &run.path.join(place), &profile.kernel)
            });
        outcome.problems.extend(
            simulated
                .err()
                .map(|cause| format!("{} has no TimelineDetail: {cause:#}", profile.kernel)),
        );
    }
    spool.remove();
    if !options.capture {
        let _ = fs::remove_dir_all(capture::folder(&run.path));
    }
    Ok(())
}

struct Simulator<'a> {
    run: &'a Run,
    options: &'a ProfileOptions,
    variables: &'a [(&'static str, OsString)],
    interrupted: bool,
}

impl Simulator<'_> {
    fn run(&mut self, capture: &Path, place: &Path, kernel: &str) -> Result<()> {
        ensure!(!self.interrupted, "the run was interrupted");
        let config = capture.join(capture::CONFIG_FILE);
        ensure!(config.exists(), "it was not captured on an Ascend NPU");
        let (dump, metrics) = (place.join(dump::FOLDER), Metrics::default());
        let model = Model::of(&Dump::read_info(&dump)?.soc).map_err(anyhow::Error::msg)?;
        let installation = Installation::find(Some(&model))?;
        say(format_args!("running {kernel} again, on the simulator"));

        let folder = Arc::new(RunFolder::create(
            &Spool::of(&self.run.path).folder,
            Vec::new(),
            self.run.manifest.profile.clone(),
        )?);
        let spool = Spool::of(folder.path());
        let words = [RUN_KERNEL, "--simulator", "--"].map(OsString::from).into();
        let command = [vec![std::env::current_exe()?.into()], words, vec![config.into()]].concat();
        let launcher = installation.launcher(command, self.variables.into(), &spool, metrics)?;
        let (simulator, selection) = (
            Some(installation.settings(metrics, self.options.dump)),
            Selection { count: 1, ..Selection::default() },
        );
        let profile = Some(ProfileSettings { simulator, selection, ..ProfileSettings::default() });
        let (ending, outcome) =
            launcher.collect(&folder, Settings { profile, ..Settings::default() })?;
        self.interrupted = ending.interrupted;
        folder.close(outcome)?;

        let inner = analysis::summarise(&Run::open(folder.path())?);
        let wanted = Options { model: Some(model), metrics, cores: self.options.cores() };
        let logs = dump.join(simulator::FOLDER);
        let analysed =
            results::of_spooled(&spool.launch(1), &logs, &wanted, place, self.run.profiles.len());
        // Without its logs, it only repeats the device's dump.
        if simulator::Logs::within(&logs).is_ok_and(|it| it.cores.is_empty()) {
            let _ = fs::remove_dir_all(&logs);
        }
        ensure!(ending.status == 0, "the simulator ended with status {}", ending.status);
        ensure!(
            !inner.partial,
            "{}",
            inner.notes.first().map_or("", |it| it.trim_end_matches('.'))
        );
        analysed
    }
}
