//! The summary for a terminal.

use std::collections::BTreeSet;
use std::io::{self, Write};

use analysis::{KernelResult, LaunchStats, ProfileResult, Summary};

use crate::screen::{Ink, Screen};
use crate::shorten;
use crate::text::{bytes, duration, metric, paragraphs, printable, verdict, work_sizes};
use crate::{labels, watch};

#[derive(Clone, Copy)]
pub enum Length {
    Full,
    /// The first rows of each table, for the end of a run.
    Brief,
}

impl Length {
    fn rows(self) -> usize {
        if let Self::Brief = self { 20 } else { usize::MAX }
    }

    fn variants(self) -> usize {
        if let Self::Brief = self { 4 } else { usize::MAX }
    }
}

pub fn summary(
    summary: &Summary,
    length: Length,
    screen: Screen,
    out: &mut dyn Write,
) -> io::Result<()> {
    let screen = match length {
        Length::Brief if screen.width.is_none() => {
            Screen { longest_name: Some(shorten::BRIEF), ..screen }
        }
        _ => screen,
    };
    let note = |note: &String| screen.paint(&printable(note), Some(Ink::Yellow)) + "\n";
    let sections = [
        kernels(summary, length, screen),
        transfers(summary, screen),
        ranges(summary, length, screen),
        devices(summary, length, screen),
        crate::ranks::tables(&summary.job, length.rows(), screen),
        profiles(summary, length, screen),
        metrics(summary, length, screen),
        crate::simulations::text(summary, length, screen),
        crate::plugin_tables::for_terminal(summary, length, screen),
        summary.watch.as_ref().map(|it| watched(it, length, screen)).unwrap_or_default(),
        summary.notes.iter().map(note).collect(),
    ];
    out.write_all(paragraphs(sections).as_bytes())
}

fn kernels(summary: &Summary, length: Length, screen: Screen) -> String {
    let mut rows = Vec::new();
    for kernel in summary.kernels.iter().take(length.rows()) {
        let name = printable(&kernel.demangled);
        match &kernel.variants[..] {
            [only] => rows.push(kernel_row(name, work_sizes(&only.variant), &kernel.stats)),
            many => {
                rows.push(kernel_row(name, format!("{} variants", many.len()), &kernel.stats));
                rows.extend(variant_rows(kernel, length));
            }
        }
    }
    rows.extend(more(summary.kernels.len(), length.rows(), ""));
    screen.table(&["kernel", "global / local", "launches", "total", "share", "median", "p95"], rows)
}

fn variant_rows(kernel: &KernelResult, length: Length) -> impl Iterator<Item = Vec<String>> {
    let binaries = kernel.variants.iter().map(|it| &it.variant.binary);
    let builds_differ = binaries.clone().min() != binaries.max();
    let rows = kernel.variants.iter().take(length.variants()).map(move |it| {
        let build = it.variant.binary.as_ref().filter(|_| builds_differ);
        let label = build.map_or("  variant".into(), |id| format!("  build {id:.8}"));
        kernel_row(label, work_sizes(&it.variant), &it.stats)
    });
    rows.chain(more(kernel.variants.len(), length.variants(), "  "))
}

fn kernel_row(label: String, sizes: String, stats: &LaunchStats) -> Vec<String> {
    let timing = &stats.timing;
    vec![
        label,
        sizes,
        stats.launches.to_string(),
        duration(timing.median_ns.map(|_| timing.total_ns)),
        format!("{:.1}%", stats.share * 100.0),
        duration(timing.median_ns),
        duration(timing.p95_ns),
    ]
}

fn transfers(summary: &Summary, screen: Screen) -> String {
    let rows = summary.transfers.iter().map(|transfer| {
        let total = duration(transfer.timing.median_ns.map(|_| transfer.timing.total_ns));
        let kind = labels::transfer(transfer.kind);
        vec![kind, transfer.count.to_string(), bytes(transfer.bytes), total]
    });
    screen.table(&["transfer", "count", "bytes", "total"], rows.collect())
}

fn ranges(summary: &Summary, length: Length, screen: Screen) -> String {
    let name = |label: &store::Label| printable(&labels::label(label));
    let ranges = summary.ranges.iter().map(|range| {
        let (launches, kernel_ns) = range.known_work().unzip();
        vec![
            name(&range.label),
            range.count.to_string(),
            duration(range.host_ns),
            launches.map_or("-".into(), |it| it.to_string()),
            duration(kernel_ns),
        ]
    });
    let marks =
        summary.marks.iter().map(|it| vec![name(&it.label) + " (mark)", it.count.to_string()]);
    let mut rows: Vec<_> = ranges.chain(marks).take(length.rows()).collect();
    rows.extend(more(summary.ranges.len() + summary.marks.len(), length.rows(), ""));
    screen.table(&["range", "count", "host time", "launches", "kernel time"], rows)
}

fn devices(summary: &Summary, length: Length, screen: Screen) -> String {
    let rows = summary.devices.iter().filter_map(|result| {
        let (device, idle_ns) = (&result.device, result.idle_ns?);
        let share = idle_ns as f64 / (idle_ns + result.busy_ns).max(1) as f64;
        Some(vec![
            printable(&labels::device(device)),
            duration(result.busy_ns),
            format!("{} ({:.1}%)", duration(idle_ns), share * 100.0),
        ])
    });
    let more = more(rows.clone().count(), length.rows(), "");
    screen.table(&["device", "busy", "idle"], rows.take(length.rows()).chain(more).collect())
}

fn profiles(summary: &Summary, length: Length, screen: Screen) -> String {
    let (mut rows, mut reasons) = (Vec::new(), String::new());
    for (index, profile) in summary.profiles.iter().take(length.rows()).enumerate() {
        let label = format!("{}. {}", index + 1, printable(&profile.demangled));
        let brief = shorten::name(&label, shorten::BRIEF);
        if let Some(reason) = &profile.reason {
            reasons += &format!("{brief} was not replayed: {}.\n", printable(reason));
        }
        for remark in profile
            .roofline
            .iter()
            .map(verdict)
            .chain(profile.advice.clone())
            .chain(profile.notes.clone())
        {
            reasons += &format!("{brief}: {}\n", printable(&remark));
        }
        if let Some(capture) = &profile.capture {
            let path = printable(&format!("{}/{capture}", summary.run));
            reasons += &format!("{brief} was captured: kernscope replay {path}\n");
        }
        rows.push(vec![
            label,
            profile.variant.as_ref().map(work_sizes).unwrap_or_default(),
            match summary
                .job
                .ranks
                .iter()
                .find(|it| (it.rank, it.pid) == (profile.rank, Some(profile.pid)))
            {
                Some(worker) => format!("{} ({})", profile.device, worker.label),
                None => profile.device.to_string(),
            },
            profile.samples_ns.len().to_string(),
            duration(profile.duration_ns),
            duration(profile.spread_ns),
            duration(profile.min_ns),
            duration(profile.max_ns),
        ]);
    }
    rows.extend(more(summary.profiles.len(), length.rows(), ""));
    let header = [
        "profiled launch",
        "global / local",
        "device",
        "replays",
        "median",
        "spread",
        "min",
        "max",
    ];
    screen.table(&header, rows) + &reasons
}

/// A column for each profiled launch, a few to a table.
fn metrics(summary: &Summary, length: Length, screen: Screen) -> String {
    const COLUMNS: usize = 6;
    const BRIEF_ROWS: usize = 30;
    let numbered = (1..).zip(&summary.profiles);
    let counted: Vec<_> = numbered.filter(|(_, profile)| !profile.metrics.is_empty()).collect();
    let table = |launches: &[(u32, &ProfileResult)]| {
        let mut names: BTreeSet<_> =
            launches.iter().flat_map(|(_, it)| it.metrics.keys()).collect();
        let all = names.len();
        if matches!(length, Length::Brief) && all > BRIEF_ROWS {
            let details = analysis::ascend::detail_names();
            names.retain(|&name| !details.contains(name));
        }
        let rest = match all - names.len() {
            0 => String::new(),
            count => format!("... and {count} more metrics, which `kernscope report` shows\n"),
        };
        let row = |name: &String| {
            let cell = |(_, it): &(_, &ProfileResult)| metric(name, it.metrics.get(name).copied());
            [printable(name)].into_iter().chain(launches.iter().map(cell)).collect()
        };
        let numbers: Vec<_> = launches.iter().map(|(number, _)| format!("{number}.")).collect();
        let header: Vec<_> = ["metric"].into_iter().chain(numbers.iter().map(|it| &**it)).collect();
        screen.table(&header, names.into_iter().map(row).collect()) + &rest
    };
    let tables = if let Length::Brief = length { 1 } else { usize::MAX };
    counted.chunks(COLUMNS).take(tables).map(table).collect::<Vec<_>>().join("\n")
}

fn watched(found: &analysis::watch::Watch, length: Length, screen: Screen) -> String {
    let row = |change| watch::row(found, change).iter().map(|it| printable(it)).collect();
    let mut rows: Vec<_> = found.by_suspicion().take(length.rows()).map(row).collect();
    rows.extend(more(found.changes.len(), length.rows(), ""));
    let ink = (found.strays() > 0).then_some(Ink::Red);
    screen.table(&watch::HEADER, rows) + &screen.paint(&watch::headline(found), ink) + "\n"
}

pub(crate) fn more_line(count: usize, shown: usize) -> String {
    more(count, shown, "").map_or(String::new(), |row| row.concat() + "\n")
}

pub(crate) fn more(count: usize, shown: usize, indent: &str) -> Option<Vec<String>> {
    (count > shown).then(|| vec![format!("{indent}... and {} more", count - shown)])
}
