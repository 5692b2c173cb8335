//! Opens a run: as much of it as is readable, with a list of what is not.

use std::fs;
use std::path::{Path, PathBuf};

use protocol::rank::MOST_RANKS;
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::dump::{self, Dump};
use crate::error::{Error, Result, TOO_MANY_RANKS, cannot, damaged};
use crate::file::read_json;
use crate::folder::create_folder;
use crate::simulator::{self, Simulation};
use crate::{
    Block, FORMAT, MANIFEST_FILE, Manifest, Member, PARTS_FOLDER, PROFILE_FILE, Part, Profile,
};

/// In a run, while a launch's files are in two folders.
const MOVING_MARK: &str = ".moving";

pub struct Run {
    pub path: PathBuf,
    pub manifest: Manifest,
    pub parts: Vec<Part>,
    /// Each with its folder relative to the run, in the order of selection.
    pub profiles: Vec<(PathBuf, Profile)>,
    /// By rank, if each rank wrote a folder of its own.
    pub members: Vec<Member>,
    /// Launches on Ascend's simulator, each with its folder relative to the run.
    pub simulations: Vec<(PathBuf, Simulation)>,
    /// Why the run is partial, if it is.
    pub problems: Vec<String>,
}

impl Run {
    /// `path` is a run folder, or a parent of some, meaning its newest.
    pub fn find(path: &Path) -> Result<(PathBuf, Manifest)> {
        let path = if path.join(MANIFEST_FILE).exists() { path.into() } else { newest(path)? };
        read_manifest(&path).map(|manifest| (path, manifest))
    }

    /// `path` is as for [`Run::find`].
    pub fn open(path: &Path) -> Result<Self> {
        let (path, manifest) = Self::find(path)?;
        match manifest.job_size {
            Some(size) => {
                let mut run = Self::new(path, manifest);
                run.load_members(size).map(|()| run)
            }
            None => Ok(Self::new(path, manifest).with_own_files()),
        }
    }

    pub(crate) fn new(path: PathBuf, manifest: Manifest) -> Self {
        let problems = match &manifest.outcome {
            Some(outcome) => outcome.problems.clone(),
            None => vec![
                "it was never closed: kernscope was killed, ran out of disk, or is still running"
                    .into(),
            ],
        };
        let (parts, profiles, members, simulations) = Default::default();
        Self { path, manifest, parts, profiles, members, simulations, problems }
    }

    pub(crate) fn with_own_files(mut self) -> Self {
        let mut found = 0;
        for result in [self.load_parts(), self.load_profiles()] {
            let result = result.map(|count| found += count);
            self.note(result);
        }
        if let Some(all) = self.manifest.files.filter(|&all| found < all) {
            self.problems
                .push(format!("{} of its {all} parts and profiles went missing", all - found));
        }
        self.load_simulations();
        if self.path.join(MOVING_MARK).exists() {
            self.problems.push("a launch's files are only half moved to their final folder".into());
        }
        self
    }

    /// All rows of all parts, in blocks ordered by their earliest device time.
    pub fn blocks(&self) -> Vec<Block<'_>> {
        let mut blocks = Vec::new();
        for (part_index, part) in self.parts.iter().enumerate() {
            blocks.extend(part.row_frames.iter().map(|&frame| Block { part_index, part, frame }));
        }
        blocks.sort_by_key(Block::earliest_ns);
        blocks
    }

    /// That of the profile in `folder`. Only a launch on an Ascend device has one.
    pub fn dump(&self, folder: &Path) -> Option<Result<Dump>> {
        Some(self.path.join(folder).join(dump::FOLDER))
            .filter(|it| it.exists() && !it.join(simulator::ORIGIN_FILE).exists())
            .map(|it| Dump::read(&it))
    }

    /// Whether it was made in simulator mode.
    pub fn is_of_simulator(&self) -> bool {
        self.manifest.profile.as_ref().is_some_and(|it| it.simulator)
    }

    /// That of the profile in `folder`, if it ran on Ascend's simulator.
    pub fn simulation(&self, folder: &Path) -> Option<&Simulation> {
        self.simulations.iter().find(|it| it.0.as_os_str() == folder.as_os_str()).map(|it| &it.1)
    }

    /// Moves all that is in the folder of a profile to `folder`.
    pub fn move_profile(&mut self, index: usize, folder: &Path) -> Result<()> {
        let (from, to) = (self.path.join(&self.profiles[index].0), self.path.join(folder));
        if from != to {
            let mark = self.path.join(MOVING_MARK);
            create_folder(&to).and_then(|()| create_folder(&mark))?;
            for entry in children(&from)? {
                fs::rename(&entry, to.join(entry.file_name().unwrap_or_default()))
                    .map_err(cannot("move", &entry))?;
            }
            fs::remove_dir(&mark).map_err(cannot("remove", &mark))?;
            let _ = from.ancestors().try_for_each(fs::remove_dir);
            let old = std::mem::replace(&mut self.profiles[index].0, folder.into());
            self.simulations
                .iter_mut()
                .filter(|it| it.0 == old)
                .for_each(|it| it.0 = folder.into());
        }
        Ok(())
    }

    /// Gives how many files there are.
    fn load_parts(&mut self) -> Result<usize> {
        for file in part_files(&self.path)? {
            let (part, result) = Part::open(file);
            self.parts.push(part);
            // The parts of an unclosed run are expected to stop short.
            if self.manifest.outcome.is_some() {
                self.note(result);
            }
        }
        Ok(self.parts.len())
    }

    /// Likewise.
    fn load_profiles(&mut self) -> Result<usize> {
        let files = profile_files(&self.path)?;
        for file in &files {
            let folder = file.strip_prefix(&self.path).ok().and_then(Path::parent);
            let folder = folder.unwrap_or(Path::new("")).to_owned();
            let result = read_json(file).map(|profile| self.profiles.push((folder, profile)));
            self.note(result);
        }
        self.profiles.sort_by_key(|(_, profile)| profile.id);
        for (_, profile) in &mut self.profiles {
            profile.capture = crate::capture::of_profile(&self.path, profile.id, &profile.kernel);
        }
        Ok(files.len())
    }

    /// Logs that were only analysed have their results in the run itself, and no profile.
    fn load_simulations(&mut self) {
        let launches = self.profiles.iter().map(|(folder, _)| folder.clone());
        for folder in Vec::from_iter(launches.chain(self.profiles.is_empty().then(PathBuf::new))) {
            let Some(read) = Simulation::read(&self.path.join(&folder)) else { continue };
            let result = read.map(|simulation| self.simulations.push((folder, simulation)));
            self.note(result);
        }
    }

    fn note(&mut self, result: Result<()>) {
        self.problems.extend(result.err().map(|error| error.to_string()));
    }
}

pub(crate) fn part_files(run: &Path) -> Result<Vec<PathBuf>> {
    let mut files = children(&run.join(PARTS_FOLDER))?;
    files.retain(|file| file.extension() == Some("part".as_ref()));
    Ok(files)
}

/// A launch's folder is the run itself, or up to three levels below it.
pub(crate) fn profile_files(run: &Path) -> Result<Vec<PathBuf>> {
    let is_shown =
        |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(run).max_depth(4).into_iter().filter_entry(is_shown) {
        let file = entry.map_err(|cause| cannot("read", run)(cause.into()))?.into_path();
        files.extend(Some(file).filter(|it| it.ends_with(PROFILE_FILE)));
    }
    Ok(files)
}

pub(crate) fn newest(parent: &Path) -> Result<PathBuf> {
    let is_run = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('.') && path.join(MANIFEST_FILE).exists()
    };
    // A run whose manifest is unreadable still counts, so that an older one is not shown for it.
    let started = |path: &PathBuf| {
        let stated = read_manifest(path).ok().and_then(|manifest| manifest.started.parse().ok());
        stated.or_else(|| jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok())
    };
    let runs = children(parent)?.into_iter().filter(is_run);
    runs.max_by_key(started).ok_or_else(|| Error::NoRun(parent.into()))
}

pub(crate) fn read_manifest(run: &Path) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let file = run.join(MANIFEST_FILE);
    match read_json::<Version>(&file)?.format {
        found if found > FORMAT => Err(Error::NewerFormat { path: run.into(), found }),
        _ => Some(read_json::<Manifest>(&file)?)
            .filter(|it| it.job_size <= Some(MOST_RANKS))
            .ok_or_else(|| damaged(&file, TOO_MANY_RANKS)),
    }
}

pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(cannot("read", folder))?;
    paths.sort();
    Ok(paths)
}
