//! Puts the embedded library where the dynamic loader can find it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, path};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::StatVfsMountFlags;

use crate::say;

static LIBRARY: &[u8] = include_bytes!(env!("KERNSCOPE_EMBEDDED_LIBRARY"));

const FOLDER_VARIABLE: &str = "KERNSCOPE_CACHE_DIR";
/// What root appears as inside a user namespace, and on some network file systems.
const UNMAPPED_USER: u32 = 65534;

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
    let before = env::var_os("LD_PRELOAD").unwrap_or_default();
    let others = before.as_bytes().split(|byte| b": ".contains(byte));
    let others = others.filter(|it| !it.is_empty() && !is_ours(OsStr::from_bytes(it)));
    let preload =
        OsString::from_vec(Vec::from_iter(others.chain([library.as_bytes()])).join(&b':'));
    let mut variables = vec![("LD_PRELOAD", preload)];
    for name in protocol::INJECTION_VARIABLES {
        match env::var_os(name).filter(|other| !other.is_empty() && !is_ours(other)) {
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

/// Of any release, as `kernscope env` may have left it in the environment.
fn is_ours(library: &OsStr) -> bool {
    Path::new(library).file_name().is_some_and(|name| name.as_bytes().starts_with(b"libkernscope-"))
}

/// Puts a copy of this program beside the library, which starts it. So the two stay a pair when
/// kernscope is upgraded.
pub fn install_controller() -> Result<()> {
    let (file, own) =
        (install()?.with_extension(protocol::CONTROLLER_EXTENSION), fs::read("/proc/self/exe")?);
    publish(&file, &own, 0o700).with_context(|| format!("cannot write {}", file.display()))
}

fn publish(file: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    if !fs::read(file).is_ok_and(|found| found == bytes) {
        let mut draft = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(mode))
            .tempfile_in(file.with_file_name(""))?;
        draft.write_all(bytes)?;
        draft.into_temp_path().persist(file)?;
    }
    Ok(())
}

/// The file stays, named by its content, for workers that start late and for the next run.
fn install() -> Result<PathBuf> {
    static INSTALLED: OnceLock<PathBuf> = OnceLock::new();
    if let Some(file) = INSTALLED.get() {
        return Ok(file.clone());
    }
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
            Ok(file) => return Ok(INSTALLED.get_or_init(|| file).clone()),
            Err(cause) => failures += &format!("{}: {cause}; ", folder.display()),
        }
    }
    bail!("no place for the preloaded library: {failures}name one in {FOLDER_VARIABLE}")
}

fn install_in(folder: &Path) -> Result<PathBuf> {
    let folder = path::absolute(folder)?;
    let special = folder.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte));
    ensure!(!special, "LD_PRELOAD cannot hold a space, a colon or a dollar sign");
    // The owner of a folder on the way could swap ours. Under `sudo`, HOME may be such a one.
    let existing = folder.ancestors().find_map(|it| it.canonicalize().ok()).unwrap_or_default();
    for above in folder.ancestors().skip(1).chain(existing.ancestors()) {
        let owner = fs::symlink_metadata(above).map_or(0, |it| it.uid());
        let is_trusted = [0, UNMAPPED_USER, rustix::process::geteuid().as_raw()].contains(&owner);
        ensure!(is_trusted, "{} belongs to user {owner}", above.display());
    }
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let (link, metadata) = (fs::symlink_metadata(&folder)?, fs::metadata(&folder)?);
    let ours = [link.uid(), metadata.uid()] == [rustix::process::geteuid().as_raw(); 2];
    ensure!(ours && metadata.mode() & 0o022 == 0, "another user can write there");
    let mount = rustix::fs::statvfs(&folder)?.f_flag;
    ensure!(!mount.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");

    let hash = twox_hash::XxHash64::oneshot(0, LIBRARY);
    let file = folder.join(format!("libkernscope-{hash:016x}.so"));
    publish(&file, LIBRARY, 0o600).map(|()| file)
}
