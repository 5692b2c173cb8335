//! One build gives the wheel and the tarball.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::cmd;

use super::audit;
use super::platform::{GLIBC, Platform};
use crate::workspace::Workspace;

/// Where each shell looks under a prefix.
pub const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/kernscope"),
    ("fish", "share/fish/vendor_completions.d/kernscope.fish"),
    ("zsh", "share/zsh/site-functions/_kernscope"),
];

/// Makes a build that is only tested, and never shipped, quick.
pub const UNOPTIMISED: [(&str, &str); 4] = [
    ("CARGO_PROFILE_DEV_DEBUG", "false"),
    ("CARGO_PROFILE_INJECT_OPT_LEVEL", "0"),
    ("CARGO_PROFILE_INJECT_LTO", "off"),
    ("CARGO_PROFILE_INJECT_CODEGEN_UNITS", "16"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Release,
    Quick,
}

impl Build {
    /// Takes `--quick` off the front of a task's arguments.
    pub fn from_words(words: &[String]) -> (Self, &[String]) {
        match words {
            [first, rest @ ..] if first == "--quick" => (Self::Quick, rest),
            _ => (Self::Release, words),
        }
    }
}

pub struct Release {
    pub executable: PathBuf,
    pub wheel: PathBuf,
    pub tarball: PathBuf,
}

pub fn run(workspace: &Workspace, architecture: &str) -> Result<()> {
    let release = make(workspace, &Platform::new(workspace, architecture)?, Build::Release)?;
    println!("{}\n{}", release.tarball.display(), release.wheel.display());
    Ok(())
}

pub(super) fn make(workspace: &Workspace, platform: &Platform, build: Build) -> Result<Release> {
    let (shell, triple) = (platform.shell.clone(), &platform.triple);
    let (profile, built, output) = match build {
        Build::Release => ("release", "release", workspace.target.join("dist")),
        Build::Quick => ("dev", "debug", platform.test_folder()?),
    };
    if build == Build::Quick {
        UNOPTIMISED.iter().for_each(|(name, value)| shell.set_var(name, value));
    }
    shell.set_var("KERNSCOPE_UNWINDER", platform.unwinder()?);
    let (target, draft) = (workspace.target.join("dist/build"), tempfile::tempdir()?);
    let (wheels, tag) = (draft.path(), format!("manylinux_{}", GLIBC.replace('.', "_")));
    cmd!(shell, "maturin build --zig --compatibility {tag} --profile {profile} --target {triple}")
        .args(["--target-dir".as_ref(), target.as_path(), "--out".as_ref(), wheels])
        .run()?;
    let executable = target.join(triple).join(built).join("kernscope");
    audit::release(&executable)?;

    let made = shell.read_dir(wheels)?.pop().context("maturin made no wheel")?;
    let wheel = shell.create_dir(&output)?.join(made.file_name().unwrap_or_default());
    shell.copy_file(made, &wheel)?;
    let name = format!("kernscope-{}-{triple}", env!("CARGO_PKG_VERSION"));
    lay_out(platform, &executable, &draft.path().join(&name))?;
    let tarball = output.join(format!("{name}.tar.gz"));
    let modes = "--mode=u=rwX,go=rX";
    cmd!(shell, "tar -czf {tarball} --sort=name --owner=0 --group=0 {modes} -C {wheels} {name}")
        .run()?;
    Ok(Release { executable, wheel, tarball })
}

/// As under `/usr/local`.
fn lay_out(platform: &Platform, executable: &Path, prefix: &Path) -> Result<()> {
    let shell = &platform.shell;
    let folder = |name| shell.create_dir(prefix.join(name));
    let (manual, man_pages) = (folder("share/doc/kernscope")?, folder("share/man/man1")?);
    shell.copy_file(executable, folder("bin")?)?;
    cmd!(shell, "cp -R include {prefix}").quiet().run()?;
    cmd!(shell, "cp -R LICENSE README.md CHANGELOG.md docs {manual}").quiet().run()?;
    let emulator = if platform.is_foreign() { platform.emulator()? } else { Vec::new() };
    let emulator = &emulator;
    cmd!(shell, "env {emulator...} {executable} man-pages {man_pages}").quiet().run()?;
    for (kind, path) in COMPLETIONS {
        let script = cmd!(shell, "env {emulator...} {executable} completions {kind}").read()?;
        shell.write_file(prefix.join(path), script + "\n")?;
    }
    Ok(())
}
