//! Sums a run up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashMap;
use store::{Device, NoTime, Part, Profile, Run, Site, TransferKind, Work};

use crate::names::{binary_id, demangle, dimensions};
use crate::profiles::{self, Selected};
use crate::ranges::Ranges;
use crate::ranks::Job;
use crate::scan::{Counts, Route, Tally, scan};
use crate::simulator::SimulationResult;
use crate::{DeviceResult, KernelResult, LaunchStats, Mode, Summary};
use crate::{TransferResult, Variant, VariantResult, explain};

/// What a tally counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'a> {
    Kernel { name: &'a str, binary: u64, global: [u64; 3], local: [u32; 3] },
    Transfer(TransferKind),
}

#[derive(Default)]
struct Totals<'a> {
    subjects: HashMap<Subject<'a>, usize>,
    devices: BTreeMap<&'a Device, usize>,
    /// By profile id: what was launched, and by which rank.
    selected: HashMap<u32, (Subject<'a>, u32)>,
    counts: Counts,
}

pub fn summarise(run: &Run) -> Summary {
    let mut totals = Totals::default();
    let routes: Vec<Vec<_>> = (run.parts.iter())
        .map(|part| part.sites.iter().map(|site| totals.route(part, site)).collect())
        .collect();
    totals.counts = scan(run, &routes, totals.subjects.len());
    let mut problems = [&run.problems[..], &totals.counts.problems].concat();

    let watch = crate::watch::Watch::of(run, &mut problems);
    if run.is_of_simulator() {
        totals.counts.untimed_launches.remove(&NoTime::Unavailable);
    }
    let failed = !problems.is_empty();
    problems.extend(run.parts.iter().flat_map(|part| part.gaps.clone()).collect::<BTreeSet<_>>());

    let mut ranges = Ranges::default();
    for (part, sites) in run.parts.iter().zip(&totals.counts.sites) {
        ranges.add(part, sites.iter().copied());
    }
    let (ranges, marks) = ranges.finish();
    let mode = if run.manifest.profile.is_some() { Mode::Profile } else { Mode::Trace };
    let dropped = run.parts.iter().map(|part| part.dropped.launches).fold(0, u64::saturating_add);
    let profile = |(folder, it): &(PathBuf, Profile)| {
        profiles::result(run, folder, it, totals.selected(it.id))
    };
    let profiles: Vec<_> = run.profiles.iter().map(profile).collect();
    let kernels = totals.kernels();
    let mut summary = Summary {
        run: run.path.to_string_lossy().into(),
        mode,
        command: run.manifest.command.clone(),
        exit_status: (run.manifest.outcome.as_ref())
            .filter(|_| run.manifest.on_demand.is_none())
            .map(|it| it.exit_status),
        partial: !problems.is_empty(),
        failed,
        simulated: totals.devices.keys().any(|it| it.simulated)
            || profiles.iter().any(|it| it.simulated)
            || run.simulations.iter().any(|it| it.1.stand_in),
        lost: dropped.saturating_add(totals.counts.untimed_launches.values().sum()),
        notes: Vec::new(),
        job: Job::of(run, &totals.counts.sites, &kernels),
        kernels,
        transfers: totals.transfers(),
        ranges,
        marks,
        profiles,
        watch,
        devices: totals.devices(mode == Mode::Trace && run.profiles.is_empty()),
        simulations: Vec::from_iter(
            run.simulations.iter().map(|it| SimulationResult::of(&it.0, &it.1)),
        ),
    };
    summary.notes = explain::notes(run, &summary, &problems, &totals.counts.untimed_launches);
    summary
}

impl<'a> Totals<'a> {
    fn route(&mut self, part: &'a Part, site: &Site) -> Option<Route> {
        let (subject, profile) = match site.work {
            Work::Kernel { kernel, global, local, profile, .. } => {
                let store::Kernel { name, binary, .. } = &part.kernels[&kernel];
                (Subject::Kernel { name, binary: *binary, global, local }, profile)
            }
            Work::Transfer(kind) => (Subject::Transfer(kind), None),
            Work::Range(_) | Work::Mark(_) => return None,
        };
        self.selected.extend(profile.map(|id| (id, (subject, part.process.rank))));
        let (next_tally, next_device) = (self.subjects.len(), self.devices.len());
        let tally = *self.subjects.entry(subject).or_insert(next_tally);
        let device = *self.devices.entry(part.place_of(site)?.0).or_insert(next_device);
        Some(Route { tally, device, is_kernel: matches!(subject, Subject::Kernel { .. }), profile })
    }

    fn tallies(&self) -> impl Iterator<Item = (Subject<'a>, &Tally)> {
        let all =
            self.subjects.iter().map(|(&subject, &index)| (subject, &self.counts.tallies[index]));
        all.filter(|(_, tally)| tally.count > 0)
    }

    fn kernels(&self) -> Vec<KernelResult> {
        let mut by_name: BTreeMap<&str, (Tally, Vec<VariantResult>)> = BTreeMap::new();
        for (subject, tally) in self.tallies() {
            let Some((name, variant)) = subject.kernel() else { continue };
            let (whole, variants) = by_name.entry(name).or_default();
            whole.count += tally.count;
            whole.durations.merge(&tally.durations);
            variants.push(VariantResult { variant, stats: tally.launch_stats() });
        }
        let result = |(name, (whole, variants)): (&str, (Tally, _))| {
            let (demangled, stats) = (demangle(name), whole.launch_stats());
            KernelResult { name: name.into(), demangled, stats, variants }
        };
        let mut kernels: Vec<_> = by_name.into_iter().map(result).collect();
        kernels.sort_by_key(|kernel| Reverse(kernel.stats.timing.total_ns));

        let all_ns: f64 = kernels.iter().map(|kernel| kernel.stats.timing.total_ns as f64).sum();
        for KernelResult { stats, variants, .. } in &mut kernels {
            variants.sort_unstable_by(|a, b| {
                let longest_first = b.stats.timing.total_ns.cmp(&a.stats.timing.total_ns);
                longest_first.then_with(|| a.variant.cmp(&b.variant))
            });
            for stats in variants.iter_mut().map(|variant| &mut variant.stats).chain([stats]) {
                stats.share = stats.timing.total_ns as f64 / all_ns.max(1.0);
            }
        }
        kernels
    }

    fn transfers(&self) -> Vec<TransferResult> {
        let mut transfers = Vec::new();
        for (subject, &Tally { count, bytes, ref durations }) in self.tallies() {
            if let Subject::Transfer(kind) = subject {
                transfers.push(TransferResult { kind, count, bytes, timing: durations.timing() });
            }
        }
        transfers.sort_by_key(|transfer| transfer.kind);
        transfers
    }

    fn devices(&self, is_without_replays: bool) -> Vec<DeviceResult> {
        let result = |(&device, &index): (&&Device, &usize)| {
            let (busy_ns, idle_ns) = self.counts.devices[&index];
            let idle_ns = is_without_replays.then_some(idle_ns);
            DeviceResult { device: device.clone(), busy_ns, idle_ns }
        };
        self.devices.iter().map(result).collect()
    }

    fn selected(&self, id: u32) -> Selected {
        let (subject, rank) = self.selected.get(&id).copied().unzip();
        let variant = subject.and_then(|it| Some(it.kernel()?.1));
        Selected {
            rank: rank.unwrap_or(0),
            variant,
            traced_ns: self.counts.selected_ns.get(&id).copied(),
        }
    }
}

impl<'a> Subject<'a> {
    fn kernel(self) -> Option<(&'a str, Variant)> {
        let Self::Kernel { name, binary, global, local } = self else { return None };
        let (global_size, local_size) = (dimensions(global), dimensions(local));
        Some((name, Variant { binary: binary_id(binary), global_size, local_size }))
    }
}

impl Tally {
    fn launch_stats(&self) -> LaunchStats {
        let distribution = self.durations.sorted();
        LaunchStats {
            launches: self.count,
            share: 0.0,
            timing: distribution.timing(),
            distribution,
        }
    }
}
