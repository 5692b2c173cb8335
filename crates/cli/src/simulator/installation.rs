//! Finds the simulator, and sets a program up to run on it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, path};

use analysis::simulator::{Metrics, Model};
use anyhow::{Context, Result, bail};
use instrument::Instrumenter;
use protocol::ascend::simulator::{LOG_VARIABLE, RUNTIME_LIBRARY, SOC_VARIABLE, Settings};
use protocol::ascend::{ASCEND_310P, ASCEND_910B, ASCEND_950, Family};
use store::simulator::Spool;

use crate::collection::Launcher;
use crate::library;

const PATH_VARIABLE: &str = "LD_LIBRARY_PATH";
const CONFIG_VARIABLE: &str = "CAMODEL_CONFIG_PATH";
const CLOUD_CONFIG: &str = "pem_config_cloud.toml";

/// A file of the simulator's settings, and what to replace in it with what.
type Edit = (&'static str, &'static str, &'static str);

/// Has each line reach its file at once.
const FLUSH: Edit = ("config.json", "\"flush_level\": 3", "\"flush_level\": 2");

/// Releases differ in which of these files they have.
const EDITS: [(&Family, &[Edit]); 3] = [
    (
        &ASCEND_910B,
        // Cores side by side, and a model of the L2 cache.
        &[
            ("Ascend910_93_model.toml", "parsim = 0", "parsim = 1"),
            ("Ascend910_93_model.toml", "parsim_thd_limit = 0", "parsim_thd_limit = 24"),
            ("config_stars.json", "\"parsim\": 0,", "\"parsim\": 1,"),
            ("config_stars.json", "\"parsim_thd_limit\": 0", "\"parsim_thd_limit\": 24"),
            (CLOUD_CONFIG, "cache_enable                = 0", "cache_enable                = 1"),
            ("config.json", "\"cache_enable\": 0,", "\"cache_enable\": 1,"),
        ],
    ),
    (
        &ASCEND_310P,
        &[
            ("davinci_vec_core.spec", "flush_level = \"3\"", "flush_level = \"2\""),
            ("davinci_mini.spec", "flush_level = \"3\"", "flush_level = \"2\""),
            // The other two include it.
            ("common.spec", "", ""),
            FLUSH,
        ],
    ),
    (&ASCEND_950, &[FLUSH]),
];

pub struct Installation {
    /// Absent if its folder's name is no chip's.
    pub model: Option<Model>,
    libraries: PathBuf,
}

impl Installation {
    pub fn find(model: Option<&Model>) -> Result<Self> {
        let Some(model) = model else {
            return Self::on_path().with_context(|| {
                format!(
                    "{PATH_VARIABLE} leads to no {RUNTIME_LIBRARY}: name a chip with --soc-version"
                )
            });
        };
        let simulators = simulators();
        let folders =
            simulators.iter().flat_map(|it| model.folders().map(|name| it.join(name).join("lib")));
        let on_path = Self::on_path()
            .filter(|it| it.model.as_ref().is_some_and(|it| it.family == model.family));
        match (
            folders
                .chain(on_path.map(|it| it.libraries))
                .find(|it| it.join(RUNTIME_LIBRARY).exists()),
            simulators,
        ) {
            (Some(libraries), _) => {
                Ok(Self { model: Some(model.clone()), libraries: path::absolute(libraries)? })
            }
            (None, Some(simulators)) => {
                bail!("{} has no simulator of the {}", simulators.display(), model.soc)
            }
            (None, None) => bail!(
                "ASCEND_HOME_PATH is not set, so no simulator can be found; source CANN's set_env.sh first"
            ),
        }
    }

    /// The names that `--soc-version` takes here.
    pub fn chips() -> BTreeSet<String> {
        let folders = simulators().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let names = folders.flat_map(|it| it.file_name().into_string());
        let is_there =
            |name: &String| Model::of(name).is_ok_and(|it| Self::find(Some(&it)).is_ok());
        names.filter(is_there).chain(Self::on_path().and_then(|it| Some(it.model?.soc))).collect()
    }

    pub fn on_path() -> Option<Self> {
        let libraries = env::split_paths(&env::var_os(PATH_VARIABLE)?)
            .find(|it| it.join(RUNTIME_LIBRARY).exists())?;
        let name = libraries.parent().and_then(|it| it.file_name()?.to_str());
        Some(Self { model: name.and_then(|it| Model::of(it).ok()), libraries })
    }

    /// Only the 910B's simulator is known to have callbacks, and not for the issue unit's log.
    pub fn settings(&self, metrics: Metrics, keep_files: bool) -> Settings {
        let can_stream =
            self.model.as_ref().is_some_and(|it| *it.family == ASCEND_910B) && !metrics.overhead;
        let soc = self.model.as_ref().map(|model| model.soc.clone());
        Settings { soc, streamed: can_stream && !keep_files, transfers: metrics.throughput }
    }

    /// `variables` are those that bring our library in, which has to come before the runtime.
    pub fn launcher(
        &self,
        command: Vec<OsString>,
        mut variables: Vec<(&'static str, OsString)>,
        spool: &Spool,
        metrics: Metrics,
    ) -> Result<Launcher> {
        let logs = path::absolute(&spool.folder)?;
        store::create_folder(&logs)?;
        for (_, preload) in variables.iter_mut().filter(|(name, _)| *name == "LD_PRELOAD") {
            preload.push(format!(":{RUNTIME_LIBRARY}"));
        }
        let others = env::var_os(PATH_VARIABLE).filter(|it| !it.is_empty());
        let path =
            [self.libraries.clone()].into_iter().chain(others.iter().flat_map(env::split_paths));
        variables.extend([
            (PATH_VARIABLE, env::join_paths(path)?),
            ("GE_INIT_DISABLE", "1".into()),
            (LOG_VARIABLE, logs.clone().into()),
        ]);
        variables.extend(self.model.as_ref().map(|model| (SOC_VARIABLE, model.soc.clone().into())));
        let config = logs.join("config");
        if env::var_os(CONFIG_VARIABLE).is_none()
            && self.configure(&config, metrics).context("cannot write the simulator's settings")?
        {
            variables.push((CONFIG_VARIABLE, config.into()));
        }
        let unset = &["ASCEND_RT_VISIBLE_DEVICES"];
        // Nothing is instrumented on the simulator.
        let idle = Instrumenter::new(Default::default(), &library::cache_folder()?, &logs, |_| ());
        Ok(Launcher { unset, ..Launcher::new(command, variables, idle) })
    }

    /// Writes edited copies of its settings, and gives whether there are any.
    fn configure(&self, folder: &Path, metrics: Metrics) -> Result<bool> {
        let edits = EDITS
            .iter()
            .find(|(family, _)| self.model.as_ref().is_some_and(|it| it.family == *family));
        for edits in edits.iter().flat_map(|(_, edits)| edits.chunk_by(|a, b| a.0 == b.0)) {
            let (name, Ok(old)) = (edits[0].0, fs::read_to_string(self.libraries.join(edits[0].0)))
            else {
                continue;
            };
            let mut new =
                edits.iter().fold(old.clone(), |text, (_, from, to)| text.replace(from, to));
            if name == CLOUD_CONFIG && metrics.throughput {
                enable_log(&mut new, "\"mte_log\"");
            }
            if new != old || (name == "common.spec" && folder.exists()) {
                store::create_folder(folder)?;
                fs::write(folder.join(name), new)?;
            }
        }
        Ok(folder.exists())
    }
}

fn simulators() -> Option<PathBuf> {
    let home = env::var_os("ASCEND_HOME_PATH").filter(|it| !it.is_empty())?;
    Some(Path::new(&home).join("tools/simulator"))
}

fn enable_log(config: &mut String, quoted_name: &str) -> Option<()> {
    let after = |start: usize, text: &str| Some(start + config[start..].find(text)? + text.len());
    let list = after(after(after(0, "[LOG]")?, "enable_list")?, "[")?;
    let is_listed = config[list..after(list, "]")?].contains(quoted_name);
    (!is_listed).then(|| config.insert_str(list, &format!(" {quoted_name},")))
}
