//! A core's part of the timeline of all cores, which has a row for each pipe.

use std::collections::BTreeSet;

use analysis::simulator::{CHANNELS, Core, Pipe, Role, Throughput};
use serde_json::json;
use store::simulator::{CoreName, Unit};

use super::colours;
use super::events::{Event, Events, Texts, place};
use super::flags::{Flags, wait_start};
use super::links::Link;

/// In the viewer's order. Every core names them all.
const ROWS: &str = "SCALAR FLOWCTRL MTE1 CUBE FIXP MTE2 VECTOR MTE3 CACHEMISS SCALARLDST ALL USERMARK EVENT \
    SET_FLAG WAIT_FLAG set_event wait_event RVECEX RVECLP RVECST RVECLD PUSHQ RVECSU";
const FIRST_WARP_ROW: i32 = 100;
/// Of a longer pause in the transfers, only the start has points.
const IDLE_POINTS: usize = 1000;

/// Returns the flags between cores, which can be drawn only once all are read.
pub fn write(
    name: CoreName,
    core: &Core,
    texts: &Texts,
    flags: &Flags,
    events: &mut Events,
) -> Vec<Link> {
    let process = &*name.to_string();
    order_rows(name, core, events);
    let pipes = Pipe::ALL.map(|pipe| place(process, pipe.name()));
    let warps: Vec<_> = (0..=u8::MAX).map(|warp| place(process, format!("WARP_{warp}"))).collect();
    let (mut busy_until, mut links, mut drawn) = ([0; Pipe::ALL.len()], Vec::new(), 0);
    let mut starts: Vec<_> = core.executions.iter().map(|execution| execution.start).collect();
    for (execution, start) in core.executions.iter().zip(&mut starts) {
        let (operation, end) = (core.operation(execution), execution.end);
        let busy_until = &mut busy_until[operation.pipe as usize];
        match operation.role {
            Role::Set | Role::Barrier => *start = end.saturating_sub(1),
            Role::Wait => *start = wait_start(*start, end, *busy_until),
            _ => {}
        }
        if let Some(link) = Link::of(name, core, execution, texts) {
            links.push(link);
            continue;
        } else if operation.role.is_flag() {
            continue;
        }
        *busy_until = end;
        let head = core.head(execution).filter(|_| operation.role != Role::Barrier);
        let event = Event {
            name: &operation.name,
            colour: colours::of_instruction(operation, execution.warp),
            place: execution
                .warp
                .map_or(&pipes[operation.pipe as usize], |it| &warps[usize::from(it)]),
            arguments: texts.arguments(core, execution),
            group: &head.map(|_| format!("{}{drawn}", operation.name)).unwrap_or_default(),
            ..Default::default()
        };
        head.inspect(|&head| events.head(event, head, *start));
        events.span(event, *start, end);
        drawn += 1;
    }

    for (number, meeting) in flags.0.iter().enumerate() {
        let id = &[process, "_", itoa::Buffer::new().format(number)].concat();
        let [set, wait] = [meeting.set, meeting.wait].map(|index| {
            let (execution, start) = (&core.executions[index?], starts[index?]);
            let operation = core.operation(execution);
            let head = core.head(execution).filter(|_| operation.role == Role::Wait);
            let event = Event {
                name: &operation.name,
                colour: colours::of_instruction(operation, None),
                place: &pipes[operation.pipe as usize],
                arguments: texts.arguments(core, execution),
                id,
                group: if head.is_some() { id } else { "" },
                ..Default::default()
            };
            head.inspect(|&head| events.head(event, head, start));
            events.edges(event, start, event.colour, execution.end);
            Some((operation.pipe.name(), (event.place, events.us(execution.end))))
        });
        if let (Some(set), Some(wait)) = (set, wait) {
            events.flow(id, [set.0, wait.0], [set.1, wait.1]);
        }
    }
    core.misses.iter().for_each(|miss| events.miss(miss, texts, &pipes[Pipe::CacheMiss as usize]));
    core.marks.iter().for_each(|mark| events.mark(mark, texts, &pipes[Pipe::UserMark as usize]));
    links
}

fn order_rows(name: CoreName, core: &Core, events: &mut Events) {
    let process = &*name.to_string();
    let within = if let Some((Unit::Vector, index)) = name.unit { 2 + u64::from(index) } else { 1 };
    events.metadata(
        "process_sort_index",
        &place(process, "NA"),
        json!({"sort_index": 3 * u64::from(name.number) + within}),
    );
    let mut warps = BTreeSet::new();
    core.executions.iter().for_each(|it| _ = warps.insert(it.warp.map_or(-1, i32::from)));
    let warps = warps.into_iter().map(|warp| (format!("WARP_{warp}"), FIRST_WARP_ROW + warp));
    for (row, index) in ROWS.split(' ').map(String::from).zip(1..).chain(warps) {
        events.metadata("thread_sort_index", &place(process, row), json!({"sort_index": index}));
    }
}

/// A counter for each channel, with a point in each microsecond.
pub fn throughput(throughput: &Throughput, events: &mut Events) {
    let mut point = |us: u64, bytes: [u64; 6]| {
        for (name, bytes) in CHANNELS.into_iter().zip(bytes) {
            let arguments = json!({"throughput(MB/s)": bytes as f64 * 1e6 / f64::from(1 << 20)});
            events.whole(&format!(r#"{{"args":{arguments},"name":"{name}","ph":"C","pid":"MTE Throughput","tid":0,"ts":{us}}}"#));
        }
    };
    let mut next = 0;
    for (&us, &bytes) in throughput {
        (next..us).take(IDLE_POINTS).for_each(|idle| point(idle, [0; 6]));
        point(us, bytes);
        next = us + 1;
    }
    if next > 0 {
        point(next, [0; 6]);
    }
}
