//! A run of several ranks or worker processes: what each did, and which holds the others up.

mod clocks;
mod endings;
mod stragglers;

use std::collections::{BTreeMap, BTreeSet};

use protocol::rank::RankSet;
use serde::Serialize;
use store::{Part, Run, Work};

pub use self::clocks::{Clock, Clocks};
pub use self::endings::State;
pub use self::stragglers::Straggler;
use crate::KernelResult;
use crate::ranges::SiteTotal;

#[derive(Debug, Default, Serialize)]
pub struct Job {
    /// Empty for a lone process.
    pub ranks: Vec<Worker>,
    /// For each kernel that several of them ran, by the time lost, largest first.
    pub stragglers: Vec<Straggler>,
    /// Absent for a lone process.
    pub clocks: Option<Clocks>,
    #[serde(skip)]
    deaths: Vec<String>,
}

/// A process that used a device, or a rank that has none.
#[derive(Debug, Default, Serialize)]
pub struct Worker {
    /// `rank 3`, or with the process id where the rank does not tell them apart.
    pub label: String,
    pub rank: u32,
    pub pid: Option<u32>,
    pub host: Option<String>,
    /// Their physical indices.
    pub devices: BTreeSet<u32>,
    pub launches: u64,
    pub kernel_ns: u64,
    pub state: State,
    pub exit_status: Option<i32>,
    /// By kernel: the launches that have a time, and their total.
    #[serde(skip)]
    timed: foldhash::HashMap<usize, (u64, u64)>,
}

impl Job {
    /// `totals` are by part and site.
    pub(crate) fn of(run: &Run, totals: &[Vec<SiteTotal>], kernels: &[KernelResult]) -> Self {
        let sizes = run.parts.iter().filter_map(|part| part.process.job_size);
        let size = sizes.chain(run.manifest.job_size).max().unwrap_or(0);
        let indices = kernels.iter().enumerate().map(|(index, it)| (it.name.as_str(), index));
        let indices = foldhash::HashMap::from_iter(indices);
        let mut workers: BTreeMap<(u32, Option<u32>), Worker> = BTreeMap::new();
        for (part, totals) in run.parts.iter().zip(totals).filter(|it| !it.0.sites.is_empty()) {
            let worker = workers.entry((part.process.rank, Some(part.process.pid))).or_default();
            worker.add(part, totals, &indices);
        }
        workers.retain(|_, worker| !worker.devices.is_empty());
        let mut process_counts = vec![0; size as usize];
        workers.keys().for_each(|it| _ = process_counts.get_mut(it.0 as usize).map(|it| *it += 1));
        let idle = (0..size).filter(|&rank| process_counts[rank as usize] == 0);
        workers.extend(idle.map(|rank| ((rank, None), Worker::default())));
        if workers.len() < 2 {
            return Self::default();
        }
        let label = |rank: u32, pid: Option<u32>| match (process_counts.get(rank as usize), pid) {
            (None, Some(pid)) => format!("pid {pid}"),
            (Some(2..), Some(pid)) => format!("rank {rank}, pid {pid}"),
            _ => format!("rank {rank}"),
        };
        let named = |((rank, pid), worker)| Worker { label: label(rank, pid), rank, pid, ..worker };
        let mut ranks = Vec::from_iter(workers.into_iter().map(named));
        let deaths = endings::mark(run, &mut ranks);
        let stragglers = stragglers::find(&ranks, kernels);
        Self { ranks, stragglers, clocks: Some(Clocks::of(run)), deaths }
    }

    pub(crate) fn notes(&self, run: &Run) -> Vec<String> {
        let mut notes = self.deaths.clone();
        notes.extend(run.manifest.ranks.iter().map(|it| format!("--ranks admitted only {it}.")));
        let unseen = self.ranks.iter().filter(|it| it.state == State::Missing);
        let unseen = RankSet::from_iter(unseen.map(|it| it.rank));
        if run.members.is_empty() && !unseen.is_empty() {
            notes.push(format!(
                "Nothing came from {}: no runtime was used there, or that is another host. To \
                 record other hosts, put kernscope after the launcher.",
                unseen.named()
            ));
        }
        notes
    }
}

impl Worker {
    fn add(&mut self, part: &Part, totals: &[SiteTotal], kernels: &foldhash::HashMap<&str, usize>) {
        for (site, total) in part.sites.iter().zip(totals).filter(|it| it.1.count > 0) {
            self.devices.extend(part.place_of(site).map(|(device, _)| device.index));
            if let Work::Kernel { kernel, .. } = site.work {
                self.launches += total.count;
                self.kernel_ns = self.kernel_ns.saturating_add(total.total_ns);
                let timed = self.timed.entry(kernels[&*part.kernels[&kernel].name]).or_default();
                *timed =
                    (timed.0 + total.count - total.untimed, timed.1.saturating_add(total.total_ns));
            }
        }
    }
}
