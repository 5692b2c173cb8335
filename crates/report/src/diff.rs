//! Two runs side by side.

use std::io::{self, Write};

use analysis::diff::{Basis, Comparison, Diff, Unmatched, Verdict};
use serde_json::json;

use crate::csv::Sheet;
use crate::screen::{Ink, Screen};
use crate::shorten;
use crate::text::{duration, metric, paragraphs, printable, work_sizes};

pub fn table(diff: &Diff, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let ([before, after], change) = (diff.total_ns.map(duration), percent(diff.total_change()));
    let warning = |text: &String| screen.paint(&printable(text), Some(Ink::Yellow)) + "\n";
    let mut sections = vec![kernels(diff, screen)];
    sections.extend(diff.kernels.iter().map(|kernel| metrics(kernel, screen)));
    sections.extend([
        unmatched("appeared", &diff.appeared, screen),
        unmatched("vanished", &diff.vanished, screen),
        if diff.total_ns == [0; 2] {
            String::new()
        } else {
            format!("All kernels: {before} before, {after} after ({change}).\n")
        },
        diff.warnings.iter().map(warning).collect(),
    ]);
    out.write_all(paragraphs(sections).as_bytes())
}

/// A row for the time of each comparison, for each of its metrics, and for what has no match.
pub fn csv(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let header = "name,sizes,measure,before,after,change,verdict";
    let mut sheet = Sheet::new(header.split(','), diff.simulated, out)?;
    for it in &diff.kernels {
        let (before, after, sizes) = (it.before.median_ns, it.after.median_ns, sizes(it));
        sheet.row(&json!([it.name, sizes, "median_ns", before, after, it.change, it.verdict]))?;
        for of in &it.metrics {
            sheet.row(&json!([it.name, sizes, of.name, of.before, of.after, of.change, null]))?;
        }
    }
    let lists = [("vanished", &diff.vanished), ("appeared", &diff.appeared)];
    for (side, (verdict, list)) in lists.into_iter().enumerate() {
        for it in list {
            let [before, after] = [0, 1].map(|column| (column == side).then_some(it.total_ns));
            let sizes = it.variant.as_ref().map(work_sizes);
            sheet.row(&json!([it.name, sizes, "total_ns", before, after, null, verdict]))?;
        }
    }
    Ok(())
}

/// For a sentence about a comparison.
pub fn describe(it: &Comparison) -> String {
    format!("{} {}", titled(it, shorten::BRIEF), percent(it.change))
}

fn titled(it: &Comparison, width: usize) -> String {
    let (name, sizes) = (shorten::name(&it.demangled, width), sizes(it));
    if sizes.is_empty() { name } else { format!("{name} ({sizes})") }
}

fn kernels(diff: &Diff, screen: Screen) -> String {
    let row = |it: &Comparison| {
        let verdict = match it.verdict {
            Verdict::Slower => "slower",
            Verdict::Faster => "faster",
            Verdict::Noise => "noise",
            Verdict::Same => "same",
            Verdict::TooFew => "too few",
        };
        let basis = if it.basis == Basis::Replays { " replays" } else { "" };
        let samples = match (it.before.samples, it.after.samples) {
            (before, after) if before == after => format!("{after}{basis}"),
            (before, after) => format!("{before}, {after}{basis}"),
        };
        let [before, after] = [&it.before, &it.after].map(|side| duration(side.median_ns));
        let name = printable(&it.demangled);
        vec![name, sizes(it), before, after, percent(it.change), verdict.into(), samples]
    };
    let ink = |row: usize| match diff.kernels[row].verdict {
        Verdict::Slower => Some(Ink::Red),
        Verdict::Faster => Some(Ink::Green),
        _ => None,
    };
    let header = ["kernel", "global / local", "before", "after", "change", "verdict", "samples"];
    screen.inked_table(&header, diff.kernels.iter().map(row).collect(), ink)
}

fn metrics(kernel: &Comparison, screen: Screen) -> String {
    let rows = kernel.metrics.iter().map(|it| {
        let [before, after] = [it.before, it.after].map(|value| metric(&it.name, value));
        vec![printable(&it.name), before, after, percent(it.change)]
    });
    let title = printable(&titled(kernel, 40));
    screen.table(&[&title, "before", "after", "change"], rows.collect())
}

fn unmatched(title: &str, list: &[Unmatched], screen: Screen) -> String {
    let rows = list.chunk_by(|a, b| a.name == b.name).flat_map(|variants| {
        const LISTED: usize = 4;
        variants.chunks(if variants.len() > LISTED { usize::MAX } else { 1 }).map(|group| {
            let sizes = match group {
                [one] => one.variant.as_ref().map_or("all".into(), work_sizes),
                many => format!("{} variants", many.len()),
            };
            let launches: u64 = group.iter().map(|it| it.launches).sum();
            let total_ns = group.iter().map(|it| it.total_ns).fold(0, u64::saturating_add);
            vec![printable(&group[0].demangled), sizes, launches.to_string(), duration(total_ns)]
        })
    });
    screen.table(&[title, "global / local", "launches", "total"], rows.collect())
}

fn sizes(it: &Comparison) -> String {
    match [&it.before, &it.after].map(|side| side.variant.as_ref().map(work_sizes)) {
        [Some(before), Some(after)] if before != after => format!("{before} -> {after}"),
        [_, Some(after)] => after,
        _ => format!("{} variants", it.after.samples),
    }
}

fn percent(change: Option<f64>) -> String {
    change.map_or("-".into(), |change| format!("{:+.1}%", change * 100.0))
}
