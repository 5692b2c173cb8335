//! From the tables of the built-in plugins.

use store::{Cell, Table};

use super::{Cores, Line, Link, Picture, Unit};
use crate::ProfileResult;

/// Of one address space. The table has them all.
const MOST_ARGUMENTS: usize = 6;
/// The busiest work-group against the mean.
const UNEVEN: f64 = 1.25;
const HOT_PCT: f64 = 40.0;

/// A row, whose cells are asked for by their columns' names.
#[derive(Clone, Copy)]
struct Row<'a>(&'a Table, &'a [Cell]);

impl Picture {
    pub(super) fn add_probed(&mut self, profile: &ProfileResult) {
        let rows = |name: &'static str| {
            let table = profile.tables.iter().map(|it| &it.table).find(|it| it.name == name);
            table.into_iter().flat_map(|it| it.rows.iter().map(move |cells| Row(it, cells)))
        };
        let line = |row: Row| {
            Some(Line {
                file: row.text("file")?.into(),
                number: Some(row.number("line")? as u64),
                text: row.text("source")?.into(),
                share_pct: row.number("instructions_pct")?,
                executions: row.number("executions")? as u64,
            })
        };
        self.set_lines("instructions", rows("lines").filter_map(line).collect());
        let hottest = self.lines.iter().max_by(|a, b| a.share_pct.total_cmp(&b.share_pct));
        let hottest = hottest.filter(|line| self.lines.len() > 1 && line.share_pct >= HOT_PCT);
        let hottest = hottest.and_then(|Line { file, number, share_pct, .. }| {
            Some(format!(
                "Start at line {} of {file}: {share_pct:.0}% of the instructions.",
                (*number)?
            ))
        });
        if self.memory.is_empty() {
            self.add_spaces(rows("memory").filter_map(Row::traffic).collect());
        }

        let advise = |row: Row| {
            let pattern =
                row.text("pattern").filter(|it| matches!(*it, "strided" | "scattered"))?;
            Some(format!(
                "The {} of {} on line {} is {pattern}. Let neighbouring work-items use \
                 neighbouring addresses.",
                row.text("access")?,
                row.text("argument")?,
                row.number("line")?,
            ))
        };
        self.advice.extend(rows("strides").filter_map(advise).take(3).chain(hottest));

        let metric = |name: &str| profile.metrics.get(name).copied();
        let groups = [("lightest", "min"), ("mean", "mean"), ("busiest", "max")].into_iter().map(
            |(name, of)| {
                Some((format!("{name} work-group"), metric(&format!("group_instructions_{of}"))?))
            },
        );
        if let Some(groups) = groups.collect() {
            self.cores = Some(Cores { unit: "instructions", groups: vec![groups] });
        }
        self.advice.extend(metric("group_imbalance").filter(|&it| it >= UNEVEN).map(|times| {
            format!(
                "The busiest work-group does {times:.1} times the mean's work. Split it evenly."
            )
        }));
    }

    /// Arguments, their address spaces, and the kernel.
    fn add_spaces(&mut self, mut traffic: Vec<(&str, &str, [f64; 2])>) {
        traffic.sort_by(|a, b| a.0.cmp(b.0).then((b.2[0] + b.2[1]).total_cmp(&(a.2[0] + a.2[1]))));
        let (kernel, mut row) = (Unit::new("Kernel", 2), 0);
        for arguments in traffic.chunk_by(|a, b| a.0 == b.0) {
            let space = Unit::new(arguments[0].0, 1);
            let total = [0, 1].map(|way| Some(arguments.iter().map(|it| it.2[way]).sum()));
            self.memory.extend(Link::new(row, [&space, &kernel], total));
            for &(_, name, bytes) in arguments.iter().take(MOST_ARGUMENTS) {
                self.memory.extend(Link::new(row, [&Unit::new(name, 0), &space], bytes.map(Some)));
                row += 1;
            }
        }
    }
}

impl<'a> Row<'a> {
    fn cell(self, column: &str) -> Option<&'a Cell> {
        self.1.get(self.0.columns.iter().position(|it| it == column)?)
    }

    fn text(self, column: &str) -> Option<&'a str> {
        if let Cell::Text(text) = self.cell(column)? { Some(text) } else { None }
    }

    fn number(self, column: &str) -> Option<f64> {
        self.cell(column)?.number()
    }

    fn traffic(self) -> Option<(&'a str, &'a str, [f64; 2])> {
        let bytes = [self.number("load_bytes")?, self.number("store_bytes")?];
        Some((self.text("space").filter(|&it| it != "private")?, self.text("argument")?, bytes))
    }
}
