//! Keeps each device's measured ceilings.

use std::path::{Path, PathBuf};
use std::{fs, io};

use protocol::probes::OpenClDevice;
use store::Ceilings;

use crate::builds::content_id;

/// Raise it with any change to how they are measured.
const METHOD: u32 = 1;

pub struct Entry(PathBuf);

impl Entry {
    pub fn of(cache: &Path, device: &OpenClDevice) -> Self {
        Self(cache.join(format!("ceilings-{:.16}.json", content_id(&(METHOD, device)))))
    }

    pub fn read(&self) -> Option<Ceilings> {
        serde_json::from_slice(&fs::read(&self.0).ok()?).ok()
    }

    /// If this fails, they are measured again next time.
    pub fn write(&self, ceilings: &Ceilings) -> io::Result<()> {
        let draft = tempfile::NamedTempFile::new_in(self.0.parent().expect("it is in the cache"))?;
        fs::write(&draft, serde_json::to_vec_pretty(ceilings)?)?;
        draft.persist(&self.0)?;
        Ok(())
    }
}
