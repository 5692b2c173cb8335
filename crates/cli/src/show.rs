//! `report`: print a stored run.

use std::path::Path;

use analysis::Summary;
use anyhow::{Result, ensure};
use report::table::Length;
use report::{Listing, chrome, csv, html, json, parquet, perfetto, simulations, table};
use store::Run;

use crate::args::{Format, Report};
use crate::{say, terminal};

pub fn run(request: &Report) -> Result<()> {
    let (format, file) = (request.format(), request.output.as_deref());
    let is_binary = matches!(format, Format::Perfetto | Format::Parquet);
    ensure!(!(is_binary && terminal::is_on_screen(file)), "this format is not text: give -o FILE");
    let (run, summary) = &read(&request.run)?;
    if !matches!(format, Format::Table | Format::Json) {
        // In these formats they are out of sight, or have no place.
        let of_simulations = summary.simulations.iter().flat_map(|it| &it.notes);
        summary.notes.iter().chain(of_simulations).for_each(say);
    }
    let is_of_rows = matches!(format, Format::Perfetto | Format::Chrome | Format::Parquet);
    if is_of_rows && run.parts.is_empty() {
        say("this run holds no trace of a program, so the file has no rows");
    }
    terminal::deliver(file, |screen, out| match (format, request.listing()) {
        (Format::Table, _) => table::summary(summary, Length::Full, screen, out),
        (Format::Json, None) => json::object(summary, out),
        (Format::Json, Some(listing)) => json::listing(summary, run, listing, out),
        (Format::Csv, Some(listing)) => csv::listing(summary, run, listing, out),
        (Format::Csv, None) if request.profiles => csv::profiles(summary, out),
        (Format::Csv, None) if request.lines => simulations::lines_csv(summary, out),
        (Format::Csv, None) if request.pipes || run.is_of_simulator() => {
            simulations::pipes_csv(summary, out)
        }
        (Format::Csv, None) if request.tables => report::plugin_tables::csv(summary, out),
        (Format::Csv, None) => csv::kernels(summary, out),
        (Format::Parquet, of) => {
            parquet::listing(summary, run, of.unwrap_or(Listing::Launches), out)
        }
        (Format::Html, _) => html::page(summary, run, out),
        (Format::Perfetto, _) => perfetto::timeline(summary, run, out),
        (Format::Chrome, _) => chrome::timeline(summary, run, out),
    })
}

pub fn read(path: &Path) -> Result<(Run, Summary)> {
    let _progress = terminal::progress("reading the run");
    crate::on_demand::let_close(path);
    let run = Run::open(path)?;
    let summary = analysis::summarise(&run);
    Ok((run, summary))
}
