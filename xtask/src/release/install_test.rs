//! Installs kernscope in each of the three ways, and uses it outside the checkout: from a path with
//! spaces, as an ordinary user whose home is read-only.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, iter};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use softnpu::{Runtime, Softnpu};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use super::dist::{self, Build, COMPLETIONS, UNOPTIMISED};
use super::platform::{GLIBC, Platform};
use crate::workspace::Workspace;

const NOBODY: u32 = 65534;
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
    user.uses(&prefix)?;
    user.compiles_against(&prefix)?;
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
    user.uses(&prefix)?;
    user.compiles_against(&prefix)
}

/// Of the last commit. Cargo's copy of the sources is gone before the tool is used.
fn cargo_install(user: &User, workspace: &Workspace) -> Result<()> {
    let (shell, prefix) = (&workspace.shell, user.desk.join("my cargo"));
    let name = format!("kernscope-install-test-{}", std::process::id());
    let (clone, target) = (user.root.path().join(&name), &workspace.target);
    cmd!(shell, "git clone --quiet --bare . {clone}").quiet().run()?;
    let url = format!("file://{}", clone.display());
    // The dependencies are those that the tests have built.
    let installed = cmd!(shell, "cargo install --locked --git {url} kernscope")
        .args(["--debug".as_ref(), "--target-dir".as_ref(), target.as_path()])
        .args(["--root".as_ref(), prefix.as_path()])
        .envs(UNOPTIMISED.into_iter().filter(|it| it.0.contains("INJECT")))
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
    let commit = cmd!(shell, "git rev-parse --short=12 HEAD").read()?;
    let version = user.run([prefix.join("bin/kernscope").into(), "--version".into()])?;
    ensure!(version.matches(&commit).count() == 2, "{version} is not of {commit}");
    user.uses(&prefix)
}

/// The controller and the program both start through the old loader, on its libraries alone.
fn old_glibc(user: &User, platform: &Platform, executable: &Path) -> Result<()> {
    let (shell, system) = (&platform.shell, user.root.path().join("system"));
    let (libraries, loader) = (platform.system()?.join("lib64"), platform.loader()?);
    cmd!(shell, "cp -R {libraries} {system}").quiet().run()?;
    let kernscope = user.root.path().join("kernscope");
    shell.copy_file(executable, &kernscope)?;
    let on_old_glibc = |program: PathBuf| {
        let loader = system.join(loader.file_name().unwrap_or_default());
        let path = env::join_paths([&system, &user.device])?;
        anyhow::Ok(vec![loader.into(), "--library-path".into(), path, program.into()])
    };
    let version = user.run(on_old_glibc(user.device.join("glibc_version"))?)?;
    ensure!(version.trim() == GLIBC, "that is glibc {version}");
    let kernscope = on_old_glibc(kernscope)?;
    user.profiles_the_example(&kernscope, &on_old_glibc(user.device.join("ascend_add"))?)?;
    let by_dlsym = on_old_glibc(user.device.join("by_dlsym"))?;
    let report = user.records(&kernscope, &["trace"], &by_dlsym, "ok 53\n")?;
    let expected = json!({"dlsym_acl": 1, "dlsym_impl": 1, "dlsym_rts": 1});
    ensure!(launches(&report) == expected, "{report}");
    Ok(())
}

fn launches(report: &Value) -> Value {
    let kernels = report["kernels"].as_array().into_iter().flatten();
    kernels.map(|it| (it["name"].as_str().unwrap_or_default(), it["launches"].clone())).collect()
}

/// Whoever runs this, or `nobody` in the place of root.
struct User {
    root: TempDir,
    /// The working directory.
    desk: PathBuf,
    /// The software device, and programs for it.
    device: PathBuf,
}

impl User {
    fn new(platform: &Platform) -> Result<Self> {
        let root = tempfile::tempdir()?;
        let [desk, device] = ["my work", "my device"].map(|it| root.path().join(it));
        let folders = [("", 0o755), ("home", 0o555), ("tmp", 0o1777), ("my work", 0o777)];
        for (name, mode) in folders.into_iter().chain([("my device", 0o755)]) {
            fs::create_dir_all(root.path().join(name))?;
            fs::set_permissions(root.path().join(name), Permissions::from_mode(mode))?;
        }

        let shell = platform.compiling()?;
        let softnpu = Softnpu::build_in(&shell, &platform.test_folder()?)?;
        for folder in env::split_paths(&softnpu.library_path(&Runtime::StandIn)?) {
            let files = shell.read_dir(folder)?;
            for library in files.iter().filter(|it| it.extension().is_some_and(|it| it == "so")) {
                shell.copy_file(library, &device)?;
            }
        }
        let (cc, flags) = (shell.var("CC")?, &softnpu.compile_flags());
        for source in [
            "examples/ascend_add.c",
            "tests/programs/ascend/by_dlsym.c",
            "tests/programs/glibc_version.c",
        ] {
            let program = device.join(Path::new(source).file_stem().unwrap_or_default());
            cmd!(shell, "{cc} {source} -o {program} -Wl,--as-needed {flags...}").quiet().run()?;
        }
        Ok(Self { root, desk, device })
    }

    /// Gives the output of a command that has to succeed.
    fn run(&self, words: impl IntoIterator<Item = OsString>) -> Result<String> {
        let mut words = words.into_iter();
        let mut command = Command::new(words.next().context("no command")?);
        command.args(words).current_dir(&self.desk).env_clear().env("PATH", "/usr/bin:/bin");
        command.env("HOME", self.root.path().join("home"));
        command.env("TMPDIR", self.root.path().join("tmp")).env("LD_LIBRARY_PATH", &self.device);
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        let output = command.output().with_context(|| format!("{command:?}"))?;
        ensure!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    fn script(&self, text: &str) -> Result<String> {
        self.run(["bash", "-ec", text].map(OsString::from))
    }

    /// Gives the report of the run.
    fn records(
        &self,
        kernscope: &[OsString],
        mode: &[&str],
        program: &[OsString],
        expected_output: &str,
    ) -> Result<Value> {
        self.script("rm -rf 'my runs'; test ! -w \"$HOME\"")?;
        let output = self.run(
            line(kernscope, &[mode, &["--output=my runs", "--"]].concat()).chain(program.to_vec()),
        )?;
        ensure!(output == expected_output, "the program printed {output}");
        let report = self.run(line(kernscope, &["report", "--format=json", "my runs"]))?;
        let report: Value = serde_json::from_str(&report)?;
        ensure!(report["lost"] == 0 && report["partial"] == false, "{report}");
        Ok(report)
    }

    fn profiles_the_example(&self, kernscope: &[OsString], example: &[OsString]) -> Result<()> {
        let report = self.records(kernscope, &["trace"], example, EXAMPLE_OUTPUT)?;
        ensure!(launches(&report) == json!({"add_custom": 1, "accumulate": 20}), "{report}");
        let profile = ["profile", "--capture", "--kernel-name=accumulate"];
        let report = self.records(kernscope, &profile, example, EXAMPLE_OUTPUT)?;
        ensure!(report["profiles"][0]["replayed"] == true, "{report}");
        self.run(line(kernscope, &["report", "-o", "my runs/my page.html", "my runs"]))?;
        ensure!(fs::read_to_string(self.desk.join("my runs/my page.html"))?.contains("accumulate"));
        Ok(())
    }

    fn uses(&self, prefix: &Path) -> Result<()> {
        let kernscope = [prefix.join("bin/kernscope").into()];
        // Each installation has to bring its own library.
        self.script("rm -rf \"$TMPDIR\"/*")?;
        self.profiles_the_example(&kernscope, &[self.device.join("ascend_add").into()])?;
        // For this, kernscope starts itself again.
        let replayed = self.run(line(&kernscope, &["replay", "--format=json", "my runs"]))?;
        ensure!(serde_json::from_str::<Value>(&replayed)?["right"] == true, "{replayed}");
        Ok(())
    }

    fn compiles_against(&self, prefix: &Path) -> Result<()> {
        let script = "printf '#include <%s.h>\\n' kernscope kernscope_plugin | cc -fsyntax-only -I \"$0\" -xc -";
        let words = ["bash", "-ec", script].map(OsString::from);
        self.run(words.into_iter().chain(iter::once(prefix.join("include").into()))).map(drop)
    }
}

fn line<'a>(program: &'a [OsString], words: &'a [&str]) -> impl Iterator<Item = OsString> {
    program.iter().cloned().chain(words.iter().map(OsString::from))
}
