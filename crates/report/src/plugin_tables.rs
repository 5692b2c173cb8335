//! The tables that plugins return.

use std::io::{self, Write};

use analysis::{PluginTable, Summary};
use comfy_table::{CellAlignment, Table, presets};
use serde_json::json;
use store::Cell;

use crate::csv::write_row;
use crate::table::Length;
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

pub(crate) fn for_terminal(summary: &Summary, length: Length) -> String {
    let (launches, rows) =
        if let Length::Brief = length { (2, 20) } else { (usize::MAX, usize::MAX) };
    let with_tables = (1..).zip(&summary.profiles).filter(|it| !it.1.tables.is_empty());
    let texts = with_tables.take(launches).flat_map(|(number, profile)| {
        let launch = format!("{number}. {}", length.name(&profile.demangled));
        profile.tables.iter().map(move |it| {
            format!("{launch}: {}\n{}", printable(&title(it)), render(&it.table, rows))
        })
    });
    Vec::from_iter(texts).join("\n")
}

/// Of too many rows, those with the largest shares stay, if the table has any.
fn render(table: &store::Table, most: usize) -> String {
    let mut shown = Vec::from_iter(0..table.rows.len());
    if let Some(column) = table.columns.iter().position(|it| it.ends_with("_pct")) {
        let share = |&row: &usize| match table.rows[row].get(column) {
            Some(&Cell::Whole(share)) => share as f64,
            Some(&Cell::Number(share)) => share,
            _ => 0.0,
        };
        shown.sort_by(|a, b| share(b).total_cmp(&share(a)));
    }
    shown.truncate(most);
    shown.sort();

    let mut out = Table::new();
    out.load_style(presets::NOTHING).set_header(table.columns.iter().map(|it| printable(it)));
    for &row in &shown {
        out.add_row(table.columns.iter().zip(&table.rows[row]).map(|(name, it)| cell(name, it)));
    }
    for (index, column) in out.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if table.rows.iter().any(|row| !matches!(row.get(index), Some(Cell::Text(_)))) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let hidden = table.rows.len() - shown.len();
    out.trim_fmt() + &if hidden > 0 { format!("\n... and {hidden} more\n") } else { "\n".into() }
}

/// A row for each cell, since the tables have different columns.
pub fn csv(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "profile,kernel,plugin,table,sampled,row,column,value")?;
    for (number, profile) in (1..).zip(&summary.profiles) {
        for PluginTable { plugin, table, sampled } in &profile.tables {
            for (row, cells) in (1..).zip(&table.rows) {
                for (column, value) in table.columns.iter().zip(cells) {
                    let is_sampled = sampled.is_some();
                    write_row(
                        &json!([
                            number,
                            profile.kernel,
                            plugin,
                            table.name,
                            is_sampled,
                            row,
                            column,
                            value
                        ]),
                        out,
                    )?;
                }
            }
        }
    }
    Ok(())
}
