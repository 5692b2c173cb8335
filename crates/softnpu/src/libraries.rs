//! Builds the libraries, and gives the flags and the search path that programs need.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::Runtime;

const STAND_IN: &str = "stand-in";
const NESTED: &str = "nested";
const SIMULATOR: &str = "simulator";

/// The driver and both stand-ins, built.
pub struct Softnpu {
    sources: PathBuf,
    folder: PathBuf,
    driver: PathBuf,
}

impl Softnpu {
    /// Builds what is out of date, in `softnpu` under cargo's `target` folder.
    pub fn build(workspace: &Path, target: &Path) -> Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(workspace);
        Self::build_in(&shell, target)
    }

    /// `shell` is at the workspace. Its `CC`, `CARGO` and `CARGO_BUILD_TARGET` choose the platform.
    pub fn build_in(shell: &Shell, target: &Path) -> Result<Self> {
        let folder = shell.create_dir(target.join("softnpu"))?;
        // Test processes run side by side.
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        let triple = shell.var_os("CARGO_BUILD_TARGET").unwrap_or_default();
        let driver = folder.join("driver").join(triple).join("release");
        let softnpu = Self { sources: shell.current_dir().join("crates/softnpu"), folder, driver };
        softnpu.build_driver(shell)?;
        softnpu.build_stand_ins(shell)?;
        Ok(softnpu)
    }

    /// For a program that finds the runtime by `dlopen`.
    pub fn include_flags(&self) -> Vec<String> {
        ["include", "../../include"]
            .map(|it| format!("-I{}", self.sources.join(it).display()))
            .into()
    }

    /// These go after the source. The result runs on every runtime.
    pub fn compile_flags(&self) -> Vec<String> {
        let folders =
            [&self.folder.join(STAND_IN), &self.driver].map(|it| format!("-L{}", it.display()));
        let libraries = ["-lacl_rt", "-lruntime", "-lprofapi", "-lascend_hal"].map(String::from);
        [&self.include_flags()[..], &folders, &libraries].concat()
    }

    /// The value of `LD_LIBRARY_PATH` that puts a program on that runtime.
    pub fn library_path(&self, runtime: &Runtime) -> Result<OsString> {
        let runtime = match runtime {
            Runtime::StandIn => self.folder.join(STAND_IN),
            Runtime::NestedStandIn => self.folder.join(NESTED),
            Runtime::Real(folder) => folder.clone(),
        };
        // The driver comes first, in case the real runtime's folder has one.
        Ok(env::join_paths([&self.driver, &runtime])?)
    }

    /// The value of `ASCEND_HOME_PATH` under which the stand-in simulator is installed.
    pub fn ascend_home(&self) -> PathBuf {
        self.folder.join("ascend-home")
    }

    /// Always optimised, and in a folder of its own, since an outer cargo may hold the usual one.
    fn build_driver(&self, shell: &Shell) -> Result<()> {
        let (cargo, target) =
            (shell.var_os("CARGO").unwrap_or("cargo".into()), self.folder.join("driver"));
        let command = cmd!(
            shell,
            "{cargo} build --quiet --release --locked -p softnpu-driver -p softnpu-simulator"
        );
        let command =
            command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
        Ok(command.quiet().run()?)
    }

    fn build_stand_ins(&self, shell: &Shell) -> Result<()> {
        let stamp = self.folder.join("stand-ins-built");
        if stamp.exists() && last_change(&stamp)? > last_change(&self.sources)? {
            return Ok(());
        }
        let objects = tempfile::tempdir()?;
        let _there = shell.push_dir(objects.path());
        let (runtime, include) = (self.sources.join("runtime"), self.include_flags());
        let is_c = |path: &PathBuf| path.extension().is_some_and(|it| it == "c");
        let list =
            |folder: &Path| anyhow::Ok(shell.read_dir(folder)?.into_iter().filter(is_c).collect());
        let (upper, lower): (Vec<_>, Vec<_>) = (list(&runtime)?, list(&runtime.join("rt"))?);
        let cc = shell.var_os("CC").unwrap_or("cc".into());
        let warnings = ["-Wall", "-Wextra", "-Wno-unused-parameter"];
        for source in upper.iter().chain(&lower) {
            let object = source.with_extension("o");
            let (object, include) = (object.file_name().unwrap_or_default(), &include);
            cmd!(shell, "{cc} -c -O2 -g -fPIC {warnings...} {include...} {source} -o {object}")
                .quiet()
                .run()?;
        }

        let rt = lower.iter().filter_map(|it| Some(format!("{}.o", it.file_stem()?.display())));
        let rt = rt.collect::<Vec<_>>().join(" ") + " -lprofapi -lascend_hal";
        for (layout, name, inputs) in [
            (STAND_IN, "libprofapi.so", "profapi.o"),
            (STAND_IN, "libruntime.so", &format!("acl_impl.o {rt}")),
            (STAND_IN, "libacl_rt.so", "acl_public.o -lruntime"),
            (NESTED, "libprofapi.so", "profapi.o"),
            (NESTED, "libruntime.so", &rt),
            (NESTED, "libacl_rt_impl.so", "acl_impl.o -lruntime"),
            (NESTED, "libacl_rt.so", "acl_public.o -lacl_rt_impl"),
            (
                SIMULATOR,
                "libruntime_camodel.so",
                &format!("acl_impl.o {rt} -Wl,--no-as-needed -lpem_davinci"),
            ),
        ] {
            let (folder, inputs) = (shell.create_dir(self.folder.join(layout))?, inputs.split(' '));
            let link =
                cmd!(shell, "{cc} -shared -pthread -Wl,-Bsymbolic,--no-undefined,-soname,{name}");
            let link = link.arg("-o").arg(folder.join(name)).args(inputs);
            let folders = [&folder, &self.driver, &self.folder.join(STAND_IN)];
            link.args(folders.map(|it| format!("-L{}", it.display()))).quiet().run()?;
        }
        crate::simulator::install(&self.folder.join(SIMULATOR), &self.ascend_home())?;
        Ok(fs::write(stamp, "built")?)
    }
}

fn last_change(path: &Path) -> Result<SystemTime> {
    let own = fs::metadata(path).with_context(|| path.display().to_string())?.modified()?;
    let mut entries = fs::read_dir(path).into_iter().flatten();
    entries.try_fold(own, |latest, entry| Ok(latest.max(last_change(&entry?.path())?)))
}
