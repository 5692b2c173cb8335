//! What the instrumentation of every runtime works with.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use protocol::probes::ProbeSettings;

use crate::builds::Builds;
use crate::plugins::{Choice, Plugin};

/// What the command line asks for.
#[derive(Default)]
pub struct Wanted {
    pub plugins: Vec<Choice>,
    pub memory_detail: bool,
    pub source: bool,
    pub roofline: bool,
    pub pipe_timeline: bool,
    pub instruction_timeline: bool,
    /// Split by `|`; empty for the compiler's choice.
    pub instruction_pipes: String,
    pub pc_sampling: bool,
    pub optimise: bool,
    pub keep_builds: bool,
    pub stamps: bool,
}

impl Wanted {
    /// Whether there is something that only instrumentation can give, on any runtime.
    pub fn needs_passes(&self) -> bool {
        self.memory_detail || self.source || !self.plugins.is_empty() || self.needs_a_950()
    }

    pub(crate) fn needs_a_950(&self) -> bool {
        self.pipe_timeline || self.instruction_timeline || self.pc_sampling
    }

    pub fn settings(&self) -> ProbeSettings {
        ProbeSettings {
            instrument: self.needs_passes() || self.roofline,
            keep_builds: self.keep_builds,
            stamps: self.stamps,
        }
    }

    fn built_in(&self) -> impl Iterator<Item = Choice> {
        let counts = self.memory_detail || self.roofline;
        let all = [
            ("memory", counts),
            ("operations", counts),
            ("strides", self.memory_detail),
            ("source", self.source),
        ];
        let is_named = |name| self.plugins.iter().any(|it| it.source == name);
        all.into_iter().filter(move |it| it.1 && !is_named(it.0)).map(|it| Choice::built_in(it.0))
    }
}

pub struct Context {
    pub wanted: Wanted,
    pub cache: PathBuf,
    pub builds: Builds,
    /// Those that could be loaded.
    pub plugins: Vec<Arc<Plugin>>,
    /// What kept data out of the run.
    pub problems: Mutex<Vec<String>>,
}

impl Context {
    pub fn new(wanted: Wanted, cache: &Path, run: &Path, say: fn(&str)) -> Self {
        let diagnostics = path::absolute(run).unwrap_or(run.into()).join("builds");
        let builds =
            Builds { cache: cache.join("builds"), diagnostics, keep: wanted.keep_builds, say };
        let plugins = wanted.built_in().map(|it| Arc::new(Plugin::new(it))).collect();
        let mut this =
            Self { wanted, cache: cache.into(), builds, plugins, problems: Mutex::default() };
        for plugin in this.wanted.plugins.iter().cloned().map(Plugin::new) {
            match plugin.choose(&[]) {
                Ok(_) => this.plugins.push(Arc::new(plugin)),
                Err(cause) => this.problem(cause),
            }
        }
        this
    }

    pub fn problem(&self, cause: anyhow::Error) {
        let (problem, mut problems) = (format!("{cause:#}"), self.problems.lock());
        if !problems.contains(&problem) {
            (self.builds.say)(&problem);
            problems.push(problem);
        }
    }
}
