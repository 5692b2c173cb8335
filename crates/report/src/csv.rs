//! Tables for spreadsheets and data frames.

use std::collections::BTreeSet;
use std::io::{self, Write};

use analysis::Summary;
use serde_json::{Value, json};
use store::Run;

use crate::listing::{Listing, SIMULATED, Syntax};
use crate::text::sizes;

/// A row for each variant of each kernel.
pub fn kernels(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let header = "name,demangled,global_size,local_size,binary,launches,total_ns,share,median_ns,\
                  p95_ns,min_ns,max_ns";
    let mut sheet = Sheet::new(header.split(','), summary.simulated, out)?;
    for kernel in &summary.kernels {
        for analysis::VariantResult { variant, stats } in &kernel.variants {
            let timing = &stats.timing;
            let cells = json!([
                kernel.name,
                kernel.demangled,
                sizes(&variant.global_size),
                sizes(&variant.local_size),
                variant.binary,
                stats.launches,
                timing.total_ns,
                stats.share,
                timing.median_ns,
                timing.p95_ns,
                timing.min_ns,
                timing.max_ns,
            ]);
            sheet.row(&cells)?;
        }
    }
    Ok(())
}

pub fn profiles(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let header = "kernel,pid,device,global_size,local_size,replayed,duration_ns,spread_ns,min_ns,\
                  max_ns,samples,reason";
    let metrics: BTreeSet<_> = summary.profiles.iter().flat_map(|it| it.metrics.keys()).collect();
    let header = header.split(',').chain(metrics.iter().map(|name| name.as_str()));
    let mut sheet = Sheet::new(header, summary.simulated, out)?;
    for profile in &summary.profiles {
        let mut cells = json!([
            profile.kernel,
            profile.pid,
            profile.device,
            profile.variant.as_ref().map(|variant| sizes(&variant.global_size)),
            profile.variant.as_ref().map(|variant| sizes(&variant.local_size)),
            profile.replayed,
            profile.duration_ns,
            profile.spread_ns,
            profile.min_ns,
            profile.max_ns,
            profile.samples_ns.len(),
            profile.reason,
        ]);
        let values = metrics.iter().map(|&name| json!(profile.metrics.get(name)));
        cells.as_array_mut().expect("it is written as one").extend(values);
        sheet.row(&cells)?;
    }
    Ok(())
}

pub fn listing(summary: &Summary, run: &Run, of: Listing, out: &mut dyn Write) -> io::Result<()> {
    write_row(of.columns(summary.simulated).iter().map(|it| json!(it.0)), out)?;
    of.write_rows::<Csv>(run, summary.simulated, out)
}

pub(crate) struct Sheet<'a> {
    out: &'a mut dyn Write,
    simulated: bool,
}

impl<'a> Sheet<'a> {
    pub fn new<'h>(
        header: impl Iterator<Item = &'h str>,
        simulated: bool,
        out: &'a mut dyn Write,
    ) -> io::Result<Self> {
        write_row(header.chain(simulated.then_some(SIMULATED)).map(Value::from), out)?;
        Ok(Self { out, simulated })
    }

    /// `cells` is an array.
    pub fn row(&mut self, cells: &Value) -> io::Result<()> {
        let cells = cells.as_array().into_iter().flatten().cloned();
        write_row(cells.chain(self.simulated.then(|| json!(1))), self.out)
    }
}

fn write_row(cells: impl Iterator<Item = Value>, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&Vec::from_iter(cells.map(|cell| Csv::value(&cell))).join(&b','))?;
    out.write_all(Csv::ROW_END)
}

pub(crate) struct Csv;

impl Syntax for Csv {
    const MISSING: &[u8] = b"";
    const ROW_END: &[u8] = b"\n";
    const BETWEEN_ROWS: &[u8] = b"";

    fn lead(index: usize, _column: &str) -> String {
        if index == 0 { "" } else { "," }.into()
    }

    fn value(value: &Value) -> Vec<u8> {
        let text = match value {
            Value::Null => return Vec::new(),
            Value::String(text) => text,
            number => return number.to_string().into(),
        };
        // A spreadsheet would run such a cell as a formula.
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
        let hides_one = text.trim_start_matches(' ').starts_with(['\t', '\r']);
        let guard = if is_formula || hides_one { "'" } else { "" };
        // Some spreadsheets also split at a semicolon or a tab.
        if text.contains([',', ';', '\t', '"', '\n', '\r']) {
            format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
        } else {
            format!("{guard}{text}").into()
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_csv_reader_gets_the_text_back_and_never_a_formula(name in "[a=+@,\"\n\r\t é-]{0,8}") {
            let mut line = Vec::new();
            write_row([json!(name), json!(1), Value::Null].into_iter(), &mut line).unwrap();
            let mut reader = ::csv::ReaderBuilder::new().has_headers(false).from_reader(&line[..]);
            let record = reader.records().next().unwrap().unwrap();
            prop_assert_eq!((record[0].trim_start_matches('\''), &record[1], &record[2]), (&name[..], "1", ""));
            prop_assert!(!record[0].trim_start().starts_with(['=', '+', '-', '@']));
            prop_assert!(!record[0].starts_with(['\t', '\r']));
        }
    }
}
