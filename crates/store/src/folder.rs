//! Creates a run folder and the files in it.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::{Result, cannot};
use crate::file::write_json;
use crate::run::{part_files, profile_files};
use crate::{ClockReading, Manifest, Outcome, PartWriter, Profile, ProfileOptions};
use crate::{FORMAT, MANIFEST_FILE, PARTS_FOLDER, PROFILE_FILE};

pub struct RunFolder {
    path: PathBuf,
    manifest: Manifest,
}

impl Manifest {
    pub fn new(command: Vec<String>, profile: Option<ProfileOptions>) -> Self {
        Self {
            format: FORMAT,
            kernscope: env!("CARGO_PKG_VERSION").into(),
            started: jiff::Timestamp::now().to_string(),
            command,
            profile,
            on_demand: None,
            outcome: None,
            files: None,
            ranks: None,
            job_size: None,
            member: None,
        }
    }
}

impl RunFolder {
    pub fn create(
        parent: &Path,
        command: Vec<String>,
        profile: Option<ProfileOptions>,
    ) -> Result<Self> {
        Self::create_in(parent, Manifest::new(command, profile))
    }

    pub fn create_in(parent: &Path, manifest: Manifest) -> Result<Self> {
        fs::create_dir_all(parent).map_err(cannot("create", parent))?;
        Self::create_at(parent.join(new_name(&manifest)), manifest)
    }

    /// Fails if there is a run at `path`.
    pub(crate) fn create_at(path: PathBuf, manifest: Manifest) -> Result<Self> {
        // The folder gets its name only once it can be opened.
        let draft = path.with_file_name(format!(".{}", random_letters()));
        create_folder(&draft.join(PARTS_FOLDER))
            .and_then(|()| write_json(&draft.join(MANIFEST_FILE), &manifest))
            .and_then(|()| fs::rename(&draft, &path).map_err(cannot("create", &path)))
            .inspect_err(|_| drop(fs::remove_dir_all(&draft)))?;
        Ok(Self { path, manifest })
    }

    /// For a run whose controller, this process, was started by `program`.
    pub fn on_demand(mut self, program: u32) -> Result<Self> {
        self.manifest.on_demand = Some((program, std::process::id()));
        write_json(&self.path.join(MANIFEST_FILE), &self.manifest).map(|()| self)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn new_part(&self, number: u32) -> PartWriter {
        PartWriter::create(self.path.join(PARTS_FOLDER).join(format!("{number:06}.part")))
    }

    /// The folder, relative to the run, of a kernel's `ordinal`th profile on a device.
    pub fn profile_folder(device: u32, kernel: &str, ordinal: u32) -> PathBuf {
        [format!("device{device}"), folder_name(kernel), ordinal.to_string()].iter().collect()
    }

    pub fn write_profile(&self, folder: &Path, profile: &Profile) -> Result<()> {
        let folder = self.path.join(folder);
        create_folder(&folder)?;
        write_json(&folder.join(PROFILE_FILE), profile)
    }

    /// Also removes the parents that this leaves empty.
    pub fn remove_profile(&self, folder: &Path) -> Result<()> {
        let file = self.path.join(folder).join(PROFILE_FILE);
        fs::remove_file(&file).map_err(cannot("remove", &file))?;
        let _ = file.ancestors().skip(1).try_for_each(fs::remove_dir);
        Ok(())
    }

    pub fn close(&self, outcome: Outcome) -> Result<()> {
        let counts =
            [part_files, profile_files].map(|list| list(&self.path).ok().map(|it| it.len()));
        let files = counts.into_iter().sum();
        let mut manifest = Manifest { outcome: Some(outcome), files, ..self.manifest.clone() };
        manifest.member.iter_mut().for_each(|it| it.readings.push(ClockReading::now()));
        write_json(&self.path.join(MANIFEST_FILE), &manifest)
    }

    /// For a run whose program never started.
    pub fn discard(&self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

pub(crate) fn new_name(manifest: &Manifest) -> String {
    let prefix = if manifest.profile.is_some() { "OPPROF" } else { "TRACE" };
    format!("{prefix}_{}_{}", jiff::Zoned::now().strftime("%Y%m%d%H%M%S"), random_letters())
}

pub(crate) fn random_letters() -> String {
    (0..16).map(|_| fastrand::uppercase()).collect()
}

pub fn create_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o750).create(path).map_err(cannot("create", path))
}

/// One path component for any name, and a different one for each.
pub(crate) fn folder_name(kernel: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');
    let name = utf8_percent_encode(kernel, ESCAPED).to_string();
    if (1..255).contains(&name.len()) {
        return name;
    }
    let hash = twox_hash::XxHash64::oneshot(0, kernel.as_bytes());
    format!("{}_{hash}", &name[..name.len().min(72)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_name_stays_one_path_component() {
        assert_eq!(folder_name("add_custom"), "add_custom");
        assert_eq!(folder_name("../a b"), "%2E%2E%2Fa%20b");
        let long = ["a", "b"].map(|end| folder_name(&("k".repeat(2000) + end)));
        assert!(long[0] != long[1] && long[0].len() < 100);
        assert!(!folder_name("").is_empty());
    }
}
