//! The tools that build for a processor and glibc 2.28, and that run the result on that glibc.

use std::env;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSegment};
use xshell::{Shell, cmd};

use crate::install;
use crate::workspace::Workspace;

/// The oldest glibc that a release runs on: that of openEuler 20.03, Kylin V10 and RHEL 8.
pub const GLIBC: &str = "2.28";
/// Those of most ARM servers' kernels.
const PAGE_BYTES: usize = 64 << 10;

pub struct Platform<'a> {
    workspace: &'a Workspace,
    pub architecture: &'a str,
    pub triple: String,
    /// Has this platform's Rust and the Python tools in its `PATH`.
    pub shell: Shell,
}

impl<'a> Platform<'a> {
    pub fn new(workspace: &'a Workspace, architecture: &'a str) -> Result<Self> {
        ensure!(["x86_64", "aarch64"].contains(&architecture), "choose x86_64 or aarch64");
        let (shell, triple) =
            (workspace.shell.clone(), format!("{architecture}-unknown-linux-gnu"));
        let tools = ["maturin", "cargo-zigbuild", "ziglang==0.15.2"];
        let mut path = vec![install::python_packages(workspace, &tools)?.with_file_name("")];
        let library = cmd!(shell, "rustc --print target-libdir --target {triple}").read()?;
        if !Path::new(&library).exists() {
            let version = env!("CARGO_PKG_RUST_VERSION");
            let packages =
                ["rust", &format!("rust-std-{triple}")].map(|it| format!("{it}={version}.0"));
            let rust =
                install::conda_packages(workspace, &format!("rust-{architecture}"), &packages)?;
            shell.set_var("CARGO", rust.join("bin/cargo"));
            path.insert(0, rust.join("bin"));
        }
        path.extend(env::split_paths(&shell.var_os("PATH").unwrap_or_default()));
        shell.set_var("PATH", env::join_paths(path)?);
        Ok(Self { workspace, architecture, triple, shell })
    }

    pub fn is_foreign(&self) -> bool {
        self.architecture != env::consts::ARCH
    }

    /// For what the tests of this platform build.
    pub fn test_folder(&self) -> Result<PathBuf> {
        Ok(self.shell.create_dir(self.workspace.scratch.join(self.architecture))?)
    }

    /// GCC's unwinder, to link against.
    pub fn unwinder(&self) -> Result<PathBuf> {
        Ok(match self.is_foreign() {
            true => self.system()?.join("lib64/libgcc_s.so.1"),
            false => cmd!(self.shell, "cc -print-file-name=libgcc_s.so.1").read()?.into(),
        })
    }

    /// A shell in which `$CC` and `$CARGO` build for this platform.
    pub fn compiling(&self) -> Result<Shell> {
        let (shell, cc) = (self.shell.clone(), self.test_folder()?.join("cc"));
        let target = format!("{}-linux-gnu.{GLIBC}", self.architecture);
        let as_gcc = "-fno-sanitize=all -Wl,--no-gc-sections";
        let script =
            format!("#!/bin/sh\nexec cargo-zigbuild zig cc -- -target {target} {as_gcc} \"$@\"\n");
        fs::write(&cc, script)?;
        fs::set_permissions(&cc, Permissions::from_mode(0o755))?;
        let linker =
            format!("CARGO_TARGET_{}_LINKER", self.triple.replace('-', "_").to_uppercase());
        shell.set_var(linker, &cc);
        shell.set_var("CC", cc);
        shell.set_var("CARGO_BUILD_TARGET", &self.triple);
        Ok(shell)
    }

    /// The words that go before a foreign program.
    pub fn emulator(&self) -> Result<Vec<OsString>> {
        install::system_packages(self.workspace, &[("qemu-user", "command -v qemu-aarch64")])?;
        let qemu = format!("qemu-{}", self.architecture);
        let mut words = vec![qemu.into(), "-L".into(), self.system()?.into()];
        if self.architecture == "aarch64" {
            words.extend(["-p".into(), PAGE_BYTES.to_string().into()]);
        }
        Ok(words)
    }

    /// The dynamic loader of [`Platform::system`].
    pub fn loader(&self) -> Result<PathBuf> {
        Ok(self.system()?.join(format!("lib64/ld-{GLIBC}.so")))
    }

    /// The root of a system that has the real glibc 2.28, and libgcc_s.
    pub fn system(&self) -> Result<PathBuf> {
        let (shell, architecture) = (&self.shell, self.architecture);
        let name = architecture.trim_start_matches("x86_");
        let packages =
            [format!("sysroot_linux-{name}={GLIBC}"), format!("libgcc-devel_linux-{name}")];
        let folder = install::conda_packages(self.workspace, &format!("glibc-{name}"), &packages)?;
        let vendor = format!("{architecture}-conda-linux-gnu");
        let root = folder.join(&vendor).join("sysroot");
        let unwinder = root.join("lib64/libgcc_s.so.1");
        if !unwinder.exists() {
            if architecture == "aarch64" {
                clear_last_page(&root.join(format!("lib64/ld-{GLIBC}.so")))?;
            }
            let gcc = shell.read_dir(folder.join("lib/gcc").join(vendor))?.pop();
            shell.copy_file(gcc.context("no libgcc")?.join("libgcc_s.so.1"), unwinder)?;
        }
        Ok(root)
    }
}

/// The loader allocates from the rest of its last page, which a kernel clears. QEMU clears only
/// 4 KiB of it, and leaves the file's debug information there.
fn clear_last_page(loader: &Path) -> Result<()> {
    let (mut bytes, permissions) = (fs::read(loader)?, fs::metadata(loader)?.permissions());
    let ends = object::File::parse(&*bytes)?.segments().map(|it| it.file_range()).max();
    let end = ends.map(|(offset, size)| (offset + size) as usize).context("no segments")?;
    let page_end = end.next_multiple_of(PAGE_BYTES);
    bytes.resize(bytes.len().max(page_end), 0);
    bytes[end..page_end].fill(0);
    // It is a hard link into micromamba's cache.
    fs::remove_file(loader)?;
    fs::write(loader, bytes)?;
    Ok(fs::set_permissions(loader, permissions)?)
}
