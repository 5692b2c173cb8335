//! One page that works offline. The run is JSON inside it, which `page/` shows as text and charts.

mod kernels;
mod launches;
mod ranks;
mod room;
mod tables;
mod timeline;

use std::io::{self, Write};

use analysis::Summary;
use analysis::timeline::Overview;
use serde_json::{Value, json};
use store::Run;

use self::room::{Room, embedded};
use crate::{labels, watch};

/// For the data. With the page's own text, that is under 5 MB.
const DATA_BYTES: usize = 4_700_000;
const TIMELINE_ITEMS: usize = 64_000;

const MARKUP: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPTS: [&str; 11] = [
    include_str!("page/common.js"),
    include_str!("page/overview.js"),
    include_str!("page/kernels.js"),
    include_str!("page/timeline_drawing.js"),
    include_str!("page/timeline.js"),
    include_str!("page/roofline.js"),
    include_str!("page/memory.js"),
    include_str!("page/launches.js"),
    include_str!("page/watch.js"),
    include_str!("page/ranks.js"),
    include_str!("page/main.js"),
];

pub fn page(summary: &Summary, run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let data = embedded(&data(summary, run));
    writeln!(out, "{MARKUP}<style>\n{STYLE}</style>")?;
    writeln!(out, r#"<script type="application/json" id="data">{data}</script>"#)?;
    writeln!(out, "<script type=\"module\">\n{}</script>", SCRIPTS.join("\n"))
}

fn data(summary: &Summary, run: &Run) -> Value {
    let (overview, room) = (Overview::of(run, TIMELINE_ITEMS), &mut Room::new(DATA_BYTES));
    let stats = summary.kernels.iter().map(|kernel| &kernel.stats);
    let devices = summary
        .devices
        .iter()
        .map(|it| json!([labels::device(&it.device), it.busy_ns, it.idle_ns]));
    let transfers = summary
        .transfers
        .iter()
        .map(|it| json!([labels::transfer(it.kind), it.count, it.bytes, it.timing.total_ns]));
    let ranges = summary.ranges.iter().map(|it| {
        let (launches, kernel_ns) = it.known_work().unzip();
        json!([labels::label(&it.label), it.count, it.host_ns, launches, kernel_ns])
    });
    // What `--top` chose is shown with each launch.
    let chosen = || run.manifest.profile.iter().flat_map(|options| &options.chosen);
    let warnings =
        summary.notes.iter().filter(|&note| chosen().all(|it| it.why != *note)).map(|it| json!(it));
    // Each list takes a share of the room that those above it left.
    json!({
        "about": room.take(json!({
            "command": summary.command.join(" "),
            "quoted": shlex::try_join(summary.command.iter().map(|word| &**word)).ok(),
            "started": run.manifest.started,
            "mode": summary.mode,
            "warning": labels::warning(summary).trim(),
            "processes": run.parts.len(),
            "launches": stats.clone().map(|it| it.launches).sum::<u64>(),
            "kernel_ns": stats.map(|it| it.timing.total_ns as f64).sum::<f64>(),
            "findings": analysis::findings::findings(run, summary, &overview.idle),
            "transfers": Vec::from_iter(transfers),
        })),
        "timeline": timeline::data(&overview, summary, room),
        "notes": room.list(0.05, Vec::from_iter(warnings).into_iter()),
        "watch": summary.watch.as_ref().map(|found| json!({
            "headline": watch::headline(found),
            "header": watch::HEADER,
            "strays": found.strays(),
            "changes": room.list(0.05, Vec::from_iter(found.by_suspicion()).into_iter().map(|it| json!(watch::row(found, it)))),
        })),
        "devices": room.list(0.05, devices),
        "ranks": ranks::data(&summary.job, room),
        "ranges": room.list(0.1, ranges),
        "kernels": room.list(if summary.profiles.is_empty() { 1.0 } else { 0.4 }, kernels::data(summary)),
        "launches": room.list(1.0, launches::data(run, summary)),
    })
}
