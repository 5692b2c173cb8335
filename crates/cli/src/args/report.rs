//! The options of `report`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use report::Listing;

#[derive(Args)]
pub struct Report {
    /// A run folder, or a parent of some, meaning its newest
    #[arg(default_value = ".")]
    pub run: PathBuf,

    /// [default: what the name after -o implies, or else table]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// A row for each launch (csv, json, parquet)
    #[arg(long, group = "rows")]
    pub launches: bool,

    /// A row for each copy, fill and map (csv, json, parquet)
    #[arg(long, group = "rows")]
    pub transfers: bool,

    /// A row for each range and mark (csv, json, parquet)
    #[arg(long, group = "rows")]
    pub ranges: bool,

    /// A row for each profiled launch (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub profiles: bool,

    /// A row for each pipe of a simulated core (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub pipes: bool,

    /// A row for each source line of a simulated launch (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub lines: bool,

    /// A row for each cell of the plugins' tables (csv; the other formats always have them)
    #[arg(long, group = "rows")]
    pub tables: bool,

    /// Write to FILE instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Report {
    pub fn format(&self) -> Format {
        let extension = self.output.as_ref().and_then(|file| file.extension()?.to_str());
        let name = extension.map(|it| if it == "pftrace" { "perfetto" } else { it });
        let implied = name.and_then(|name| Format::from_str(name, true).ok());
        self.format.or(implied).unwrap_or(Format::Table)
    }

    pub(super) fn conflict(&self) -> Option<&'static str> {
        match self.format() {
            Format::Csv | Format::Json => None,
            Format::Parquet => (self.profiles || self.pipes || self.lines)
                .then_some("--profiles, --pipes and --lines need --format csv"),
            _ => self.listing().and(Some("a listing of rows needs --format csv, json or parquet")),
        }
    }

    pub fn listing(&self) -> Option<Listing> {
        let flags = [self.launches, self.transfers, self.ranges];
        let listings = [Listing::Launches, Listing::Transfers, Listing::Ranges];
        flags.into_iter().zip(listings).find_map(|(given, listing)| given.then_some(listing))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    Html,
    Perfetto,
    Chrome,
    Parquet,
}
