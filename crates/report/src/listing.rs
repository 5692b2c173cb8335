//! A row for each launch, transfer or range, streamed. The cells that a site fixes are rendered once.

use std::io::{self, Write};

use analysis::names::{binary_id, dimensions};
use serde_json::{Value, json};
use store::{Part, Row, Run, Site, Work};

use crate::text::sizes;

#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    Launches,
    Transfers,
    /// And marks.
    Ranges,
}

/// How a format writes a listing's rows.
pub(crate) trait Syntax {
    /// What a cell with no value holds.
    const MISSING: &[u8];
    const ROW_END: &[u8];
    const BETWEEN_ROWS: &[u8];
    /// What goes before the value of the `index`th column.
    fn lead(index: usize, column: &str) -> String;
    fn value(value: &Value) -> Vec<u8>;
}

/// A row is: `before`, the three times, a transfer's bytes, and `after`.
struct SiteCells {
    before: Vec<u8>,
    after: Vec<u8>,
}

/// The first two kinds are fixed by a row's site.
#[derive(Clone, Copy)]
pub(crate) enum Column {
    Number,
    Text,
    OfRow(fn(&Row) -> Option<u64>),
}

impl Column {
    pub fn of_row(self) -> Option<fn(&Row) -> Option<u64>> {
        if let Self::OfRow(read) = self { Some(read) } else { None }
    }
}

/// The last column of a simulated run's tables, and only of those. It holds 1.
pub(crate) const SIMULATED: &str = "simulated";

const FIRST_TIME_COLUMN: usize = 6;

impl Listing {
    pub(crate) fn columns(self, simulated: bool) -> Vec<(&'static str, Column)> {
        use Column::*;
        let (subject, details): (_, &[_]) = match self {
            Self::Launches => {
                ("name", &[("global_size", Text), ("local_size", Text), ("binary", Text)])
            }
            Self::Transfers => ("kind", &[("bytes", OfRow(|row| Some(row.bytes)))]),
            Self::Ranges => ("name", &[("domain", Text), ("kind", Text)]),
        };
        let mark: &[_] = if simulated { &[(SIMULATED, Number)] } else { &[] };
        let place = ["rank", "pid", "tid", "device", "stream"].map(|name| (name, Number));
        let times = [
            ("launch_ns", OfRow(|row| Some(row.launch_ns))),
            ("start_ns", OfRow(|row| Some(row.time.ok()?.start_ns))),
            ("end_ns", OfRow(|row| Some(row.time.ok()?.end_ns()))),
        ];
        [&place, &[(subject, Text)][..], &times, details, mark].concat()
    }

    /// Skips blocks that cannot be read: the summary's notes name them.
    pub(crate) fn write_rows<S: Syntax>(
        self,
        run: &Run,
        simulated: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let columns = self.columns(simulated).into_iter().enumerate();
        let leads: Vec<_> = columns.map(|(index, (column, _))| S::lead(index, column)).collect();
        let cells = |part: &Part| -> Vec<_> {
            part.sites
                .iter()
                .map(|site| {
                    Some(SiteCells::new::<S>(&leads, &self.site_values(part, site, simulated)?))
                })
                .collect()
        };
        let cells: Vec<_> = run.parts.iter().map(cells).collect();
        let (mut text, mut number, mut separator) = (Vec::new(), itoa::Buffer::new(), &b""[..]);
        for block in run.blocks() {
            let _ = block.for_each_row(|row| {
                let Some(site) = &cells[block.part_index][row.site as usize] else { return };
                text.extend(std::mem::replace(&mut separator, S::BETWEEN_ROWS));
                text.extend(&site.before);
                let span = row.time.ok();
                let times =
                    [Some(row.launch_ns), span.map(|s| s.start_ns), span.map(|s| s.end_ns())];
                let bytes = (self == Self::Transfers).then_some(Some(row.bytes));
                for (lead, value) in
                    leads[FIRST_TIME_COLUMN..].iter().zip(times.into_iter().chain(bytes))
                {
                    text.extend(lead.as_bytes());
                    text.extend(value.map_or(S::MISSING, |value| number.format(value).as_bytes()));
                }
                text.extend(&site.after);
                text.extend(S::ROW_END);
            });
            out.write_all(&text)?;
            text.clear();
        }
        Ok(())
    }

    /// The cells that the site fixes, in the columns' order. `None` if its rows are not listed.
    pub(crate) fn site_values(
        self,
        part: &Part,
        site: &Site,
        simulated: bool,
    ) -> Option<Vec<Value>> {
        let (subject, details) = match (self, site.work) {
            (Self::Launches, Work::Kernel { kernel, global, local, .. }) => {
                let kernel = &part.kernels[&kernel];
                let [global, local] =
                    [dimensions(global), dimensions(local)].map(|it| json!(sizes(&it)));
                (kernel.name.as_str(), vec![global, local, json!(binary_id(kernel.binary))])
            }
            (Self::Transfers, Work::Transfer(kind)) => (kind.name(), vec![]),
            (Self::Ranges, Work::Range(label) | Work::Mark(label)) => {
                let kind = if let Work::Range(_) = site.work { "range" } else { "mark" };
                let label = &part.labels[&label];
                (label.name.as_str(), vec![json!(label.domain), json!(kind)])
            }
            _ => return None,
        };
        let (device, stream) =
            part.place_of(site).map(|(device, stream)| (device.index, stream)).unzip();
        let place =
            [Some(part.process.rank), Some(part.process.pid), Some(site.tid), device, stream];
        let named = place.map(Value::from).into_iter().chain([json!(subject)]);
        Some(named.chain(details).chain(simulated.then(|| json!(1))).collect())
    }
}

impl SiteCells {
    fn new<S: Syntax>(leads: &[String], values: &[Value]) -> Self {
        let (before, after) = values.split_at(FIRST_TIME_COLUMN);
        let render = |leads: &[String], values: &[Value]| {
            let cells = leads.iter().zip(values);
            cells.flat_map(|(lead, value)| [lead.as_bytes(), &S::value(value)].concat()).collect()
        };
        let after = render(&leads[leads.len() - after.len()..], after);
        Self { before: render(leads, before), after }
    }
}
