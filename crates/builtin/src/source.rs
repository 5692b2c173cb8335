//! Block counts: executions of each source line, and the imbalance between work-groups.

use std::collections::BTreeMap;

use plugin::{Kind, Plugin, Probes, Record, Report, Site};

#[derive(Default)]
pub struct Source {
    lines: BTreeMap<(&'static str, u32), Line>,
    instructions: u64,
    /// The instructions that each work-group executed.
    groups: Vec<u64>,
}

#[derive(Default)]
struct Line {
    text: &'static str,
    executions: u64,
    instructions: u64,
    flops: u64,
    bytes: u64,
}

impl Plugin for Source {
    fn choose(&mut self, site: &'static Site) -> Probes {
        Probes::TOTAL | Probes::BY_GROUP.when(site.kind == Kind::BLOCK)
    }

    fn record(&mut self, site: &'static Site, record: &Record) {
        let instructions = record.count * u64::from(site.instructions);
        if record.answers(Probes::BY_GROUP) {
            let group = record.who as usize;
            self.groups.resize(self.groups.len().max(group + 1), 0);
            self.groups[group] += instructions;
        } else if site.kind == Kind::BLOCK {
            self.instructions += instructions;
        } else if site.line > 0 {
            let line = self.lines.entry((site.file.as_str(), site.line)).or_default();
            line.text = site.text.as_str();
            line.instructions += instructions;
            line.flops += record.count * u64::from(site.flops);
            line.bytes += if &*site.space == "private" { 0 } else { record.bytes };
            // As in gcov, a line of several blocks ran as often as the busiest of them.
            if site.kind == Kind::LINE {
                line.executions = line.executions.max(record.count);
            }
        }
    }

    fn finish(mut self, report: &Report) {
        report.metric("instructions", self.instructions as f64);
        self.report_groups(report);
        // The jump at the end of a body belongs to its brace, and is of no interest.
        self.lines.retain(|_, line| line.instructions > 0 || !matches!(line.text, "{" | "}"));
        if self.lines.is_empty() {
            report.note("The kernel has no line information: compile it with -g.");
        }
        let rows = self.lines.iter().map(|(&(file, number), line)| {
            let share = 100.0 * line.instructions as f64 / self.instructions.max(1) as f64;
            let [executions, flops, bytes] =
                [line.executions, line.flops, line.bytes].map(Into::into);
            [file.into(), number.into(), executions, share.into(), flops, bytes, line.text.into()]
        });
        let columns =
            ["file", "line", "executions", "instructions_pct", "flops", "moved_bytes", "source"];
        report.table("lines", columns, rows);
    }
}

impl Source {
    fn report_groups(&self, report: &Report) {
        let (Some(&least), Some(&most)) = (self.groups.iter().min(), self.groups.iter().max())
        else {
            return;
        };
        let mean = self.groups.iter().sum::<u64>() as f64 / self.groups.len() as f64;
        report.metric("group_instructions_min", least as f64);
        report.metric("group_instructions_mean", mean);
        report.metric("group_instructions_max", most as f64);
        report.metric("group_imbalance", if most == 0 { 1.0 } else { most as f64 / mean });
    }
}
