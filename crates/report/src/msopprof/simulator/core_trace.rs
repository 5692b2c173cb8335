//! One core's own timeline: a process for each pipe, with as many lanes as its overlaps need.

use std::collections::{BTreeMap, BTreeSet};

use analysis::simulator::{Core, Execution, Pipe, Role};
use serde_json::json;

use super::colours;
use super::events::{Event, Events, Texts, place};
use super::flags::{Flags, wait_start};

/// Further overlaps share the last lane.
const MOST_LANES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Row {
    Pipe(Pipe),
    /// Scalar instructions with a destination register.
    ScalarWithResult,
    Warp(u8),
}

impl Row {
    fn of(core: &Core, execution: &Execution) -> Self {
        let has_result = || core.detail(execution).as_bytes().windows(3).any(|it| it == b"XD:");
        match (execution.warp, core.operation(execution).pipe) {
            (Some(warp), _) => Self::Warp(warp),
            (None, Pipe::Scalar) if has_result() => Self::ScalarWithResult,
            (None, pipe) => Self::Pipe(pipe),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Pipe(pipe) => pipe.name().into(),
            Self::ScalarWithResult => "SCALARLDST".into(),
            Self::Warp(warp) => format!("WARP_{warp}"),
        }
    }

    fn process(self) -> u32 {
        match self {
            Self::Pipe(Pipe::Scalar) => 10,
            Self::ScalarWithResult => 20,
            Self::Pipe(Pipe::CacheMiss) => 110,
            Self::Pipe(Pipe::UserMark) => 120,
            Self::Pipe(pipe) if pipe <= Pipe::All => 20 + 10 * pipe as u32,
            Self::Pipe(pipe) => 40 + 10 * pipe as u32,
            Self::Warp(warp) => 1000 + u32::from(warp),
        }
    }

    fn announce(self, events: &mut Events) {
        let place = &place(self.process(), 0);
        events.metadata("process_name", place, json!({"name": self.name()}));
        events.metadata("process_sort_index", place, json!({"sort_index": self.process()}));
    }

    fn announce_lane(self, lane: usize, events: &mut Events) -> String {
        let place = place(self.process(), lane);
        events.metadata("thread_name", &place, json!({"name": format!("{}_{lane}", self.name())}));
        events.metadata("thread_sort_index", &place, json!({"sort_index": lane}));
        place
    }
}

/// A row's lanes, which are given spans in the order of their ends.
struct Lanes {
    row: Row,
    last_tick: u64,
    /// The tick after each one's latest span, and its place.
    lanes: Vec<(u64, String)>,
}

impl Lanes {
    fn new(row: Row, last_tick: u64, events: &mut Events) -> Self {
        row.announce(events);
        Self { row, last_tick, lanes: Vec::new() }
    }

    /// The first that is free, from 0. A span holds the tick of its end too, unless that is the last.
    fn take(&mut self, start: u64, end: u64, events: &mut Events) -> usize {
        let free = self.lanes.iter().position(|&(free_from, _)| free_from <= start);
        let lane = free.unwrap_or(self.lanes.len().min(MOST_LANES - 1));
        if lane == self.lanes.len() {
            self.lanes.push((0, self.row.announce_lane(lane + 1, events)));
        }
        if start < self.last_tick {
            self.lanes[lane].0 = self.last_tick.min(end + 1);
        }
        lane
    }
}

pub fn write(core: &Core, texts: &Texts, flags: &Flags, events: &mut Events) {
    // For each flag, by its place in the executions: its row, its lane and its arrow's time.
    let mut arrow_ends = Vec::new();
    for (row, members) in rows(core) {
        let last_tick = members.last().map_or(0, |&(index, _)| core.executions[index].end);
        let mut lanes = Lanes::new(row, last_tick, events);
        for (number, &(index, start)) in members.iter().enumerate() {
            let execution = &core.executions[index];
            let (operation, end) = (core.operation(execution), execution.end);
            let (role, last_cycle) = (operation.role, end.saturating_sub(1));
            let lane =
                lanes.take(if role == Role::Barrier { last_cycle } else { start }, end, events);
            let is_instant = matches!(role, Role::Barrier | Role::Set);
            let (start, head) =
                if is_instant { (last_cycle, None) } else { (start, core.head(execution)) };
            let event = Event {
                name: &operation.name,
                colour: colours::of_instruction(operation, execution.warp),
                place: &lanes.lanes[lane].1,
                arguments: texts.arguments(core, execution),
                group: &head.map(|_| format!("{}{number}", row.name())).unwrap_or_default(),
                ..Default::default()
            };
            head.inspect(|&head| events.head(event, head, start));
            events.span(event, start, end);
            if role.is_flag() {
                let part = if role == Role::Set { 0.5 } else { 1.0 };
                arrow_ends.push((
                    index,
                    row,
                    lane + 1,
                    events.rounded(events.us(start) + events.us(end - start) * part, end),
                ));
            }
        }
    }
    arrows(arrow_ends, flags, events);

    if let Some(last) = core.misses.last() {
        let mut lanes = Lanes::new(Row::Pipe(Pipe::CacheMiss), last.tick + 1, events);
        for miss in &core.misses {
            let lane = lanes.take(miss.tick, miss.tick + 1, events);
            events.miss(miss, texts, &lanes.lanes[lane].1);
        }
    }
    let (row, numbers) =
        (Row::Pipe(Pipe::UserMark), BTreeSet::from_iter(core.marks.iter().map(|mark| mark.number)));
    if !numbers.is_empty() || !core.broken_marks.is_empty() {
        row.announce(events);
    }
    let places: BTreeMap<_, _> =
        numbers.into_iter().map(|it| (it, row.announce_lane(it.into(), events))).collect();
    core.marks.iter().for_each(|mark| events.mark(mark, texts, &places[&mark.number]));
}

/// Each row's executions, by their places and the starts that they are drawn with.
fn rows(core: &Core) -> impl Iterator<Item = (Row, Vec<(usize, u64)>)> {
    let mut rows = BTreeMap::<_, (Vec<_>, Option<(u64, u64)>)>::new();
    for (index, execution @ &Execution { mut start, end, warp, .. }) in
        core.executions.iter().enumerate()
    {
        let (members, latest) = rows.entry(Row::of(core, execution)).or_default();
        if core.operation(execution).role == Role::Wait {
            start = wait_start(start, end, latest.map_or(0, |(_, end)| end));
        }
        // Of two that end together, the shorter gets the first choice of lanes.
        let is_shorter = warp.is_none()
            && latest.is_some_and(|(its_start, its_end)| its_end == end && its_start < start);
        members.insert(members.len() - usize::from(is_shorter), (index, start));
        *latest = Some((start, end));
    }
    rows.into_iter().map(|(row, (members, _))| (row, members))
}

fn arrows(mut ends: Vec<(usize, Row, usize, f64)>, flags: &Flags, events: &mut Events) {
    ends.sort_by_key(|&(index, ..)| index);
    let mut texts = BTreeMap::new();
    for &(_, row, lane, _) in &ends {
        // Unlike other events, arrows have their process and thread as text.
        texts
            .entry((row, lane))
            .or_insert_with(|| (row.name(), place(row.process().to_string(), lane.to_string())));
    }
    let pairs = flags.0.iter().filter_map(|meeting| Some([meeting.set?, meeting.wait?]));
    for (number, pair) in pairs.enumerate() {
        let [set, wait] = pair.map(|index| {
            let (_, row, lane, us) = ends[ends.partition_point(|&(it, ..)| it < index)];
            let (name, place) = &texts[&(row, lane)];
            (&**name, (&**place, us))
        });
        events.flow(itoa::Buffer::new().format(number), [set.0, wait.0], [set.1, wait.1]);
    }
}
