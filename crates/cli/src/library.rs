//! Puts the embedded library where the dynamic loader can find it.

use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, path};

use anyhow::{Result, bail, ensure};
use rustix::fs::StatVfsMountFlags;

use crate::say;

static LIBRARY: &[u8] = include_bytes!(env!("KERNSCOPE_EMBEDDED_LIBRARY"));

const FOLDER_VARIABLE: &str = "KERNSCOPE_CACHE_DIR";

/// The library's revision is read from its bytes, since it may have been built elsewhere.
pub fn version() -> String {
    let marker = protocol::revision_marker!().as_bytes();
    let library = memchr::memmem::find(LIBRARY, marker)
        .and_then(|at| LIBRARY[at + marker.len()..].split(|&byte| byte == 0).next())
        .map_or("unknown".into(), String::from_utf8_lossy);
    let (version, revision) = (env!("CARGO_PKG_VERSION"), env!("KERNSCOPE_REVISION"));
    format!("{version}\ncontroller revision {revision}\nlibrary revision {library}")
}

/// The variables that bring the library into a program.
pub fn variables() -> Result<Vec<(&'static str, OsString)>> {
    let library = install()?.into_os_string();
    // Ours comes last: a sanitizer has to be first, and an interposer of the user's then sees the
    // program's calls and none of ours.
    let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
    if !preload.is_empty() {
        preload.push(":");
    }
    preload.push(&library);
    let mut variables = vec![("LD_PRELOAD", preload)];
    for name in ["CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "MSTX_INJECTION_PATH"] {
        match env::var_os(name).filter(|other| !other.is_empty() && *other != library) {
            Some(_) => say(format_args!("{name} names another tool, which keeps what it records")),
            None => variables.push((name, library.clone())),
        }
    }
    Ok(variables)
}

/// The private folder that holds the library, and all else that is kept between runs.
pub fn cache_folder() -> Result<PathBuf> {
    Ok(install()?.with_file_name(""))
}

/// The file stays, named by its content, for workers that start late and for the next run.
fn install() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let private = format!("kernscope-{}", rustix::process::geteuid().as_raw());
    let folders = match variable(FOLDER_VARIABLE) {
        Some(chosen) => vec![Some(chosen)],
        None => vec![
            variable("XDG_CACHE_HOME").map(|cache| cache.join("kernscope")),
            variable("HOME").map(|home| home.join(".cache/kernscope")),
            Some(env::temp_dir().join(&private)),
            Some(Path::new("/tmp").join(&private)),
        ],
    };
    let mut failures = String::new();
    for folder in folders.into_iter().flatten() {
        match install_in(&folder) {
            Ok(file) => return Ok(file),
            Err(cause) => failures += &format!("{}: {cause}; ", folder.display()),
        }
    }
    bail!("no place for the preloaded library: {failures}name one in {FOLDER_VARIABLE}")
}

fn install_in(folder: &Path) -> Result<PathBuf> {
    let folder = path::absolute(folder)?;
    let special = folder.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte));
    ensure!(!special, "LD_PRELOAD cannot hold a space, a colon or a dollar sign");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let (link, metadata) = (fs::symlink_metadata(&folder)?, fs::metadata(&folder)?);
    let ours = [link.uid(), metadata.uid()] == [rustix::process::geteuid().as_raw(); 2];
    ensure!(ours && metadata.mode() & 0o022 == 0, "another user can write there");
    let mount = rustix::fs::statvfs(&folder)?.f_flag;
    ensure!(!mount.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");

    let hash = twox_hash::XxHash64::oneshot(0, LIBRARY);
    let file = folder.join(format!("libkernscope-{hash:016x}.so"));
    if !fs::read(&file).is_ok_and(|bytes| bytes == LIBRARY) {
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(LIBRARY)?;
        draft.persist(&file)?;
    }
    Ok(file)
}
