//! From a launch on Ascend's simulator.

use store::simulator::Cost;

use super::{Cores, Gauge, Line, Picture};
use crate::simulator::SimulationResult;

/// A pipe that waits for less of its core's time than this is not held up.
const LONG_WAIT: f64 = 0.2;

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
        let pipes = launch.pipe_totals();
        let waits = pipes.iter().filter_map(|pipe| Some((&pipe.name, pipe.waits.first()?)));
        let mut waits: Vec<_> = waits.filter(|(_, wait)| wait.1 >= LONG_WAIT).collect();
        waits.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
        self.advice.extend(waits.into_iter().take(3).map(|(pipe, (cause, share))| {
            format!("{pipe} waits for {cause} {:.0}% of the time.", share * 100.0)
        }));

        let all = launch.busy_cycles().max(1.0);
        let line = |cost: &Cost| {
            let (file, number, text) = match cost.line().filter(|_| !launch.lines.is_empty()) {
                Some((file, number)) => (file, Some(number), cost.text.clone()),
                None => ("instruction", None, cost.place.clone()),
            };
            let (share_pct, executions) = (100.0 * cost.busy_cycles as f64 / all, cost.executions);
            Line { file: file.into(), number, text, share_pct, executions }
        };
        if self.lines.is_empty() {
            self.set_lines("busy cycles", launch.costs().iter().map(line).collect());
        }
    }
}
