//! `report`: print a stored run.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use analysis::Summary;
use anyhow::{Context, Result};
use report::table::Length;
use report::{csv, json, table};
use store::Run;

use crate::args::{Format, Report};
use crate::say;

pub fn run(request: &Report) -> Result<()> {
    let run = Run::open(&request.run)?;
    let summary = analysis::summarise(&run);
    if request.format == Format::Csv {
        // A CSV file has no place for them.
        summary.notes.iter().for_each(say);
    }
    match &request.output {
        Some(path) => File::create(path)
            .and_then(|file| write(request, &run, &summary, file))
            .with_context(|| format!("cannot write {}", path.display())),
        None => match write(request, &run, &summary, io::stdout().lock()) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write the report"),
        },
    }
}

fn write(request: &Report, run: &Run, summary: &Summary, out: impl Write) -> io::Result<()> {
    let out = &mut BufWriter::new(out);
    match (request.format, request.listing()) {
        (Format::Table, _) => table::summary(summary, Length::Full, out),
        (Format::Json, None) => json::summary(summary, out),
        (Format::Json, Some(listing)) => json::listing(summary, run, listing, out),
        (Format::Csv, Some(listing)) => csv::listing(run, listing, out),
        (Format::Csv, None) if request.profiles => csv::profiles(summary, out),
        (Format::Csv, None) if request.tables => report::plugin_tables::csv(summary, out),
        (Format::Csv, None) => csv::kernels(summary, out),
    }?;
    out.flush()
}
