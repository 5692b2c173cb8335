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
use store::{Outcome, Run, RunFolder};

use super::installation::Installation;
use super::results;
use crate::args::{ProfileOptions, RUN_CAPTURE};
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
        let simulated = match spool.has_capture(profile.id) {
            true => {
                simulator.run(&spool.launch(profile.id), &run.path.join(place), &profile.kernel)
            }
            false => Err(anyhow::anyhow!(
                "it was not captured; only a direct launch on an Ascend NPU can be"
            )),
        };
        outcome.problems.extend(
            simulated
                .err()
                .map(|cause| format!("{} has no TimelineDetail: {cause:#}", profile.kernel)),
        );
    }
    spool.remove();
    Ok(())
}

/// The child that runs a capture.
pub fn run_capture(capture: &Path, binary: &Path) -> Result<u8> {
    let (capture, memory) = simulator::read_capture(capture)?;
    let image = fs::read(binary).with_context(|| format!("cannot read {}", binary.display()))?;
    runner::run_capture(&capture, image, memory).map(|()| 0)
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
        let (dump, metrics) = (place.join(dump::FOLDER), Metrics::default());
        let model = Model::of(&Dump::read_info(&dump)?.soc).map_err(anyhow::Error::msg)?;
        let installation = Installation::find(Some(&model))?;
        say(format_args!("running {kernel} again, on the simulator"));

        let folder =
            Arc::new(RunFolder::create(capture, Vec::new(), self.run.manifest.profile.clone())?);
        let (spool, binary) = (Spool::of(folder.path()), dump.join(dump::BINARY_FILE));
        let command = vec![
            std::env::current_exe()?.into(),
            RUN_CAPTURE.into(),
            "--".into(),
            capture.into(),
            binary.into(),
        ];
        let launcher = installation.launcher(command, self.variables.into(), &spool, metrics)?;
        let (simulator, selection) = (
            Some(installation.settings(metrics, self.options.dump)),
            Selection { count: 1, ..Selection::default() },
        );
        let profile = Some(ProfileSettings { simulator, selection, ..ProfileSettings::default() });
        let (ending, outcome) = launcher.collect(&folder, Settings { profile })?;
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
