//! Loads the CUPTI that the program itself would.
//!
//! A library that the program loads later by the same name gets this copy. So a Python
//! environment's own comes before the toolkit's, which may be too old for it.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use protocol::cupti::{self, VARIABLE};

use super::api::{ask, cuDriverGetVersion};
use crate::host::loader::loaded_objects;

pub fn load() -> Result<(), String> {
    let loaded = loaded_objects();
    let loaded: Vec<_> =
        loaded.iter().map(|it| Path::new(OsStr::from_bytes(it.to_bytes()))).collect();
    let is_cupti =
        |path: &&Path| path.file_name().is_some_and(|it| it.as_bytes().starts_with(b"libcupti"));
    if loaded.iter().any(is_cupti) {
        return Ok(());
    } else if let Some(chosen) = env::var_os(VARIABLE) {
        return open(chosen.as_ref()).map_err(|cause| format!("{VARIABLE} is wrong: {cause}"));
    }
    let newest = ask(cuDriverGetVersion).unwrap_or(0) / 1000;
    let mut candidates = cupti::candidates(&loaded, newest).into_iter();
    candidates.find_map(|path| open(&path).ok()).ok_or_else(|| {
        format!(
            "no CUPTI was found for this CUDA {newest} driver; install the CUDA toolkit's or \
             PyPI's nvidia-cuda-cupti, or name its library in {VARIABLE}"
        )
    })
}

fn open(path: &Path) -> Result<(), String> {
    // SAFETY: CUPTI is made to be loaded from an injection library, and it is never unloaded.
    let library = unsafe { libloading::Library::new(path) };
    library.map(std::mem::forget).map_err(|cause| match std::error::Error::source(&cause) {
        Some(source) => source.to_string(),
        None => cause.to_string(),
    })
}
