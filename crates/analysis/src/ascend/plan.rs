//! Which events to count in which pass, for the metric groups that were asked for.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use protocol::ascend::{self, CoreKind, CounterPlan, FAMILIES};
use store::dump::Pass;

use super::chips::{Arithmetic, Chip};
use super::columns::columns;
use super::signal::{Path, Pipe, Signal};
use crate::{MetricGroup, MetricGroups};

pub struct Plan {
    /// At least one: without events it still tells which cores the kernel uses. Their `task` is
    /// the collector's to fill in.
    pub passes: Vec<Pass>,
    /// Whether the family's L2 channel is needed too.
    pub l2: bool,
}

type Events = BTreeSet<u16>;

/// For every family whose counters are known, since the program has yet to choose a device.
pub fn counter_plans(groups: &MetricGroups) -> Vec<CounterPlan> {
    let of_chip = |chip: Chip| {
        let Plan { passes, l2 } = plan(&chip, groups);
        let passes =
            passes.into_iter().map(|Pass { cube, vector, .. }| ascend::Events { cube, vector });
        let between_marks = groups.contains(&MetricGroup::KernelScale);
        CounterPlan {
            chip_code: chip.family().chip_code,
            passes: passes.collect(),
            l2,
            between_marks,
        }
    };
    FAMILIES
        .iter()
        .filter_map(|family| Chip::of(family.soc_prefixes[0]).ok())
        .map(of_chip)
        .collect()
}

pub fn plan(chip: &Chip, groups: &MetricGroups) -> Plan {
    let [mut cube, mut vector] = [CoreKind::Cube, CoreKind::Vector].map(|kind| {
        let mut passes = pack(needs(chip, kind, groups), chip.family().slots);
        // Cycles are taken from the last pass, so the busy cycles belong in it.
        let busy = events_of(chip, chip.pipes(kind).map(Signal::Busy));
        passes.sort_by_key(|pass| pass.intersection(&busy).count());
        passes
    });
    let next = |passes: &mut Vec<Events>| Vec::from_iter(passes.pop().unwrap_or_default());
    let mut passes: Vec<_> = (0..cube.len().max(vector.len()).max(1))
        .map(|_| Pass { cube: next(&mut cube), vector: next(&mut vector), task: None })
        .collect();
    passes.reverse();
    let needs_l2 = if chip.is_unified() { MetricGroup::L2Cache } else { MetricGroup::Roofline };
    Plan { passes, l2: chip.family().l2_channel.is_some() && groups.contains(&needs_l2) }
}

/// The events of each formula, which belong in one pass.
fn needs(chip: &Chip, kind: CoreKind, groups: &MetricGroups) -> Vec<Events> {
    let mut needs = Vec::new();
    if chip.pipes(kind).next().is_none() {
        return needs;
    }
    for &group in groups {
        let columns = columns(chip, group).unwrap_or_default();
        let formulas = columns.iter().filter(|it| it.is_of(kind)).map(|it| it.formula);
        let inputs = formulas.filter_map(|formula| formula.inputs(chip, kind));
        // A formula with an input that the chip lacks has no result, and needs no other.
        let possible = |inputs: &[Signal; 2]| inputs.iter().all(|&it| chip.define(it).is_some());
        needs.extend(inputs.filter(possible).map(|inputs| events_of(chip, inputs)));
        needs.extend(beyond_columns(chip, kind, group).into_iter().map(|it| events_of(chip, [it])));
    }
    if chip.is_unified() {
        needs.retain(|need| !need.iter().any(|event| chip.family().l2_events.contains(event)));
    }
    needs
}

/// What the summaries and the viewer read. `Roofline` brings the seven tables, and reads those.
fn beyond_columns(chip: &Chip, kind: CoreKind, group: MetricGroup) -> Vec<Signal> {
    use Signal::{Bytes, Event, Instructions, L2Reads, L2Writes, Wait};
    match group {
        MetricGroup::Occupancy => {
            vec![L2Reads, L2Writes, Bytes(Path::GmRead), Bytes(Path::GmWrite)]
        }
        MetricGroup::Memory if kind == CoreKind::Cube => vec![Instructions(Pipe::Fixp)],
        MetricGroup::ResourceConflictRatio => vec![Wait(Pipe::Scalar)],
        // Fused and dual-issued vector instructions.
        MetricGroup::ArithmeticUtilization
            if kind == CoreKind::Vector && chip.design.arithmetic == Arithmetic::A2 =>
        {
            vec![Event(184), Event(185)]
        }
        _ => Vec::new(),
    }
}

fn events_of(chip: &Chip, signals: impl IntoIterator<Item = Signal>) -> Events {
    let mut events = Events::new();
    for sum in signals.into_iter().filter_map(|signal| chip.define(signal)) {
        events.extend(sum.terms().iter().map(|&(event, _)| event));
    }
    events
}

/// Largest first, each into the pass that it adds least to. An event may be counted twice.
fn pack(needs: Vec<Events>, slots: usize) -> Vec<Events> {
    // What no pass can hold is taken event by event, after its parts have been placed.
    let (mut needs, too_large): (Vec<_>, Vec<_>) =
        needs.into_iter().partition(|it| it.len() <= slots);
    needs.extend(too_large.into_iter().flatten().map(|event| Events::from([event])));
    needs.sort_by_key(|need| Reverse(need.len()));
    let mut passes = Vec::<Events>::new();
    for need in needs.into_iter().filter(|need| !need.is_empty()) {
        let added = |pass: &Events| need.difference(pass).count();
        let with_room = passes.iter_mut().filter(|pass| pass.len() + added(pass) <= slots);
        match with_room.min_by_key(|pass| (added(pass), Reverse(pass.len()))) {
            Some(pass) => pass.extend(need),
            None => passes.push(need),
        }
    }
    passes
}
