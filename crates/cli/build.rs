//! Builds the preloaded library with a nested cargo, for the binary to embed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Names a library that is already built, for cross builds and lint jobs.
const PREBUILT: &str = "KERNSCOPE_PREBUILT_LIBRARY";
/// Stands in for git's answer, for builds from an archive. A commit then causes no rebuild.
const REVISION: &str = "KERNSCOPE_REVISION";

fn main() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    println!("cargo::rerun-if-env-changed={REVISION}");
    let revision = env::var(REVISION).unwrap_or_else(|_| revision(&workspace));
    println!("cargo::rustc-env=KERNSCOPE_REVISION={revision}");
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let library = match env::var_os(PREBUILT) {
        Some(path) => PathBuf::from(path),
        None => build_library(&workspace, &revision),
    };
    println!("cargo::rustc-env=KERNSCOPE_EMBEDDED_LIBRARY={}", library.display());
}

fn build_library(workspace: &Path, revision: &str) -> PathBuf {
    for input in ["crates/inject", "crates/protocol", "Cargo.toml", "Cargo.lock"] {
        watch(&workspace.join(input));
    }
    let target = env::var("TARGET").expect("cargo sets TARGET");
    // The outer cargo holds the lock on its own directories.
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("library");
    let status = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .args(["build", "--locked", "--package=kernscope-inject", "--profile=inject"])
        .args(["--target", &target])
        .current_dir(workspace)
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env(REVISION, revision)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .status()
        .expect("cargo can be started");
    assert!(status.success(), "the preloaded library did not build");
    folder.join(target).join("inject/libkernscope_inject.so")
}

fn revision(workspace: &Path) -> String {
    let git = |arguments: &[&str]| {
        let output = Command::new("git").args(arguments).current_dir(workspace).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]) {
        watch(&workspace.join(log));
    }
    git(&["rev-parse", "--short=12", "HEAD"]).unwrap_or_else(|| "unknown".into())
}

fn watch(path: &Path) {
    // Watching a missing path would rebuild every time.
    if let Ok(path) = fs::canonicalize(path) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}
