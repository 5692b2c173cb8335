//! A build as data: files, and the commands that make others from them.

use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use twox_hash::XxHash3_128;

/// Its files have relative names, and its steps run in the folder that holds them.
#[derive(Default, Hash)]
pub struct Recipe {
    /// A word for its folder's name.
    pub kind: &'static str,
    pub inputs: Vec<(PathBuf, Vec<u8>)>,
    pub environment: Vec<(OsString, OsString)>,
    pub steps: Vec<Step>,
    /// The first is the main one.
    pub outputs: Vec<&'static str>,
    /// Such as included headers. Its result is then not taken from the cache.
    pub reads_other_files: bool,
}

#[derive(Hash)]
pub struct Step {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Step {
    pub fn new<W: Into<OsString>>(program: &Path, arguments: impl IntoIterator<Item = W>) -> Self {
        Self { program: program.into(), arguments: arguments.into_iter().map(W::into).collect() }
    }
}

impl Recipe {
    /// Changes with its contents, and with its tools.
    pub fn id(&self) -> String {
        let version = |step: &Step| {
            fs::metadata(&step.program).ok().map(|it| (it.len(), it.mtime(), it.mtime_nsec()))
        };
        content_id(&(self, Vec::from_iter(self.steps.iter().map(version))))
    }

    pub fn write_inputs(&self, folder: &Path) -> io::Result<()> {
        self.inputs.iter().try_for_each(|(name, bytes)| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, bytes)
        })
    }
}

pub fn content_id(value: &impl Hash) -> String {
    struct Wide(XxHash3_128);
    impl Hasher for Wide {
        fn write(&mut self, bytes: &[u8]) {
            self.0.write(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.finish_128() as u64
        }
    }
    let mut hasher = Wide(XxHash3_128::new());
    value.hash(&mut hasher);
    format!("{:032x}", hasher.0.finish_128())
}
