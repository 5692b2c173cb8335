//! For each kernel, the rank that holds the others up.

use std::cmp::Reverse;

use protocol::rank::{ASCEND_COLLECTIVES, CUDA_COLLECTIVES};
use serde::Serialize;

use super::Worker;
use crate::KernelResult;

#[derive(Debug, Serialize)]
pub struct Straggler {
    pub kernel: String,
    pub demangled: String,
    pub label: String,
    pub rank: u32,
    pub pid: Option<u32>,
    /// Then the straggler has the shortest time: it comes last, and the others wait in the kernel.
    pub collective: bool,
    /// Of one launch.
    pub mean_ns: u64,
    /// The median of the other ranks' means.
    pub others_mean_ns: u64,
    /// The difference, times the straggler's launches.
    pub lost_ns: u64,
}

pub fn find(workers: &[Worker], kernels: &[KernelResult]) -> Vec<Straggler> {
    let mut means = vec![Vec::new(); kernels.len()];
    for worker in workers {
        for (&kernel, &(count, total_ns)) in worker.timed.iter().filter(|it| it.1.0 > 0) {
            means[kernel].push((total_ns as f64 / count as f64, count, worker));
        }
    }
    let straggler = |(kernel, mut means): (&KernelResult, Vec<(f64, u64, &Worker)>)| {
        let name = kernel.name.to_ascii_lowercase();
        let collective =
            CUDA_COLLECTIVES.iter().chain(ASCEND_COLLECTIVES).any(|it| name.contains(it));
        means.sort_by(|a, b| if collective { a.0.total_cmp(&b.0) } else { b.0.total_cmp(&a.0) });
        let (&(mean, count, worker), others) = means.split_first().filter(|it| !it.1.is_empty())?;
        let usual = others[others.len() / 2].0.midpoint(others[(others.len() - 1) / 2].0);
        Some(Straggler {
            kernel: kernel.name.clone(),
            demangled: kernel.demangled.clone(),
            label: worker.label.clone(),
            rank: worker.rank,
            pid: worker.pid,
            collective,
            mean_ns: mean.round() as u64,
            others_mean_ns: usual.round() as u64,
            lost_ns: ((mean - usual).abs() * count as f64).round() as u64,
        })
    };
    let mut stragglers = Vec::from_iter(kernels.iter().zip(means).filter_map(straggler));
    stragglers.sort_by_key(|it| Reverse(it.lost_ns));
    stragglers
}
