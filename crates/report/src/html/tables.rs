//! The page's tables from plugins.

use analysis::picture::Picture;
use analysis::{PluginTable, ProfileResult};
use serde_json::{Value, json};

use crate::plugin_tables::{cell, title};

const ROWS_SHOWN: usize = 200;

/// Without the hot lines, which have a view of their own.
pub fn data(profile: &ProfileResult, picture: &Picture) -> Vec<Value> {
    let is_drawn = |it: &PluginTable| it.table.name == "lines" && !picture.lines.is_empty();
    profile.tables.iter().filter(|it| !is_drawn(it)).map(table).collect()
}

fn table(table: &PluginTable) -> Value {
    let store::Table { columns, rows, .. } = &table.table;
    let cells = |row| Vec::from_iter(columns.iter().zip(row).map(|(name, it)| cell(name, it)));
    json!({
        "title": title(table),
        "columns": columns,
        "rows": Vec::from_iter(rows.iter().take(ROWS_SHOWN).map(cells)),
        "count": rows.len(),
    })
}
