//! Plans an OpenCL launch's instrumented passes, and gives their records to the plugins.

mod lines;
mod options;
mod toolchain;

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use plugin::{Probes, Record};
use protocol::probes::{Form, OpenClLaunch, Pass, PassResult};
use store::{ProbePass, Probed, Sample};

pub use self::toolchain::Toolchain;
use crate::plugins::Plugin;
use crate::spirv::{Counting, Kernel, Sampling};

/// A kernel as instrumented, for all its launches.
pub struct Instrumented {
    kernel: Kernel,
    /// Those that could be used, with what each chose.
    plugins: Vec<(Arc<Plugin>, Vec<Probes>)>,
    form: Form,
    options: String,
    /// Each with the binary for the device.
    counting: (Counting, Vec<u8>),
    sampling: Option<(Sampling, Vec<u8>)>,
}

impl Instrumented {
    /// A plugin that fails goes to `problem`, and is left out.
    pub fn new(
        toolchain: &Toolchain,
        launch: &OpenClLaunch,
        plugins: &[Arc<Plugin>],
        problem: &dyn Fn(anyhow::Error),
    ) -> Result<Self> {
        let (form, options) = (toolchain.form()?, toolchain.driver_options(&launch.units)?);
        let mut kernel = Kernel::read(&toolchain.to_spirv(&launch.units)?, &launch.kernel)?;
        let is_alike = kernel.argument_count() == launch.argument_bytes.len();
        ensure!(is_alike, "it has other arguments under clang than under the driver's compiler");
        lines::add_texts(&mut kernel.sites, &launch.units);

        let choose =
            |it: &Arc<Plugin>| Some((it.clone(), it.choose(&kernel.sites).map_err(problem).ok()?));
        let plugins: Vec<_> = plugins.iter().filter_map(choose).collect();
        ensure!(!plugins.is_empty(), "no plugin could be used");
        let of_all = |site: usize| plugins.iter().fold(Probes::NONE, |all, it| all | it.1[site]);
        let probes: Vec<_> = (0..kernel.sites.len()).map(of_all).collect();

        let counting = Counting::new(&kernel, &probes);
        let counting = toolchain.for_device(&counting.module).map(|binary| (counting, binary))?;
        let sampling = Sampling::new(&kernel, &probes);
        let sampling =
            sampling.map(|it| toolchain.for_device(&it.module).map(|binary| (it, binary)));
        Ok(Self { kernel, plugins, form, options, counting, sampling: sampling.transpose()? })
    }

    /// The counting one first.
    pub fn passes(&self, launch: &OpenClLaunch) -> Vec<Pass> {
        let pass = |binary: &Vec<u8>, (header, buffer_bytes)| Pass {
            form: self.form,
            binary: binary.clone().into(),
            options: self.options.clone(),
            header,
            buffer_bytes,
        };
        let ((counting, binary), sizes) = (&self.counting, &launch.argument_bytes);
        let own_rows = counting.own_rows(launch.groups.unwrap_or(launch.items));
        let sampling = self.sampling.iter().map(|it| pass(&it.1, it.0.buffer(launch.items, sizes)));
        [pass(binary, counting.buffer(own_rows, sizes))].into_iter().chain(sampling).collect()
    }

    pub fn findings(
        &self,
        launch: &OpenClLaunch,
        results: Vec<Result<PassResult, String>>,
        problem: &dyn Fn(anyhow::Error),
    ) -> Result<Probed> {
        let (mut probed, mut records) = (Probed::default(), Vec::new());
        let mut results = results.into_iter();
        let mut take = |site, record| records.push((site, record));
        let counted =
            results.next().unwrap_or(Err("it did not run".into())).map_err(|it| anyhow!(it))?;
        let unrecorded = self.counting.0.decode(&counted.buffer, launch.items, &mut take);
        probed.passes.push(ProbePass { name: "counting".into(), duration_ns: counted.duration_ns });
        match self.sampling.as_ref().zip(results.next()) {
            Some(((sampling, _), Ok(PassResult { duration_ns, buffer }))) => {
                sampling.decode(&buffer, &mut take);
                probed.passes.push(ProbePass { name: "sampling".into(), duration_ns });
            }
            Some((_, Err(why))) => {
                probed.notes.push(format!("No figures from the sampling pass: {why}."))
            }
            None => {}
        }
        if unrecorded > 0 && records.iter().any(|it| it.1.answers(Probes::BY_GROUP)) {
            probed.notes.push(format!(
                "The work-groups of the last {unrecorded} of {} work-items are past the buffer: they \
                 count in every total, but in no figure by work-group.",
                launch.items,
            ));
        }

        let mut sites = self.kernel.sites.clone();
        for (index, site) in sites.iter_mut().enumerate() {
            let given = self.kernel.argument_of(index).map(|it| launch.argument_bytes[it]);
            site.target_bytes = given.unwrap_or(site.target_bytes);
        }
        for (plugin, probes) in &self.plugins {
            let is_chosen =
                |it: &&(u32, Record)| probes[it.0 as usize].has(Probes(it.1.probe as u32));
            match plugin.report(&sites, records.iter().filter(is_chosen)) {
                Ok(found) => probed
                    .plugins
                    .push(store::Findings { sampled: sample(probes, &records), ..found }),
                Err(cause) => problem(cause),
            }
        }
        Ok(probed)
    }
}

/// How many of the accesses whose addresses a plugin wanted were recorded.
fn sample(probes: &[Probes], records: &[(u32, Record)]) -> Option<Sample> {
    let wanted =
        || records.iter().filter(|it| probes[it.0 as usize].has(Probes::ADDRESSES)).map(|it| it.1);
    probes.iter().any(|it| it.has(Probes::ADDRESSES)).then(|| Sample {
        recorded: wanted().filter(|it| it.answers(Probes::ADDRESSES)).count() as u64,
        total: wanted().filter(|it| it.answers(Probes::TOTAL)).map(|it| it.count).sum(),
    })
}
