//! A kernel with its instrumented versions, for all its launches.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use plugin::{Probes, Record};
use protocol::probes::{Form, OpenClLaunch};
use store::{Findings, ProbePass, Probed, Sample};

use super::Toolchain;
use super::runner::{Order, Pass, PassResult};
use crate::lines;
use crate::plugins::Plugin;
use crate::spirv::{Counting, Kernel, Sampling, most_planes};

pub struct Instrumented {
    pub kernel: Kernel,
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
        ensure!(!plugins.is_empty(), "no plugin could be used");
        let (form, options) = (toolchain.form()?, toolchain.driver_options(&launch.units)?);
        let mut kernel = Kernel::read(&toolchain.to_spirv(&launch.units)?, &launch.kernel)?;
        let is_alike = kernel.argument_count() == launch.argument_bytes.len();
        ensure!(is_alike, "it has other arguments under clang than under the driver's compiler");
        lines::add_texts(&mut kernel.sites, &launch.units);
        if launch.units[0].form == Form::Source {
            kernel.fuse_products();
        }
        if form == Form::Spir {
            kernel.keep_events_private();
        }

        let choose =
            |it: &Arc<Plugin>| Some((it.clone(), it.choose(&kernel.sites).map_err(problem).ok()?));
        let plugins: Vec<_> = plugins.iter().filter_map(choose).collect();
        ensure!(!plugins.is_empty(), "no plugin could be used");
        let of_all = |site: usize| plugins.iter().fold(Probes::NONE, |all, it| all | it.1[site]);
        let probes: Vec<_> = (0..kernel.sites.len()).map(of_all).collect();

        let counting = Counting::new(&kernel, &probes, most_planes(launch.items()));
        let sampling = Sampling::new(&kernel, &probes);
        let (counting, sampling) = rayon::join(
            || toolchain.for_device(&counting.module).map(|binary| (counting, binary)),
            || sampling.map(|it| toolchain.for_device(&it.module).map(|binary| (it, binary))),
        );
        let counting = counting?;
        Ok(Self { kernel, plugins, form, options, counting, sampling: sampling.transpose()? })
    }

    /// The counting pass comes first.
    pub fn order(&self, launch: &OpenClLaunch, wants_ceilings: bool) -> Order {
        let pass = |binary: &Vec<u8>, (header, buffer_bytes)| Pass {
            binary: binary.clone().into(),
            header,
            buffer_bytes,
        };
        let ((counting, binary), sizes) = (&self.counting, &launch.argument_bytes);
        let group = launch.local.iter().copied().chain([1; 3]);
        let groups =
            launch.global.iter().zip(group).map(|(all, each)| all.div_ceil(each.max(1)) as u64);
        let counting = pass(binary, counting.buffer(launch.items(), groups.product(), sizes));
        let sampling =
            self.sampling.iter().map(|it| pass(&it.1, it.0.buffer(launch.items(), sizes)));
        Order {
            device_name: launch.device.name.clone(),
            kernel: launch.kernel.clone(),
            sizes: [&launch.offset, &launch.global, &launch.local].map(Vec::clone),
            form: self.form,
            options: self.options.clone(),
            float_bytes: self.kernel.argument_types().map(|it| it.float_bytes).collect(),
            passes: [counting].into_iter().chain(sampling).collect(),
            wants_ceilings,
        }
    }

    pub fn findings(
        &self,
        launch: &OpenClLaunch,
        results: Vec<Result<PassResult>>,
        problem: &dyn Fn(anyhow::Error),
    ) -> Result<Probed> {
        let (mut probed, records) = self.decode(results, launch.items())?;
        let mut sites = self.kernel.sites.clone();
        for (index, site) in sites.iter_mut().enumerate() {
            let given = self.kernel.argument_of(index).map(|it| launch.argument_bytes[it]);
            site.target_bytes = given.unwrap_or(site.target_bytes);
        }
        for (plugin, probes) in &self.plugins {
            let is_chosen =
                |it: &&(u32, Record)| probes[it.0 as usize].has(Probes(it.1.probe as u32));
            match plugin.report(&sites, records.iter().filter(is_chosen)) {
                Ok(found) => {
                    probed.plugins.push(Findings { sampled: sample(probes, &records), ..found })
                }
                Err(cause) => problem(cause),
            }
        }
        Ok(probed)
    }

    fn decode(
        &self,
        results: Vec<Result<PassResult>>,
        items: u64,
    ) -> Result<(Probed, Vec<(u32, Record)>)> {
        let (mut probed, mut records, mut results) =
            (Probed::default(), Vec::new(), results.into_iter());
        let mut take = |site, record| records.push((site, record));
        let counted = results.next().context("it did not run")??;
        let unrecorded = self.counting.0.decode(&counted.buffer, items, &mut take);
        probed.passes.push(ProbePass { name: "counting".into(), duration_ns: counted.duration_ns });
        match self.sampling.as_ref().zip(results.next()) {
            Some(((sampling, _), Ok(PassResult { duration_ns, buffer, .. }))) => {
                sampling.decode(&buffer, &mut take);
                probed.passes.push(ProbePass { name: "sampling".into(), duration_ns });
            }
            Some((_, Err(why))) => {
                probed.notes.push(format!("The figures of the sampling pass are withheld: {why}."))
            }
            None => {}
        }
        if counted.rounding > 0.0 {
            probed.notes.push(format!(
                "The instrumented pass rounded differently: its floats are within {:.1e} of the plain kernel's.",
                counted.rounding,
            ));
        }
        if unrecorded > 0 && records.iter().any(|it| it.1.answers(Probes::BY_GROUP)) {
            probed.notes.push(format!(
                "The work-groups of the last {unrecorded} of {items} work-items are past the buffer: they \
                 count in every total, but in no figure by work-group.",
            ));
        }
        Ok((probed, records))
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
