//! Installs what is missing.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use crate::workspace::Workspace;

/// A Debian package, and a shell command that succeeds where it or its like is present.
pub type Package = (&'static str, &'static str);

pub const OPENCL: &[Package] = &[
    ("ocl-icd-opencl-dev", "echo '#include <CL/cl.h>' | cc -shared -xc - -lOpenCL -o /dev/null"),
    ("pocl-opencl-icd", "test -e /etc/OpenCL/vendors/pocl.icd"),
];

pub const TESTS: &[Package] = &[
    ("clblast-tests", "command -v clblast_test_xaxpy"),
    ("clpeak", "command -v clpeak"),
    ("openmpi-bin", "command -v mpirun.openmpi || command -v ompi_info"),
    ("chromium", "command -v chromium"),
];

pub const COUNTING: &[Package] = &[
    ("clang-15", "command -v clang-15"),
    ("llvm-spirv-15", "command -v llvm-spirv-15"),
    ("oclgrind", "command -v oclgrind"),
];

/// A second driver, which takes SPIR-V. Only conda-forge has it, so it needs micromamba.
pub fn new_pocl(workspace: &Workspace) -> Result<()> {
    if cmd!(workspace.shell, "micromamba --version").quiet().read().is_err() {
        eprintln!("Without micromamba, the tests leave out PoCL 7.1.");
        return Ok(());
    }
    conda_packages(workspace, "pocl7", &["pocl-cpu=7.1".into()]).map(drop)
}

/// Returns the environment, which is `target/NAME`.
pub fn conda_packages(workspace: &Workspace, name: &str, packages: &[String]) -> Result<PathBuf> {
    let shell = &workspace.shell;
    let folder = shell.current_dir().join("target").join(name);
    let records = shell.read_dir(folder.join("conda-meta")).unwrap_or_default();
    let is_present = |package: &String| {
        let start = format!("/conda-meta/{}", package.replace('=', "-"));
        records.iter().any(|it| it.to_string_lossy().contains(&start))
    };
    if !packages.iter().all(is_present) {
        eprintln!("Installing with micromamba, into target/{name}: {}", packages.join(" "));
        cmd!(shell, "micromamba create --quiet --yes -p {folder} -c conda-forge {packages...}")
            .run()?;
    }
    Ok(folder)
}

pub fn system_packages(workspace: &Workspace, packages: &[Package]) -> Result<()> {
    let shell = &workspace.shell;
    let holds = |check: &str| cmd!(shell, "sh -c {check}").quiet().ignore_stderr().read().is_ok();
    let missing: Vec<_> = packages.iter().filter(|it| !holds(it.1)).map(|it| it.0).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Installing with apt-get: {}", missing.join(" "));
    let as_root: &[_] = if holds("test $(id -u) = 0") { &[] } else { &["sudo"] };
    let apt = || cmd!(shell, "env {as_root...} env DEBIAN_FRONTEND=noninteractive apt-get -qq");
    (apt().arg("update").run())
        .and_then(|()| apt().args(["install", "--yes"]).args(&missing).run())
        .with_context(|| format!("install these packages, or their like: {}", missing.join(" ")))
}

/// Returns the interpreter of the project's own virtual environment, where the tests look for it.
pub fn python_packages(workspace: &Workspace, names: &[&str]) -> Result<PathBuf> {
    let shell = &workspace.shell;
    let python = shell.current_dir().join("target/python/bin/python");
    let present = cmd!(shell, "{python} -m pip install --quiet --no-index {names...}");
    if present.quiet().ignore_stderr().run().is_err() {
        system_packages(workspace, &[("python3-venv", "python3 -c 'import ensurepip'")])?;
        eprintln!("Installing with pip, into target/python: {}", names.join(" "));
        cmd!(shell, "python3 -m venv target/python").run()?;
        cmd!(shell, "{python} -m pip install --quiet {names...}").run()?;
    }
    Ok(python)
}
