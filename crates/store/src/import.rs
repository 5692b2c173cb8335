//! Takes dumps from elsewhere into a run, as its profiled launches.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::dump::{self, Dump};
use crate::error::{Error, Result, cannot};
use crate::folder::create_folder;
use crate::run::children;
use crate::{Profile, RunFolder};

impl RunFolder {
    /// One bad dump does not stop the others. Gives why each was left out.
    pub fn import(&self, dumps: &[PathBuf]) -> Vec<Error> {
        let (mut ordinals, mut id) = (HashMap::new(), 0);
        let mut import = |source: &Path| {
            let info = Dump::read(source)?.info;
            let (device, pid) = (info.device.unwrap_or(0), info.pid.unwrap_or(0));
            let kernel = String::from_utf8_lossy(protocol::ascend::without_mixed_suffix(
                info.name.as_bytes(),
            ));
            let ordinal =
                *ordinals.entry((device, kernel.to_string())).and_modify(|n| *n += 1).or_insert(0);
            let folder = Self::profile_folder(device, &kernel, ordinal);
            copy_files(source, &self.path().join(&folder).join(dump::FOLDER))?;
            id += 1;
            self.write_profile(
                &folder,
                &Profile { id, kernel: kernel.into(), pid, device, ..Profile::default() },
            )
        };
        dumps.iter().filter_map(|source| import(source).err()).collect()
    }
}

fn copy_files(source: &Path, target: &Path) -> Result<()> {
    create_folder(target)?;
    for file in children(source)?.iter().filter(|file| file.is_file()) {
        fs::copy(file, target.join(file.file_name().unwrap_or_default()))
            .map_err(cannot("copy", file))?;
    }
    Ok(())
}
