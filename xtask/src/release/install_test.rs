//! Installs kernscope in each of the three ways, and uses it outside the checkout: from a path with
//! spaces, as an ordinary user whose home is read-only.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::dist::{self, Build, COMPLETIONS, UNOPTIMISED};
use super::platform::{GLIBC, Platform};
use super::user::User;
use crate::workspace::Workspace;

const RUNS: &str = "my runs";
const EXAMPLE_OUTPUT: &str = "65536 sums, 0 wrong\n";

pub fn run(workspace: &Workspace, build: Build) -> Result<()> {
    let platform = Platform::new(workspace, env::consts::ARCH)?;
    let release = dist::make(workspace, &platform, build)?;
    let user = User::new(&platform)?;
    let tests: [(&str, &dyn Fn() -> Result<()>); 4] = [
        ("tarball", &|| tarball(&user, &release.tarball)),
        ("old_glibc", &|| old_glibc(&user, &platform, &release.executable)),
        ("wheel", &|| wheel(&user, &platform.shell, &release.wheel)),
        ("cargo_install", &|| cargo_install(&user, workspace)),
    ];
    let results = tests.map(|(name, test)| (name, test()));
    for (name, result) in &results {
        let verdict = result.as_ref().map_or_else(|it| format!("FAILED: {it:#}"), |()| "ok".into());
        println!("test install::{name} ... {verdict}");
    }
    let failed = results.iter().filter(|it| it.1.is_err()).count();
    println!("install: {} passed, {failed} failed", results.len() - failed);
    ensure!(failed == 0, "an installed kernscope does not work");
    Ok(())
}

fn tarball(user: &User, tarball: &Path) -> Result<()> {
    fs::copy(tarball, user.desk.join("release.tar.gz"))?;
    user.script("mkdir 'my tools' && tar -xzf release.tar.gz -C 'my tools' --strip-components=1")?;
    let prefix = user.desk.join("my tools");
    works(user, &prefix)?;
    has_headers(user, &prefix)?;
    let read = |path| fs::read_to_string(prefix.join(path)).context(path);
    ensure!(read("share/doc/kernscope/LICENSE")?.contains("Apache License"));
    ensure!(read("share/man/man1/kernscope.1")?.contains(r"kernscope\-trace(1)"));
    ensure!(read("share/man/man1/kernscope-profile.1")?.contains(r"\-\-kernel\-name"));
    for (shell, path) in COMPLETIONS {
        let script = read(path)?;
        ensure!(script.contains("kernel-name") && !script.contains("plugin-host"), "for {shell}");
    }
    let offered = user.script(&format!(
        ". 'my tools/{}'; COMP_WORDS=(kernscope tr) COMP_CWORD=1; _kernscope kernscope tr kernscope
         echo \"${{COMPREPLY[@]}}\"",
        COMPLETIONS[0].1
    ))?;
    ensure!(offered == "trace\n", "bash completes `kernscope tr` to {offered}");
    Ok(())
}

fn wheel(user: &User, shell: &Shell, wheel: &Path) -> Result<()> {
    let prefix = user.desk.join("my environment");
    cmd!(shell, "python -m venv --without-pip {prefix}").quiet().run()?;
    let install = ["install", "--quiet", "--no-index", "--disable-pip-version-check"];
    cmd!(shell, "python -m pip --python {prefix} {install...} {wheel}").run()?;
    works(user, &prefix)?;
    has_headers(user, &prefix)
}

/// Of the last commit. Cargo's copy of the sources is gone before the tool is used.
fn cargo_install(user: &User, workspace: &Workspace) -> Result<()> {
    let (shell, prefix) = (&workspace.shell, user.desk.join("my cargo"));
    let name = format!("kernscope-install-test-{}", std::process::id());
    // In a folder that is kept, cargo would take an earlier commit's crates for up to date.
    let [clone, target] = [&name, "target"].map(|it| user.root.path().join(it));
    cmd!(shell, "git clone --quiet --bare . {clone}").quiet().run()?;
    let url = format!("file://{}", clone.display());
    let installed = cmd!(shell, "cargo install --locked --git {url} kernscope")
        .args(["--debug".as_ref(), "--target-dir".as_ref(), target.as_path()])
        .args(["--root".as_ref(), prefix.as_path()])
        .envs(UNOPTIMISED)
        .env_remove("KERNSCOPE_REVISION")
        .run();
    let cargo_home = PathBuf::from(shell.var("CARGO_HOME")?);
    for folder in ["git/db", "git/checkouts"] {
        let copies = shell.read_dir(cargo_home.join(folder)).unwrap_or_default();
        for copy in copies.iter().filter(|it| it.to_string_lossy().contains(&format!("{name}-"))) {
            shell.remove_path(copy)?;
        }
    }
    installed?;
    shell.remove_path(target)?;
    let commit = cmd!(shell, "git rev-parse --short=12 HEAD").read()?;
    let version = user.run([prefix.join("bin/kernscope").into(), "--version".into()])?;
    ensure!(version.matches(&commit).count() == 2, "{version} is not of {commit}");
    works(user, &prefix)
}

/// The controller and the program both start through the old loader, on its libraries alone.
fn old_glibc(user: &User, platform: &Platform, executable: &Path) -> Result<()> {
    let (shell, system) = (&platform.shell, user.root.path().join("system"));
    let (libraries, loader) = (platform.system()?.join("lib64"), platform.loader()?);
    cmd!(shell, "cp -R {libraries} {system}").quiet().run()?;
    let kernscope = user.root.path().join("kernscope");
    shell.copy_file(executable, &kernscope)?;
    let loader = system.join(loader.file_name().unwrap_or_default());
    let path = env::join_paths([&system, &user.device])?;
    let on_old_glibc = |program: PathBuf| {
        vec![loader.clone().into(), "--library-path".into(), path.clone(), program.into()]
    };
    let version = user.run(on_old_glibc(user.device.join("glibc_version")))?;
    ensure!(version.trim() == GLIBC, "that is glibc {version}");
    profiles_the_examples(user, &on_old_glibc(kernscope), &|name| {
        on_old_glibc(user.device.join(name))
    })
}

fn works(user: &User, prefix: &Path) -> Result<()> {
    let kernscope = [prefix.join("bin/kernscope").into()];
    profiles_the_examples(user, &kernscope, &|name| vec![user.device.join(name).into()])?;
    // For this, kernscope starts itself again.
    let replayed = user.run(line(&kernscope, &["replay", "--format=json", RUNS]))?;
    ensure!(serde_json::from_str::<Value>(&replayed)?["right"] == true, "{replayed}");
    Ok(())
}

fn profiles_the_examples(
    user: &User,
    kernscope: &[OsString],
    program: &dyn Fn(&str) -> Vec<OsString>,
) -> Result<()> {
    let record = |mode: &[&str], name, expected_output| {
        // Each run has to bring its own library.
        user.script(&format!("rm -rf '{RUNS}' \"$TMPDIR\"/*; test ! -w \"$HOME\""))?;
        let options = [mode, &["--output", RUNS, "--"]].concat();
        let output = user.run(line(kernscope, &options).chain(program(name)))?;
        ensure!(output == expected_output, "{name} printed {output}");
        let report = user.run(line(kernscope, &["report", "--format=json", RUNS]))?;
        let report: Value = serde_json::from_str(&report)?;
        ensure!(report["lost"] == 0 && report["partial"] == false, "{report}");
        Ok(report)
    };
    let report = record(&["trace"], "by_dlsym", "ok 53\n")?;
    let expected = json!({"dlsym_acl": 1, "dlsym_impl": 1, "dlsym_rts": 1});
    ensure!(launches(&report) == expected, "{report}");
    let report = record(&["trace"], "ascend_add", EXAMPLE_OUTPUT)?;
    ensure!(launches(&report) == json!({"add_custom": 1, "accumulate": 20}), "{report}");
    let profile = ["profile", "--capture", "--kernel-name=accumulate"];
    let report = record(&profile, "ascend_add", EXAMPLE_OUTPUT)?;
    ensure!(report["profiles"][0]["replayed"] == true, "{report}");
    let page = user.run(line(kernscope, &["report", "--format=html", RUNS]))?;
    ensure!(page.contains("accumulate"), "the page lacks the kernel");
    Ok(())
}

fn has_headers(user: &User, prefix: &Path) -> Result<()> {
    let source = "printf '#include <%s.h>\\n' kernscope kernscope_plugin";
    let script = format!("{source} | cc -fsyntax-only -I '{}/include' -xc -", prefix.display());
    user.script(&script).map(drop)
}

fn line(program: &[OsString], words: &[&str]) -> impl Iterator<Item = OsString> {
    program.iter().cloned().chain(words.iter().map(OsString::from))
}

fn launches(report: &Value) -> Value {
    let kernels = report["kernels"].as_array().into_iter().flatten();
    kernels.map(|it| (it["name"].as_str().unwrap_or_default(), it["launches"].clone())).collect()
}
