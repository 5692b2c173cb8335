//! Gives each selected launch its folder, and knows when every collecting device has finished.

use std::path::PathBuf;

use foldhash::HashMap;
use protocol::packet::Measurement;
use store::{Profile, RunFolder};

use crate::dumps;

/// A part's number and a device's index.
pub type Collecting = (u32, u32);

#[derive(Default)]
pub struct Profiles {
    last_id: u32,
    /// The metric groups of a request that came after the start.
    requested_groups: Option<String>,
    ordinals: HashMap<(u32, String), u32>,
    open: HashMap<u32, (PathBuf, Profile)>,
    /// The devices that have begun to collect, and whether each has finished.
    finished: HashMap<Collecting, bool>,
}

impl Profiles {
    /// The profile is stored at once, so that the run tells of it should the program die now.
    pub fn start(
        &mut self,
        run: &RunFolder,
        pid: u32,
        collecting @ (_, device): Collecting,
        kernel: String,
    ) -> (u32, PathBuf, store::Result<()>) {
        self.finished.entry(collecting).or_insert(false);
        self.last_id += 1;
        let ordinal = self.ordinals.entry((device, kernel.clone())).or_default();
        let folder = RunFolder::profile_folder(device, &kernel, *ordinal);
        *ordinal += 1;
        let reason =
            Some("the program ended, or kernscope stopped, while it was being measured".into());
        let profile =
            Profile { id: self.last_id, kernel, pid, device, reason, ..Profile::default() };
        let written = run.write_profile(&folder, &profile);
        self.open.insert(self.last_id, (folder.clone(), profile));
        (self.last_id, folder, written)
    }

    pub fn finish(
        &mut self,
        run: &RunFolder,
        id: u32,
        measurement: Option<Box<Measurement>>,
        probed: Option<store::Probed>,
    ) -> store::Result<()> {
        let Some((folder, profile)) = self.open.remove(&id) else { return Ok(()) };
        if let Some(measurement) = measurement {
            let Measurement { samples_ns, reason, counters, notes, ascend } = *measurement;
            let counters = counters.into_iter().filter(|(_, value)| value.is_finite()).collect();
            let probed = probed.filter(|_| reason.is_none());
            let profile = Profile { samples_ns, reason, counters, probed, notes, ..profile };
            run.write_profile(&folder, &profile)?;
            return ascend.map_or(Ok(()), |it| {
                dumps::write(run, &folder, &profile, self.requested_groups.as_deref(), it)
            });
        }
        // The launch never happened: its number is free again, unless a later one was served.
        let next = self.ordinals.entry((profile.device, profile.kernel.clone())).or_insert(1);
        if RunFolder::profile_folder(profile.device, &profile.kernel, *next - 1) == folder {
            *next -= 1;
        }
        run.remove_profile(&folder)
    }

    pub fn begin_anew(&mut self, groups: String) {
        self.requested_groups = Some(groups);
        self.finished.clear();
    }

    pub fn device_finished(&mut self, collecting: Collecting) {
        self.finished.insert(collecting, true);
    }

    /// A process that has ended will collect no more.
    pub fn part_ended(&mut self, part: u32) {
        self.finished.retain(|collecting, finished| *finished || collecting.0 != part);
    }

    pub fn all_finished(&self) -> bool {
        !self.finished.is_empty() && self.finished.values().all(|&finished| finished)
    }
}
