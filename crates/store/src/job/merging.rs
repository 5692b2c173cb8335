//! Reads the ranks' folders as one run, on one clock.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use protocol::rank::RankSet;

use super::{MEMBER_PREFIX, Member, Membership};
use crate::error::{Result, damaged};
use crate::run::{children, read_manifest};
use crate::{Manifest, Outcome, Run, Work};

/// Sentences, each with the ranks that have it.
#[derive(Default)]
struct Said(BTreeMap<String, Vec<u32>>);

impl Run {
    pub(crate) fn load_members(&mut self, size: u32) -> Result<()> {
        let mut folders = Vec::from_iter(children(&self.path)?.into_iter().filter_map(numbered));
        folders.sort();
        let (mut shares, mut problems, mut notes) = (Vec::new(), Said::default(), Said::default());
        for (rank, folder) in &folders {
            let opened = Self::open_share(folder);
            problems.add(*rank, opened.as_ref().err().map(ToString::to_string));
            shares.extend(opened.ok());
        }
        let absent = |rank: &u32| folders.binary_search_by_key(rank, |it| it.0).is_err();
        let absent = RankSet::from_iter((0..size).filter(absent));

        // Each clock goes by its lowest rank's reading, so that ranks which share it stay exact.
        let mut origins = HashMap::new();
        for (Membership { clock, readings, .. }, _) in &shares {
            origins.entry(clock.clone()).or_insert(readings[0].origin_ns);
        }
        let oldest = origins.values().copied().min().unwrap_or(0);
        let has_hosts = BTreeSet::from_iter(shares.iter().map(|it| &it.0.host)).len() > 1;
        // The run may have been begun by a rank whose program could not start.
        if let Some((_, Self { manifest, .. })) = shares.first() {
            self.manifest = Manifest { job_size: Some(size), member: None, ..manifest.clone() };
        }
        let mut last_profile = 0;
        for (membership, mut share) in shares {
            let shift_ns = origins[&membership.clock].abs_diff(oldest);
            for part in &mut share.parts {
                (part.shift_ns, part.member) = (shift_ns, Some(self.members.len()));
                let host = has_hosts.then_some(&membership.host);
                part.devices.values_mut().for_each(|device| device.host = host.cloned());
            }
            let outcome = share.manifest.outcome.take();
            problems.add(membership.rank, std::mem::take(&mut share.problems));
            notes.add(membership.rank, outcome.iter().flat_map(|it| it.notes.clone()));
            self.members.push(Member { membership, shift_ns, outcome });
            self.absorb(share, &mut last_profile);
        }

        self.problems = Vec::from_iter(problems.0.into_iter().map(|(problem, ranks)| {
            format!("for {}, {problem}", RankSet::from_iter(ranks).named())
        }));
        if !absent.is_empty() {
            self.problems.push(format!(
                "{} of {size} never joined it, or wrote to another file system",
                absent.named()
            ));
        }
        let notes = notes.0.into_iter().map(|(note, ranks)| match ranks.len() == size as usize {
            true => note,
            false => format!("For {}: {note}", RankSet::from_iter(ranks).named()),
        });
        let outcomes = self.members.iter().filter_map(|it| it.outcome.as_ref());
        let failure = outcomes.clone().find(|it| it.has_failed());
        let is_whole = absent.is_empty() && outcomes.clone().count() == folders.len();
        let status = failure.map(|it| it.exit_status).or(is_whole.then_some(0));
        let notes = notes.collect();
        self.manifest.outcome =
            status.map(|exit_status| Outcome { exit_status, notes, ..Outcome::default() });
        Ok(())
    }

    fn open_share(folder: &Path) -> Result<(Membership, Self)> {
        let share = Self::new(folder.into(), read_manifest(folder)?).with_own_files();
        let membership = share.manifest.member.clone().filter(|it| !it.readings.is_empty());
        Ok((membership.ok_or_else(|| damaged(folder, "it names no rank and clock"))?, share))
    }

    /// Each rank numbered its profiles from 1.
    fn absorb(&mut self, mut share: Self, last_profile: &mut u32) {
        let before = *last_profile;
        let mut renumber = |id: &mut u32| {
            *id = id.saturating_add(before);
            *last_profile = (*last_profile).max(*id);
        };
        for site in share.parts.iter_mut().flat_map(|part| &mut part.sites) {
            if let Work::Kernel { profile: Some(id), .. } = &mut site.work {
                renumber(id);
            }
        }
        let name = share.path.file_name().unwrap_or_default();
        let moved = |folder: PathBuf| PathBuf::from_iter([name].into_iter().chain(&folder));
        for (folder, mut profile) in share.profiles {
            renumber(&mut profile.id);
            profile.capture = profile.capture.map(moved);
            self.profiles.push((moved(folder), profile));
        }
        self.simulations.extend(share.simulations.into_iter().map(|it| (moved(it.0), it.1)));
        self.parts.append(&mut share.parts);
    }
}

fn numbered(folder: PathBuf) -> Option<(u32, PathBuf)> {
    Some((folder.file_name()?.to_str()?.strip_prefix(MEMBER_PREFIX)?.parse().ok()?, folder))
}

impl Said {
    fn add(&mut self, rank: u32, sentences: impl IntoIterator<Item = String>) {
        sentences.into_iter().for_each(|it| self.0.entry(it).or_default().push(rank));
    }
}
