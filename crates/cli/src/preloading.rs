//! Tells when the dynamic loader will keep the library out of a program.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::Endianness;
use object::elf::{FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use rustix::fs::{Access, Mode, StatVfsMountFlags};
use rustix::process::{getgid, getuid};

/// It holds a script's first line, or a program's headers.
const HEAD_BYTES: u64 = 16 << 10;
/// The kernel follows no more scripts that are each other's interpreters.
const DEEPEST_SCRIPTS: usize = 4;

/// A sentence for the user, if `program`, as the first word of a command, cannot be recorded.
pub fn obstacle(program: &OsStr) -> Option<String> {
    let file = std::iter::successors(find(program), |it| interpreter(it));
    let file = file.take(1 + DEEPEST_SCRIPTS).last()?;
    let shown = file.display();
    match privilege(&file) {
        Some(privilege) => Some(format!(
            "{shown} {privilege}, so it ignores LD_PRELOAD, and neither it nor what it starts is \
             recorded. Use a plain copy of it, or run kernscope itself with those rights."
        )),
        None => is_static(&file)?.then(|| {
            format!(
                "{shown} is statically linked, so it ignores LD_PRELOAD and is not recorded. \
                 Dynamically linked programs that it starts are."
            )
        }),
    }
}

fn find(program: &OsStr) -> Option<PathBuf> {
    let can_run = |it: &PathBuf| it.is_file() && rustix::fs::access(it, Access::EXEC_OK).is_ok();
    match program.as_bytes().contains(&b'/') {
        true => Some(program.into()).filter(can_run),
        false => env::split_paths(&env::var_os("PATH")?).map(|it| it.join(program)).find(can_run),
    }
}

fn head(file: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(HEAD_BYTES).read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn interpreter(script: &Path) -> Option<PathBuf> {
    let head = head(script)?;
    let word =
        head.strip_prefix(b"#!")?.split(u8::is_ascii_whitespace).find(|it| !it.is_empty())?;
    Some(OsStr::from_bytes(word).into()).filter(|it: &PathBuf| it.is_file())
}

/// What starting it would add to our own rights, which is what the loader goes by.
fn privilege(file: &Path) -> Option<&'static str> {
    let (found, mount) = (file.metadata().ok()?, rustix::fs::statvfs(file).ok()?.f_flag);
    let has = |bits| Mode::from_raw_mode(found.mode()).contains(bits);
    let may_change_ids = rustix::thread::no_new_privs() != Ok(true);
    let has_capabilities = rustix::fs::getxattr(file, "security.capability", &mut [0; 32]).is_ok();
    if mount.contains(StatVfsMountFlags::NOSUID) {
        None
    } else if may_change_ids && has(Mode::SUID) && found.uid() != getuid().as_raw() {
        Some("is setuid")
    } else if may_change_ids && has(Mode::SGID | Mode::XGRP) && found.gid() != getgid().as_raw() {
        Some("is setgid")
    } else {
        (has_capabilities && !getuid().is_root()).then_some("has file capabilities")
    }
}

fn is_static(file: &Path) -> Option<bool> {
    let head = head(file)?;
    let header = FileHeader64::<Endianness>::parse(&head[..]).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, &head[..]).ok()?;
    // The loader has no interpreter either, and preloads into the program that it is given.
    let is_loader = file.canonicalize().ok()?.file_name()?.as_bytes().starts_with(b"ld-");
    Some(!is_loader && segments.iter().all(|it| it.p_type(endian) != PT_INTERP))
}
