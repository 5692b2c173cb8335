//! Instruments OpenCL launches: from the program's code to the plugins' results.

mod ceiling_cache;
pub mod driver;
mod instrumented;
pub mod options;
pub mod runner;
pub mod toolchain;

use std::fs::File;
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result, anyhow, ensure};
use foldhash::HashMap;
use parking_lot::Mutex;
use protocol::probes::{Capture, OpenClLaunch, OpenClPlace, Unit};
use store::Probed;

use self::instrumented::Instrumented;
use self::runner::Runner;
use self::toolchain::Toolchain;
use crate::builds::content_id;
use crate::context::Context;
use crate::spirv::most_planes;

type Outcome = Result<Arc<Instrumented>, String>;

#[derive(Default)]
pub struct OpenCl {
    /// By content. Each is instrumented once, while others go ahead.
    kernels: Mutex<HashMap<String, Arc<OnceLock<Outcome>>>>,
    /// By profile.
    planned: Mutex<HashMap<u32, (Arc<Instrumented>, OpenClLaunch)>>,
    /// For the first launch. Loading a compiler takes most of a cold run's time.
    spare: Mutex<Option<Runner>>,
}

impl OpenCl {
    /// Has a runner build what the program builds. So it is ready when the program is, and costs
    /// little if the driver has that in its cache.
    pub fn build_along(&self, place: OpenClPlace, unit: Unit) {
        let mut spare = self.spare.lock();
        *spare = spare.take().or_else(|| Runner::start(place, Some(unit)).ok());
    }

    /// Gives the arguments that are samplers.
    pub fn plan(&self, context: &Context, profile: u32, launch: OpenClLaunch) -> Result<Vec<u32>> {
        let wanted = &context.wanted;
        ensure!(
            !wanted.needs_a_950() || !context.plugins.is_empty(),
            "timelines and PC samples need an Ascend 950"
        );
        let id = content_id(&(
            &launch.kernel,
            &launch.units,
            &launch.device,
            most_planes(launch.items()),
        ));
        let cell = self.kernels.lock().entry(id).or_default().clone();
        let outcome = cell.get_or_init(|| {
            let (builds, optimise) = (&context.builds, context.wanted.optimise);
            let toolchain = Toolchain { builds, device: &launch.device, optimise };
            let made =
                Instrumented::new(&toolchain, &launch, &context.plugins, &|it| context.problem(it));
            made.map(Arc::new).map_err(|cause| format!("{cause:#}"))
        });
        // The launch is timed next, on the same cores.
        self.spare.lock().take_if(|runner| !runner.settle());
        let instrumented = outcome.clone().map_err(|why| anyhow!(why))?;
        let samplers = (0..).zip(instrumented.kernel.argument_types()).filter(|it| it.1.is_sampler);
        let samplers = samplers.map(|it| it.0).collect();
        self.planned.lock().insert(profile, (instrumented, launch));
        Ok(samplers)
    }

    pub fn run(
        &self,
        context: &Context,
        profile: u32,
        capture: &Capture,
        job: &File,
    ) -> Result<Probed> {
        let (instrumented, launch) =
            self.planned.lock().remove(&profile).context("it has no plan")?;
        let entry = ceiling_cache::Entry::of(&context.cache, &launch.device);
        let known = entry.read().filter(|_| context.wanted.roofline);
        let order = instrumented.order(&launch, context.wanted.roofline && known.is_none());
        let spare = self.spare.lock().take_if(|it| it.place == capture.place && it.settle());
        let runner = spare.map_or_else(|| Runner::start(capture.place.clone(), None), Ok)?;
        let results = runner.run(&order, job)?;
        let mut probed =
            instrumented.findings(&launch, results.passes, &|it| context.problem(it))?;
        if context.wanted.needs_a_950() {
            probed.notes.push("Timelines and PC samples need an Ascend 950.".into());
        }
        match results.ceilings {
            None => probed.ceilings = known,
            Some(Ok(measured)) => {
                probed.ceilings = Some(measured).inspect(|it| drop(entry.write(it)))
            }
            Some(Err(why)) => {
                probed.notes.push(format!("The device's ceilings were not measured: {why}."))
            }
        }
        Ok(probed)
    }
}
