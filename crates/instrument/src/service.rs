//! Answers the jobs of the program's processes, and holds each profile's results until it is stored.

use std::fs::File;
use std::io;
use std::path::Path;

use foldhash::HashMap;
use parking_lot::Mutex;
use protocol::bulk;
use protocol::probes::Job;
use store::Probed;

use crate::ascend::Ascend;
use crate::builds;
use crate::context::{Context, Wanted};
use crate::opencl::OpenCl;

pub struct Instrumenter {
    context: Context,
    opencl: OpenCl,
    ascend: Ascend,
    /// By profile.
    found: Mutex<HashMap<u32, Probed>>,
}

impl Instrumenter {
    /// Tries the chosen plugins at once. `say` tells the user something that cannot wait.
    pub fn new(wanted: Wanted, cache: &Path, run: &Path, say: fn(&str)) -> Self {
        let (opencl, ascend, found) = Default::default();
        Self { context: Context::new(wanted, cache, run, say), opencl, ascend, found }
    }

    /// Both are [`bulk`] values.
    pub fn answer(&self, job: &File) -> io::Result<File> {
        let context = &self.context;
        match bulk::read(job)? {
            Job::Built(build) => builds::runtime::keep(&context.builds, build),
            Job::BuildingOpenCl(place, unit) => self.opencl.build_along(place, unit),
            Job::PlanOpenCl { profile, launch } => {
                let planned = self.opencl.plan(context, profile, launch);
                return bulk::write(&planned.map_err(|why| self.gave_up(profile, why)).ok());
            }
            Job::RunOpenCl { profile, capture } => {
                let withheld = |why| {
                    noted(format!("The figures of the instrumented pass are withheld: {why}."))
                };
                let probed =
                    self.opencl.run(context, profile, &capture, job).unwrap_or_else(withheld);
                self.found.lock().insert(profile, probed);
            }
            Job::PlanAscend { profile, launch } => {
                // A roofline needs no passes on most chips, so their absence is no news.
                let refused = |why| {
                    if context.wanted.needs_passes() {
                        not_instrumented(why)
                    } else {
                        Probed::default()
                    }
                };
                let (passes, probed) = self
                    .ascend
                    .plan(context, profile, launch)
                    .unwrap_or_else(|why| (Vec::new(), refused(why)));
                self.found.lock().insert(profile, probed);
                return bulk::write(&passes);
            }
            Job::RanAscend { profile, results } => {
                let probed = self
                    .ascend
                    .finish(context, profile, results, job)
                    .unwrap_or_else(not_instrumented);
                self.found.lock().insert(profile, probed);
            }
            Job::GaveUp { profile, why } => self.gave_up(profile, why),
        }
        bulk::write(&())
    }

    /// Call once a launch that was replayed is collected.
    pub fn take(&self, profile: u32) -> Option<Probed> {
        let unsupported =
            || not_instrumented("that needs kernel or application replay, on OpenCL or Ascend");
        let found = self.found.lock().remove(&profile);
        found.or_else(|| self.context.wanted.needs_passes().then(unsupported))
    }

    /// What tells the user something that cannot wait.
    pub fn voice(&self) -> fn(&str) {
        self.context.builds.say
    }

    /// What kept data out of the run.
    pub fn problems(&self) -> Vec<String> {
        self.context.problems.lock().clone()
    }

    fn gave_up(&self, profile: u32, why: impl std::fmt::Display) {
        self.found.lock().insert(profile, not_instrumented(why));
    }
}

fn not_instrumented(why: impl std::fmt::Display) -> Probed {
    noted(format!("It was not instrumented: {why:#}."))
}

fn noted(note: String) -> Probed {
    Probed { notes: vec![note], ..Probed::default() }
}
