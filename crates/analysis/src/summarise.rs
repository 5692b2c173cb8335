//! One pass over a run's rows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashMap;
use store::{Device, NoTime, Part, Profile, Row, Run, Site, TransferKind, Work};

use crate::busy::Busy;
use crate::durations::Durations;
use crate::names::{binary_id, demangle, dimensions};
use crate::profiles::{self, Selected};
use crate::ranges::{Ranges, SiteTotal};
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
struct Tally {
    count: u64,
    bytes: u64,
    durations: Durations,
}

/// Where a site's rows are counted.
struct Route {
    total: SiteTotal,
    /// Absent for a range or a mark.
    on_device: Option<OnDevice>,
}

struct OnDevice {
    tally: usize,
    device: usize,
    is_kernel: bool,
    profile: Option<u32>,
}

#[derive(Default)]
struct Totals<'a> {
    subjects: HashMap<Subject<'a>, usize>,
    tallies: Vec<Tally>,
    devices: BTreeMap<&'a Device, usize>,
    busy: Vec<Busy>,
    untimed_launches: BTreeMap<NoTime, u64>,
    /// By profile id: what was launched, and how long the program's own launch took.
    selected: HashMap<u32, Subject<'a>>,
    selected_ns: HashMap<u32, u64>,
}

pub fn summarise(run: &Run) -> Summary {
    let mut totals = Totals::default();
    let mut routes: Vec<Vec<Route>> = (run.parts.iter())
        .map(|part| {
            part.sites
                .iter()
                .map(|site| Route {
                    total: SiteTotal::default(),
                    on_device: totals.route(part, site),
                })
                .collect()
        })
        .collect();
    let mut problems = run.problems.clone();
    for block in run.blocks() {
        totals.busy.iter_mut().for_each(|busy| busy.advance(block.earliest_ns()));
        let routes = &mut routes[block.part_index];
        let read = block.for_each_row(|row| totals.add(&mut routes[row.site as usize], row));
        problems.extend(read.err().map(|error| error.to_string()));
    }

    let watch = crate::watch::Watch::of(run, &mut problems);
    if run.is_of_simulator() {
        totals.untimed_launches.remove(&NoTime::Unavailable);
    }
    let failed = !problems.is_empty();
    problems.extend(run.parts.iter().flat_map(|part| part.gaps.clone()).collect::<BTreeSet<_>>());

    let mut ranges = Ranges::default();
    for (part, routes) in run.parts.iter().zip(&routes) {
        ranges.add(part, routes.iter().map(|route| route.total));
    }
    let (ranges, marks) = ranges.finish();
    let mode = if run.manifest.profile.is_some() { Mode::Profile } else { Mode::Trace };
    let dropped = run.parts.iter().map(|part| part.dropped.launches).fold(0, u64::saturating_add);
    let profile = |(folder, it): &(PathBuf, Profile)| {
        profiles::result(run, folder, it, totals.selected(it.id))
    };
    let profiles: Vec<_> = run.profiles.iter().map(profile).collect();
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
        lost: dropped.saturating_add(totals.untimed_launches.values().sum()),
        notes: Vec::new(),
        kernels: totals.kernels(),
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
    summary.notes = explain::notes(run, &summary, &problems, &totals.untimed_launches);
    summary
}

impl<'a> Totals<'a> {
    fn route(&mut self, part: &'a Part, site: &Site) -> Option<OnDevice> {
        let (subject, profile) = match site.work {
            Work::Kernel { kernel, global, local, profile, .. } => {
                let store::Kernel { name, binary, .. } = &part.kernels[&kernel];
                (Subject::Kernel { name, binary: *binary, global, local }, profile)
            }
            Work::Transfer(kind) => (Subject::Transfer(kind), None),
            Work::Range(_) | Work::Mark(_) => return None,
        };
        self.selected.extend(profile.map(|id| (id, subject)));
        let tally = *self.subjects.entry(subject).or_insert(self.tallies.len());
        self.tallies.resize_with(self.subjects.len(), Tally::default);
        let device = *self.devices.entry(part.place_of(site)?.0).or_insert(self.busy.len());
        self.busy.resize_with(self.devices.len(), Busy::default);
        Some(OnDevice {
            tally,
            device,
            is_kernel: matches!(subject, Subject::Kernel { .. }),
            profile,
        })
    }

    #[inline(always)]
    fn add(&mut self, Route { total, on_device }: &mut Route, row: Row) {
        total.count += 1;
        total.total_ns = total.total_ns.saturating_add(row.time.map_or(0, |span| span.duration_ns));
        let Some(route) = on_device else { return };
        let tally = &mut self.tallies[route.tally];
        tally.count += 1;
        tally.bytes = tally.bytes.saturating_add(row.bytes);
        match row.time {
            Ok(span) => {
                tally.durations.add(span.duration_ns);
                self.busy[route.device].add(span);
                if let Some(id) = route.profile {
                    self.selected_ns.insert(id, span.duration_ns);
                }
            }
            Err(why) if route.is_kernel => *self.untimed_launches.entry(why).or_default() += 1,
            Err(_) => {}
        }
    }

    fn tallies(&self) -> impl Iterator<Item = (Subject<'a>, &Tally)> {
        let all = self.subjects.iter().map(|(&subject, &index)| (subject, &self.tallies[index]));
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

    fn devices(&mut self, is_without_replays: bool) -> Vec<DeviceResult> {
        let result = |(&device, &index): (&&Device, &usize)| {
            let (busy_ns, idle_ns) = std::mem::take(&mut self.busy[index]).finish();
            let idle_ns = is_without_replays.then_some(idle_ns);
            DeviceResult { device: device.clone(), busy_ns, idle_ns }
        };
        self.devices.iter().map(result).collect()
    }

    fn selected(&self, id: u32) -> Selected {
        let variant = self.selected.get(&id).and_then(|it| Some(it.kernel()?.1));
        Selected { variant, traced_ns: self.selected_ns.get(&id).copied() }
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
