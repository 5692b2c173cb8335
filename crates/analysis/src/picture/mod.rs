//! A profiled launch in terms that hold on every runtime: what a page can draw of it.

mod ascend;
mod cuda;
mod probed;
mod simulator;

use serde::Serialize;
use store::Run;

use crate::ascend::launch_in;
use crate::{ProfileResult, RooflinePoint};

/// The hottest ones.
const MOST_LINES: usize = 400;

#[derive(Default, Serialize)]
pub struct Picture {
    /// Each with its title. The first holds the nearest roof.
    pub rooflines: Vec<(String, Vec<RooflinePoint>)>,
    pub memory: Vec<Link>,
    pub pipes: Vec<Gauge>,
    /// What the threads wait for.
    pub stalls: Vec<Gauge>,
    pub cores: Option<Cores>,
    /// In the order of the source.
    pub lines: Vec<Line>,
    /// What their shares are of.
    pub lines_measure: &'static str,
    /// What to try, each with the measurement that suggests it.
    pub advice: Vec<String>,
}

/// Traffic between two neighbours of the memory chart. Links that share a row lie in a line.
#[derive(Serialize)]
pub struct Link {
    pub row: usize,
    /// The one nearer to main memory first.
    pub ends: [Unit; 2],
    /// Towards the second end, and back. Absent where it was not counted.
    pub bytes: [Option<f64>; 2],
    /// Where the directions were not counted apart.
    pub both_ways: Option<f64>,
}

#[derive(Clone, Serialize)]
pub struct Unit {
    pub name: String,
    /// From 0 for main memory.
    pub column: u8,
    pub hit_pct: Option<f64>,
}

#[derive(Serialize)]
pub struct Gauge {
    pub name: String,
    pub busy_pct: f64,
    pub wait_pct: Option<f64>,
}

#[derive(Serialize)]
pub struct Cores {
    /// What the values count.
    pub unit: &'static str,
    /// Cores are compared only within a group.
    pub groups: Vec<Vec<(String, f64)>>,
}

#[derive(Serialize)]
pub struct Line {
    pub file: String,
    /// Absent for an instruction.
    pub number: Option<u64>,
    pub text: String,
    pub share_pct: f64,
    pub executions: u64,
}

impl Picture {
    pub fn of(run: &Run, profile: &ProfileResult) -> Self {
        let mut picture = Self { advice: profile.advice.clone(), ..Self::default() };
        picture
            .rooflines
            .extend(profile.roofline.iter().map(|it| (String::new(), it.points.clone())));
        if !profile.counters.is_empty() {
            picture.add_cuda(profile);
        }
        if let Some(Ok(launch)) = launch_in(run, profile.folder.as_ref(), profile.duration_ns) {
            picture.add_ascend(&launch);
        }
        picture.add_probed(profile);
        picture
    }

    fn set_lines(&mut self, measure: &'static str, mut lines: Vec<Line>) {
        lines.sort_by(|a, b| b.share_pct.total_cmp(&a.share_pct));
        lines.truncate(MOST_LINES);
        for line in &mut lines {
            line.text = line.text.replace('\t', "    ");
        }
        lines.sort_by(|a, b| (&a.file, a.number).cmp(&(&b.file, b.number)));
        (self.lines, self.lines_measure) = (lines, measure);
    }
}

impl Unit {
    fn new(name: &str, column: u8) -> Self {
        Self { name: name.into(), column, hit_pct: None }
    }
}

impl Link {
    /// `None` if neither direction was counted.
    fn new(row: usize, ends: [&Unit; 2], bytes: [Option<f64>; 2]) -> Option<Self> {
        let link = Self { row, ends: ends.map(Unit::clone), bytes, both_ways: None };
        bytes.iter().any(Option::is_some).then_some(link)
    }
}
