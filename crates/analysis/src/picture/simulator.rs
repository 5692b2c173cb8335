//! From a launch on Ascend's simulator.

use super::{Cores, Gauge, Picture};
use crate::simulator::SimulationResult;

impl Picture {
    /// What a device has measured comes first.
    pub fn add_simulation(&mut self, launch: &SimulationResult) {
        if self.pipes.is_empty() {
            self.pipes.extend(launch.pipe_totals().into_iter().map(|pipe| Gauge {
                busy_pct: pipe.busy_share * 100.0,
                wait_pct: Some(pipe.wait_share() * 100.0),
                name: pipe.name,
            }));
        }
        let kinds = launch.cores_by_kind().into_values().filter(|cores| cores.len() > 1);
        let groups = Vec::from_iter(kinds.map(|cores| {
            Vec::from_iter(cores.iter().map(|core| (core.name.clone(), core.cycles as f64)))
        }));
        if self.cores.is_none() && !groups.is_empty() {
            self.cores = Some(Cores { unit: "cycles", groups });
        }
    }
}
