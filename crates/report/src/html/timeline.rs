//! The page's timeline.

use std::collections::{BTreeMap, HashMap};

use analysis::Summary;
use analysis::timeline::{Lane, LaneKind, Overview, Subject};
use serde_json::{Value, json};

use super::kernels::SHORT_NAME;
use super::room::Room;
use crate::{labels, shorten};

pub fn data(overview: &Overview, summary: &Summary, room: &mut Room) -> Value {
    let origin_ns = overview.extent.start;
    // Numbered by the time that they cover, so that those which lose their names matter least.
    let mut covered = BTreeMap::<usize, u64>::new();
    for item in overview.lanes.iter().flat_map(|lane| &lane.items) {
        let total = covered.entry(item.subject).or_default();
        *total = total.saturating_add(item.busy_ns);
    }
    let mut used = Vec::from_iter(covered);
    used.sort_by_key(|&(_, ns)| std::cmp::Reverse(ns));
    let numbers: HashMap<_, _> = used.iter().zip(0..).map(|(it, number)| (it.0, number)).collect();

    let lane = |lane: &Lane| {
        let (mut packed, mut last_ns) = (Vec::new(), origin_ns);
        for it in &lane.items {
            let (gap_ns, length_ns) = (it.start_ns - last_ns, it.end_ns - it.start_ns);
            packed.extend([gap_ns, length_ns, numbers[&it.subject], it.count]);
            packed.extend((it.count > 1).then_some(it.busy_ns));
            last_ns = it.end_ns;
        }
        let name = match lane.kind {
            LaneKind::Work { place, lane, depth: 0 } => labels::track(place, lane),
            LaneKind::Work { .. } => String::new(),
            LaneKind::Idle(_) => "idle".into(),
        };
        json!([name, packed])
    };
    let together =
        |a: &Lane, b: &Lane| std::ptr::eq(a.part, b.part) && a.kind.device() == b.kind.device();
    let groups = overview.lanes.chunk_by(together).map(|lanes| {
        let place = lanes[0].kind.device().map_or("host".into(), labels::device);
        let name = format!("{} · {place}", labels::process(lanes[0].part));
        json!({"name": shorten::cut(&name, 100), "lanes": Vec::from_iter(lanes.iter().map(lane))})
    });

    let kernels: HashMap<_, _> =
        summary.kernels.iter().zip(0..).map(|(it, at)| (&*it.name, at)).collect();
    let subjects = used.iter().map(|&(index, _)| {
        let subject = overview.subjects[index];
        let kernel: Option<&usize> =
            if let Subject::Kernel(name) = subject { kernels.get(name) } else { None };
        json!([
            labels::category(subject),
            shorten::name(&labels::subject(subject), SHORT_NAME),
            kernel
        ])
    });
    json!({
        "span_ns": overview.extent.end - origin_ns,
        "resolution_ns": overview.resolution_ns,
        "left_out": overview.left_out,
        "groups": room.list(0.8, Vec::from_iter(groups).into_iter()),
        "subjects": room.list(0.25, subjects),
    })
}
