//! Application replay: the program is started again for each pass, and each selected launch gets
//! one sample and one pass of counters from each start.

use std::collections::HashMap;
use std::io::stdin;
use std::path::Path;
use std::path::PathBuf;
use std::sync::Arc;

use analysis::{ProfileResult, Summary, Variant};
use anyhow::{Result, bail};
use protocol::ascend::{ASCEND_950, Family};
use protocol::settings::{ProfileSettings, ReplayMode, Settings};
use rustix::fs::{SeekFrom, seek, tell};
use store::{Outcome, Run, RunFolder};

use crate::args::ProfileOptions;
use crate::collection::Launcher;
use crate::program::Ending;
use crate::{probes, say, settings};

/// Without counters to decide it, enough for a median.
const STARTS_FOR_TIMING: u32 = 3;
const SCRATCH_FOLDER: &str = ".again";

pub struct Application<'a> {
    launcher: &'a Launcher,
    options: &'a ProfileOptions,
    /// Where stdin stood at first, if it is a file.
    input_offset: Option<u64>,
}

impl<'a> Application<'a> {
    /// Call before the first start.
    pub fn new(launcher: &'a Launcher, options: &'a ProfileOptions) -> Self {
        Self { launcher, options, input_offset: tell(stdin()).ok() }
    }

    /// `folder` holds the first start. Gives how the last one ended.
    pub fn replay(&self, folder: &RunFolder, mut ending: Ending, outcome: &mut Outcome) -> Ending {
        let replayed = self.add_passes(folder, &mut ending, &mut outcome.notes);
        outcome.problems.extend(replayed.err().map(|cause| format!("{cause:#}")));
        outcome.exit_status = ending.status;
        let _ = std::fs::remove_dir_all(folder.path().join(SCRATCH_FOLDER));
        ending
    }

    fn add_passes(
        &self,
        folder: &RunFolder,
        ending: &mut Ending,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let mut run = Run::open(folder.path())?;
        let first = analysis::summarise(&run);
        for ((place, profile), result) in run.profiles.iter_mut().zip(&first.profiles) {
            if profile.reason.is_none() {
                profile.samples_ns = result.duration_ns.into_iter().collect();
                folder.write_profile(place, profile)?;
            }
        }
        let starts = self.starts(&run);
        for start in 2..=starts {
            if ending.has_failed() || ending.interrupted {
                bail!(
                    "the program did not end well, so {} of {starts} passes were not run",
                    starts - start + 1
                );
            }
            say(format_args!("starting the program again, for pass {start} of {starts}"));
            let settings = Settings {
                profile: Some(settings::served(self.options, start - 1)),
                ..Settings::default()
            };
            let (again, later_run) = self.start_again(folder, settings, ending)?;
            let later = analysis::summarise(&later_run);
            if let Some(difference) = selected_difference(&first, &later) {
                bail!(
                    "in pass {start} of {starts} the program {difference}, so the passes from there on are missing"
                );
            } else if !self.options.kill && !launches(&first).eq(launches(&later)) {
                let note = "The program's other launches differ from one start to the next.";
                notes.extend((!notes.iter().any(|it| it == note)).then(|| note.into()));
            }
            add_pass(folder, &mut run, &later_run, &later)?;
            again.discard();
        }
        self.add_instrumented(folder, &mut run, ending)
    }

    /// Instrumented passes are checked against a plain one, so their start replays each kernel.
    fn add_instrumented(
        &self,
        folder: &RunFolder,
        run: &mut Run,
        ending: &mut Ending,
    ) -> Result<()> {
        let wanted = probes::wanted(false, Some(self.options));
        // Counters give the roofline of a GPU, and of every NPU but the 950.
        let gains = |(place, profile): &(PathBuf, store::Profile)| match run.dump(place) {
            _ if wanted.needs_passes() => true,
            Some(dump) => dump.is_ok_and(|it| Family::of_soc(&it.info.soc) == Some(&ASCEND_950)),
            None => profile.counters.is_empty(),
        };
        let probes = wanted.settings();
        if !probes.instrument
            || !run.profiles.iter().any(gains)
            || ending.has_failed()
            || ending.interrupted
        {
            return Ok(());
        }
        say("starting the program again, for the instrumented passes");
        let (replay, served) = (ReplayMode::Kernel, settings::served(self.options, 0));
        let profile = Some(ProfileSettings { replay, warm_up: 0, repeat: 1, ..served });
        let (_, later) = self.start_again(folder, Settings { profile, probes }, ending)?;
        for (place, profile) in &mut run.profiles {
            let Some((_, found)) = later.profiles.iter().find(|it| it.0 == *place) else {
                continue;
            };
            profile.probed.clone_from(&found.probed);
            profile
                .notes
                .extend(found.reason.iter().map(|it| format!("It was not instrumented: {it}.")));
            folder.write_profile(place, profile)?;
        }
        Ok(())
    }

    fn start_again(
        &self,
        folder: &RunFolder,
        settings: Settings,
        ending: &mut Ending,
    ) -> Result<(Arc<RunFolder>, Run)> {
        let _ = self.input_offset.map(|offset| seek(stdin(), SeekFrom::Start(offset)));
        let (scratch, options) =
            (folder.path().join(SCRATCH_FOLDER), settings::stored(self.options));
        let again = Arc::new(RunFolder::create(&scratch, Vec::new(), Some(options))?);
        let outcome;
        (*ending, outcome) = self.launcher.collect(&again, settings)?;
        again.close(outcome)?;
        let run = Run::open(again.path())?;
        Ok((again, run))
    }

    fn starts(&self, run: &Run) -> u32 {
        let plans = analysis::ascend::counter_plans(&self.options.aic_metrics);
        let passes = |place: &Path| {
            let family = Family::of_soc(&run.dump(place)?.ok()?.info.soc)?;
            Some(plans.iter().find(|plan| plan.chip_code == family.chip_code)?.pass_count() as u32)
        };
        match run.profiles.iter().find(|(_, profile)| profile.reason.is_none()) {
            None => 1,
            Some((place, _)) => passes(place)
                .map_or(self.options.repeat.unwrap_or(STARTS_FOR_TIMING), |passes| {
                    passes.max(self.options.repeat.unwrap_or(1))
                }),
        }
    }
}

/// A launch's folder names its device, its kernel and its number among those.
fn by_folder(summary: &Summary) -> HashMap<&str, &ProfileResult> {
    summary.profiles.iter().map(|profile| (profile.folder.as_str(), profile)).collect()
}

fn selected_difference(first: &Summary, later: &Summary) -> Option<String> {
    let (before, now) = (by_folder(first), by_folder(later));
    let missing = first.profiles.iter().find(|it| !now.contains_key(&*it.folder));
    let new = later.profiles.iter().find(|it| !before.contains_key(&*it.folder));
    let is_changed =
        |it: &&ProfileResult| now.get(&*it.folder).is_some_and(|now| now.variant != it.variant);
    Some(match (missing, new) {
        (Some(missing), Some(new)) => {
            format!("launched {} in place of {}", new.demangled, missing.demangled)
        }
        (Some(missing), None) => format!("left out a launch of {}", missing.demangled),
        (None, Some(new)) => format!("made one more launch of {}", new.demangled),
        (None, None) => format!(
            "launched another variant of {}",
            first.profiles.iter().find(is_changed)?.demangled
        ),
    })
}

fn launches(summary: &Summary) -> impl Iterator<Item = (&str, &Variant, u64)> {
    let kernels = summary.kernels.iter();
    let mut all: Vec<_> = kernels
        .flat_map(|kernel| {
            kernel.variants.iter().map(|it| (&*kernel.name, &it.variant, it.stats.launches))
        })
        .collect();
    all.sort();
    all.into_iter()
}

fn add_pass(folder: &RunFolder, run: &mut Run, later_run: &Run, later: &Summary) -> Result<()> {
    let (results, mut profiles) = (by_folder(later), std::mem::take(&mut run.profiles));
    for (place, profile) in profiles.iter_mut().filter(|(_, it)| it.reason.is_none()) {
        let result = results[&*place.to_string_lossy()];
        profile.samples_ns.extend(result.duration_ns);
        if let Some((dump, pass)) = run.dump(place).zip(later_run.dump(place)) {
            dump?.with_pass(pass?).write(&folder.path().join(&*place).join(store::dump::FOLDER))?;
        }
        let missed = result.reason.iter().map(|reason| format!("A pass is missing: {reason}."));
        profile
            .notes
            .extend(missed.filter(|note| !profile.notes.contains(note)).collect::<Vec<_>>());
        folder.write_profile(place, profile)?;
    }
    run.profiles = profiles;
    Ok(())
}
