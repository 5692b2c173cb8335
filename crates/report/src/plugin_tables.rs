//! The tables that plugins return.

use std::io::{self, Write};

use analysis::{PluginTable, Summary};
use serde_json::json;
use store::Cell;

use crate::csv::Sheet;
use crate::screen::Screen;
use crate::shorten;
use crate::table::{Length, more_line};
use crate::text::{metric, printable};

/// Its name, and whether it is sampled.
pub fn title(table: &PluginTable) -> String {
    let sampled =
        table.sampled.map(|it| format!(" (sampled: {} of {} accesses)", it.recorded, it.total));
    table.table.name.clone() + &sampled.unwrap_or_default()
}

/// Counts are shown in full. The end of a column's name gives any other unit.
pub fn cell(column: &str, cell: &Cell) -> String {
    match *cell {
        Cell::Text(ref text) => printable(text),
        Cell::Whole(count) if !["_bytes", "_ns", "_pct"].iter().any(|it| column.ends_with(it)) => {
            count.to_string()
        }
        Cell::Whole(count) => metric(column, Some(count as f64)),
        Cell::Number(number) => metric(column, Some(number)),
    }
}

pub(crate) fn for_terminal(summary: &Summary, length: Length, screen: Screen) -> String {
    let (launches, rows) =
        if let Length::Brief = length { (2, 20) } else { (usize::MAX, usize::MAX) };
    let with_tables = (1..).zip(&summary.profiles).filter(|it| !it.1.tables.is_empty());
    let texts = with_tables.take(launches).flat_map(|(number, profile)| {
        let launch =
            format!("{number}. {}", shorten::name(&printable(&profile.demangled), shorten::BRIEF));
        profile.tables.iter().map(move |it| {
            format!("{launch}: {}\n{}", printable(&title(it)), render(&it.table, rows, screen))
        })
    });
    Vec::from_iter(texts).join("\n")
}

/// Of too many rows, those with the largest shares stay, if the table has any.
fn render(table: &store::Table, most: usize, screen: Screen) -> String {
    let mut shown = Vec::from_iter(0..table.rows.len());
    if let Some(column) = table.columns.iter().position(|it| it.ends_with("_pct")) {
        let share =
            |&row: &usize| table.rows[row].get(column).and_then(Cell::number).unwrap_or(0.0);
        shown.sort_by(|a, b| share(b).total_cmp(&share(a)));
    }
    shown.truncate(most);
    shown.sort();

    let cells = |&row: &usize| {
        table.columns.iter().zip(&table.rows[row]).map(|(name, it)| cell(name, it)).collect()
    };
    let header = table.columns.iter().map(|it| printable(it)).collect();
    let text = screen.sheet(header, shown.iter().map(cells).collect(), &text_columns(table));
    text + &more_line(table.rows.len(), most)
}

pub(crate) fn text_columns(table: &store::Table) -> Vec<bool> {
    let is_text =
        |index| table.rows.iter().all(|row| matches!(row.get(index), Some(Cell::Text(_))));
    (0..table.columns.len()).map(is_text).collect()
}

/// A row for each cell, since the tables have different columns.
pub fn csv(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let header = "profile,kernel,plugin,table,sampled,row,column,value";
    let mut sheet = Sheet::new(header.split(','), summary.simulated, out)?;
    for (number, profile) in (1..).zip(&summary.profiles) {
        for PluginTable { plugin, table, sampled } in &profile.tables {
            for (row, cells) in (1..).zip(&table.rows) {
                for (column, value) in table.columns.iter().zip(cells) {
                    let is_sampled = sampled.is_some();
                    sheet.row(&json!([
                        number,
                        profile.kernel,
                        plugin,
                        table.name,
                        is_sampled,
                        row,
                        column,
                        value
                    ]))?;
                }
            }
        }
    }
    Ok(())
}
