//! msopprof's CSV files, in which every line ends with a comma.

use std::io::{self, Write};

use analysis::ascend::{Launch, Table};

use super::basic_info::Field;
use super::sub_block_name;
use crate::csv::Csv;
use crate::listing::Syntax;

pub fn basic_info(fields: &[Field], simulated: bool, out: &mut dyn Write) -> io::Result<()> {
    let [header_end, row_end] = line_ends(simulated);
    fields.iter().try_for_each(|(name, _)| write!(out, "{name},"))?;
    out.write_all(header_end)?;
    for (_, value) in fields {
        out.write_all(&Csv::value(&value.as_str().into()))?;
        out.write_all(b",")?;
    }
    out.write_all(row_end)
}

pub fn metrics(launch: &Launch, table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let [header_end, row_end] = line_ends(launch.simulated);
    if !launch.chip.is_unified() {
        out.write_all(b"block_id,sub_block_id,")?;
    }
    table.columns.iter().try_for_each(|name| write!(out, "{name},"))?;
    out.write_all(header_end)?;
    for (block, cells) in &table.rows {
        if let &Some(block) = block {
            write!(out, "{},{},", block.block, sub_block_name(block))?;
        }
        cells.iter().try_for_each(|cell| write!(out, "{cell},"))?;
        out.write_all(row_end)?;
    }
    Ok(())
}

/// The mark comes last, where it moves no other column.
fn line_ends(simulated: bool) -> [&'static [u8]; 2] {
    if simulated { [b"simulated,\n", b"1,\n"] } else { [b"\n"; 2] }
}
