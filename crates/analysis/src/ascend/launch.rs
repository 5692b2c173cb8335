//! All results of one launch.

use protocol::ascend::{CoreKind, l2_records};
use store::dump::{BasicInfo, Dump};

use super::advice::advice;
use super::chips::Chip;
use super::columns::Table;
use super::duration::timed;
use super::formula::{Traffic, Value};
use super::occupancy::{Occupancy, rows_by_core};
use super::records;
use super::roofs::Rooflines;
use super::row::Row;
use super::signal::{Path, Signal};
use crate::{MetricGroup, MetricGroups};

/// On a 910B's L2 channel.
const EVICTION_EVENT: u16 = 0x9c;

pub struct Launch {
    pub info: BasicInfo,
    pub chip: Chip,
    pub simulated: bool,
    /// Absent where no counters arrived.
    pub kind: Option<KernelKind>,
    /// The median of `samples_ns`.
    pub microseconds: Option<f32>,
    pub samples_ns: Vec<u64>,
    pub rows: Vec<Row>,
    pub tables: Vec<Table>,
    pub occupancy: Option<Occupancy>,
    pub rooflines: Option<Rooflines>,
    pub timeline: Option<store::Table>,
    pub advice: Vec<String>,
    /// What makes the figures incomplete or untypical.
    pub warnings: Vec<String>,
    pub(crate) written_back: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KernelKind {
    Cube,
    Vector,
    Mix,
    /// On a chip whose cores hold both units.
    AiCore,
}

/// `wanted` replaces the groups that the dump was collected for. msopprof's dumps do not state
/// theirs, and give all that they can.
pub fn analyse(dump: &Dump, wanted: Option<&MetricGroups>) -> Result<Launch, String> {
    let (info, collection) = (&dump.info, &dump.collection);
    let mut chip = Chip::with_memory(&info.soc, collection.memory_vendor)?;
    chip.cube_cores = collection.cube_cores.filter(|&cores| cores > 0).unwrap_or(chip.cube_cores);
    chip.mhz = [info.current_mhz, info.rated_mhz]
        .into_iter()
        .flatten()
        .find(|&it| it > 0)
        .unwrap_or(chip.mhz);
    let collected = MetricGroup::parse_list(&match &collection.groups {
        Some(names) => format!("BasicInfo,{}", names.join(",")),
        None => "Roofline,Occupancy".into(),
    })?;
    let groups = wanted.unwrap_or(&collected);
    let is_partial = [groups, &collected].iter().any(|it| it.contains(&MetricGroup::KernelScale));

    let mut warnings = Vec::new();
    let timed = timed(chip.family(), dump);
    let mut rows = records::rows(&chip, dump, &mut warnings);
    // Totals over fewer blocks than ran would give a wrong verdict.
    let is_complete = warnings.is_empty();
    let kind = KernelKind::of(&chip, &rows);
    if kind == Some(KernelKind::Mix) && !is_partial {
        rows.iter_mut().for_each(|row| row.task_time = timed.microseconds.filter(|&it| it > 0.0));
    }
    let mut launch = Launch {
        info: info.clone(),
        chip,
        simulated: collection.simulated,
        kind,
        microseconds: timed.microseconds,
        samples_ns: timed.samples_ns,
        tables: Vec::new(),
        occupancy: None,
        rooflines: None,
        timeline: None,
        advice: advice(&rows),
        written_back: written_back(&chip, dump, &rows).unwrap_or(1.0),
        warnings,
        rows,
    };
    let has_all_tables = MetricGroup::DEFAULT.iter().all(|group| collected.contains(group));
    let available = |group: &MetricGroup| has_all_tables || collected.contains(group);
    let (groups, absent): (MetricGroups, MetricGroups) =
        groups.iter().copied().partition(available);
    if let Some(kind) = kind {
        launch.tables =
            groups.iter().filter_map(|&it| Table::of(&chip, it, &launch.rows)).collect();
        if groups.contains(&MetricGroup::Occupancy) {
            launch.occupancy = Occupancy::of(&launch.rows, kind);
        }
        if groups.contains(&MetricGroup::Roofline) && is_complete {
            launch.rooflines = launch.find_rooflines(is_partial);
        }
    }
    launch.warn(dump, &groups, &absent);
    Ok(launch)
}

/// The share of the writes that missed L2 whose lines were then evicted, and so reached memory.
fn written_back(chip: &Chip, dump: &Dump, rows: &[Row]) -> Option<f64> {
    let slot = chip.family().l2_events.iter().position(|&event| event == EVICTION_EVENT)?;
    let evictions = l2_records(&dump.l2).last()?[slot];
    let misses = Row::count_all(rows, Signal::Requests(Path::L2WriteBack))?;
    (evictions < misses).then(|| evictions as f64 / misses as f64)
}

impl Launch {
    /// The rows of each block in turn.
    pub fn blocks(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.block.map(|it| it.block) == b.block.map(|it| it.block))
    }

    /// Of one of [`Self::blocks`], whose cores ran at the same time.
    pub fn block_traffic(&self, block: &[Row], path: Path) -> Traffic {
        let share = if path == Path::L2WriteBack { self.written_back } else { 1.0 };
        let requests = Row::count_all(block, Signal::Requests(path));
        let bandwidth: Option<f64> =
            block.iter().map(|row| row.traffic(path).bandwidth.number()).sum();
        Traffic {
            requests: requests.map(|requests| (requests as f64 * share) as u64).into(),
            bandwidth: bandwidth.map(|bandwidth| (bandwidth * share) as f32).into(),
            usage: Value::Missing,
        }
    }

    /// Advice about one of [`Self::blocks`].
    pub fn block_advice(block: &[Row]) -> Vec<String> {
        advice(block)
    }

    pub(crate) fn rows_by_core(&self) -> Vec<Row> {
        self.kind.map(|kind| rows_by_core(&self.rows, kind)).unwrap_or_default()
    }

    /// A mixed kernel's vector sub-blocks.
    pub fn mix_block_dim(&self) -> Value {
        let vectors = self.rows.iter().filter(|row| row.kind == CoreKind::Vector).count() as u64;
        (self.kind == Some(KernelKind::Mix)).then_some(vectors).into()
    }

    fn find_rooflines(&self, is_partial: bool) -> Option<Rooflines> {
        let microseconds = if is_partial {
            // The counts cover only the marked part, so the time must too.
            let cores = rows_by_core(&self.rows, self.kind?);
            cores.iter().map(|core| core.microseconds(core.cycles)).reduce(f32::max)
        } else {
            self.microseconds
        };
        Rooflines::of(
            &self.rows,
            f64::from(microseconds.filter(|&it| it > 0.0)?) / 1e6,
            self.written_back,
        )
    }

    fn warn(&mut self, dump: &Dump, groups: &MetricGroups, absent: &MetricGroups) {
        let warnings = &mut self.warnings;
        if let Some((current, rated)) = self.info.current_mhz.zip(self.info.rated_mhz)
            && current < rated
        {
            warnings.push(format!(
                "The current frequency is lower than the rated frequency: {current} of {rated} MHz"
            ));
        }
        if self.microseconds.is_none() {
            warnings.push(
                "The task log lacks this launch's start or end, so it has no duration".into(),
            );
        }
        if self.rows.is_empty() && !dump.collection.passes.is_empty() {
            warnings.push("No counter record of this launch arrived, so it has no metrics".into());
        }
        if !absent.is_empty() {
            let names: Vec<_> = absent.iter().map(|group| group.name()).collect();
            warnings.push(format!("This dump was not collected for {}", names.join(", ")));
        }
        let has_charts = self.rooflines.as_ref().is_some_and(|it| !it.charts.is_empty());
        if groups.contains(&MetricGroup::Roofline) && !self.rows.is_empty() && !has_charts {
            warnings
                .push("No roofline chart: it needs a duration and every core's operations".into());
        }
    }
}

impl KernelKind {
    fn of(chip: &Chip, rows: &[Row]) -> Option<Self> {
        let uses = |kind| rows.iter().any(|row| row.kind == kind);
        match (uses(CoreKind::Cube), uses(CoreKind::Vector)) {
            _ if chip.is_unified() && !rows.is_empty() => Some(Self::AiCore),
            (true, true) => Some(Self::Mix),
            (true, false) => Some(Self::Cube),
            (false, true) => Some(Self::Vector),
            (false, false) => None,
        }
    }

    pub fn name(self) -> &'static str {
        ["cube", "vector", "mix", "AiCore"][self as usize]
    }
}
