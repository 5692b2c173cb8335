//! Answers the jobs of the program's processes, and holds each profile's results until it is stored.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use foldhash::HashMap;
use parking_lot::Mutex;
use protocol::bulk;
use protocol::probes::{Job, OpenClLaunch, PassResult, Plan, ProbeSettings};
use store::Probed;

use crate::builds::{self, Builds, content_id};
use crate::ceilings;
use crate::opencl::{Instrumented, Toolchain};
use crate::plugins::{Choice, Plugin};

/// What the command line asks for.
#[derive(Default)]
pub struct Wanted {
    pub plugins: Vec<Choice>,
    pub memory_detail: bool,
    pub source: bool,
    pub roofline: bool,
    pub optimise: bool,
    pub keep_builds: bool,
}

impl Wanted {
    /// Whether there is something that only instrumentation can give, on any runtime.
    fn needs_passes(&self) -> bool {
        self.memory_detail || self.source || !self.plugins.is_empty()
    }

    pub fn settings(&self) -> ProbeSettings {
        ProbeSettings {
            instrument: self.needs_passes() || self.roofline,
            keep_builds: self.keep_builds,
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

pub struct Instrumenter {
    wanted: Wanted,
    cache: PathBuf,
    builds: Builds,
    plugins: Vec<Arc<Plugin>>,
    /// By content. Each is instrumented once, while others go ahead.
    kernels: Mutex<HashMap<String, Arc<OnceLock<Result<Arc<Instrumented>, String>>>>>,
    open: Mutex<HashMap<u32, Open>>,
    problems: Mutex<Vec<String>>,
}

/// A profile that is being collected.
#[derive(Default)]
struct Open {
    planned: Option<(Arc<Instrumented>, OpenClLaunch)>,
    device: String,
    probed: Probed,
}

impl Instrumenter {
    /// Tries the chosen plugins at once. `say` tells the user something that cannot wait.
    pub fn new(wanted: Wanted, cache: &Path, run: &Path, say: fn(&str)) -> Self {
        let diagnostics = std::path::absolute(run).unwrap_or(run.into()).join("builds");
        let builds =
            Builds { cache: cache.join("builds"), diagnostics, keep: wanted.keep_builds, say };
        let (kernels, open, problems) = Default::default();
        let plugins = wanted.built_in().map(|it| Arc::new(Plugin::new(it))).collect();
        let mut this =
            Self { wanted, cache: cache.into(), builds, plugins, kernels, open, problems };
        for plugin in this.wanted.plugins.iter().cloned().map(Plugin::new) {
            match plugin.choose(&[]) {
                Ok(_) => this.plugins.push(Arc::new(plugin)),
                Err(cause) => this.problem(cause),
            }
        }
        this
    }

    /// Both are [`bulk`] values.
    pub fn answer(&self, job: OwnedFd) -> io::Result<OwnedFd> {
        match bulk::read(job)? {
            Job::Built(build) => builds::runtime::keep(&self.builds, build),
            Job::PlanOpenCl { profile, launch } => return bulk::write(&self.plan(profile, launch)),
            Job::Results { profile, passes } => self.results(profile, passes),
            Job::Ceilings { profile, measured } => self.update(profile, |open| match measured {
                Ok(it) => open.probed.ceilings = Some(self.ceilings(&open.device).keep(it)),
                Err(why) => open
                    .probed
                    .notes
                    .push(format!("The device's ceilings were not measured: {why}.")),
            }),
        }
        bulk::write(&())
    }

    /// Call once a launch that was replayed is collected.
    pub fn take(&self, profile: u32) -> Option<Probed> {
        let note = "It was not instrumented: its runtime has no instrumented passes.";
        let unsupported = || Probed { notes: vec![note.into()], ..Probed::default() };
        let open = self.open.lock().remove(&profile);
        open.map(|it| it.probed).or_else(|| self.wanted.needs_passes().then(unsupported))
    }

    /// What kept data out of the run.
    pub fn problems(&self) -> Vec<String> {
        self.problems.lock().clone()
    }

    fn plan(&self, profile: u32, launch: OpenClLaunch) -> Plan {
        let cell = self
            .kernels
            .lock()
            .entry(content_id(&(&launch.kernel, &launch.units, &launch.device)))
            .or_default()
            .clone();
        let instrumented = cell.get_or_init(|| {
            let toolchain = Toolchain {
                builds: &self.builds,
                device: &launch.device,
                optimise: self.wanted.optimise,
            };
            let made = match self.plugins.is_empty() {
                true => Err(anyhow!("no plugin could be used")),
                false => {
                    Instrumented::new(&toolchain, &launch, &self.plugins, &|it| self.problem(it))
                }
            };
            made.map(Arc::new).map_err(|cause| format!("It was not instrumented: {cause:#}."))
        });
        self.update(profile, |open| {
            let Ok(instrumented) =
                instrumented.as_ref().map_err(|why| open.probed.notes.push(why.clone()))
            else {
                return Plan::default();
            };
            open.device.clone_from(&launch.device.identity);
            open.probed.ceilings =
                self.ceilings(&open.device).read().filter(|_| self.wanted.roofline);
            let passes = instrumented.passes(&launch);
            open.planned = Some((instrumented.clone(), launch));
            Plan { passes, wants_ceilings: self.wanted.roofline && open.probed.ceilings.is_none() }
        })
    }

    fn results(&self, profile: u32, passes: Vec<Result<PassResult, String>>) {
        let Some((instrumented, launch)) = self.update(profile, |open| open.planned.take()) else {
            return;
        };
        let found = instrumented.findings(&launch, passes, &|it| self.problem(it));
        self.update(profile, |open| match found {
            Ok(found) => open.probed = Probed { ceilings: open.probed.ceilings.take(), ..found },
            Err(why) => open
                .probed
                .notes
                .push(format!("The figures of the instrumented pass are withheld: {why}.")),
        });
    }

    fn ceilings(&self, device: &str) -> ceilings::Entry {
        ceilings::Entry::of(&self.cache, device)
    }

    fn update<T>(&self, profile: u32, change: impl FnOnce(&mut Open) -> T) -> T {
        change(self.open.lock().entry(profile).or_default())
    }

    fn problem(&self, cause: anyhow::Error) {
        let (problem, mut problems) = (format!("{cause:#}"), self.problems.lock());
        if !problems.contains(&problem) {
            (self.builds.say)(&problem);
            problems.push(problem);
        }
    }
}
