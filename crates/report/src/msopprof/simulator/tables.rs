//! A core's two CSV files.

use std::cmp::Reverse;
use std::io::{self, Write};

use analysis::simulator::{Figures, Tallies};

use crate::csv::Csv;
use crate::listing::Syntax;
use crate::msopprof::console::hundredths_of_us;

pub fn instructions(tallies: &Tallies, mhz: u32, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(out, "instr,addr,pipe,call_count,cycles,running_time(us),detail")?;
    let mut sites = Vec::from_iter(&tallies.sites);
    sites.sort_by_key(|site| Reverse(site.figures.cycles));
    for site in sites {
        out.extend(Csv::value(&site.name.as_str().into()));
        write!(out, ",{},{},{},", site.address, site.pipe.name(), figures(&site.figures, mhz))?;
        // The detail is always in quotes.
        let detail = Csv::value(&site.detail.as_str().into());
        let quote = if detail.starts_with(b"\"") { "" } else { "\"" };
        writeln!(out, "{quote}{}{quote}", String::from_utf8_lossy(&detail))?;
    }
    Ok(())
}

pub fn lines(tallies: &Tallies, mhz: u32, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(out, "code,call_count,cycles,running_time(us)")?;
    let mut lines = Vec::from_iter(&tallies.lines);
    lines.sort_by_key(|(_, tally)| Reverse(tally.figures.cycles));
    lines.into_iter().try_for_each(|(line, tally)| {
        out.extend(Csv::value(&line.to_string().into()));
        writeln!(out, ",{}", figures(&tally.figures, mhz))
    })
}

fn figures(figures: &Figures, mhz: u32) -> String {
    format!(
        "{},{},{:.6}",
        figures.calls,
        figures.cycles,
        hundredths_of_us(figures.running_cycles, mhz) as f32
    )
}
