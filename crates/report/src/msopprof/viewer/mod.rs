//! `visualize_data.bin`, which MindStudio Insight opens: JSON documents, each behind a header.

mod cache;
mod load;
mod memory_map;
mod memory_tables;
mod overview;

use std::io;

use analysis::ascend::{Launch, Row, Value};
use serde::{Serialize, Serializer};

const BASIC_INFO: u8 = 5;
const LOAD_CHART: u8 = 6;
const LOAD_TABLE: u8 = 7;
const MEMORY_MAP: u8 = 8;
const MEMORY_TABLES: u8 = 9;
const OCCUPANCY: u8 = 12;
const ROOFLINE: u8 = 13;

pub(super) const HEADER_BYTES: usize = 12;
const VERSION: u8 = 0x5a;

pub fn write(launch: &Launch, out: &mut Vec<u8>) -> io::Result<()> {
    append(out, BASIC_INFO, &overview::basic_info(launch))?;
    if !launch.tables.is_empty() {
        append(out, LOAD_CHART, &load::chart(launch))?;
        append(out, LOAD_TABLE, &load::table(launch))?;
        append(out, MEMORY_MAP, &memory_map::document(launch))?;
        append(out, MEMORY_TABLES, &memory_tables::document(launch))?;
    }
    if let Some(occupancy) = &launch.occupancy {
        append(out, OCCUPANCY, &overview::occupancy(launch, occupancy))?;
    }
    if let Some(rooflines) = &launch.rooflines {
        append(out, ROOFLINE, &overview::rooflines(rooflines))?;
    }
    Ok(())
}

pub(super) fn append(out: &mut Vec<u8>, kind: u8, document: &impl Serialize) -> io::Result<()> {
    let start = out.len() + HEADER_BYTES;
    out.resize(start, 0);
    serde_json::to_writer(&mut *out, document)?;
    let (header, length) = header(kind, (out.len() - start) as u64);
    out.resize(start + length as usize, 0);
    out[start - HEADER_BYTES..start].copy_from_slice(&header);
    Ok(())
}

/// A block's header, and the length to which zeros pad its payload.
pub(super) fn header(kind: u8, payload_bytes: u64) -> (Vec<u8>, u64) {
    let length = payload_bytes.next_multiple_of(4);
    let padding = (length - payload_bytes) as u8;
    ([&length.to_le_bytes()[..], &[kind, padding, VERSION, VERSION]].concat(), length)
}

/// A number as the viewer wants most of them: as text, or `NA`.
#[derive(Clone, Copy)]
struct Text(Value);

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

fn text(value: impl Into<Value>) -> Text {
    Text(value.into())
}

fn block_id(row: &Row) -> Text {
    text(row.block.map(|block| u64::from(block.block)))
}

/// Which of its block's two vector cores a row is.
fn half(row: &Row) -> usize {
    row.block.map_or(0, |block| usize::from(block.sub_block > 0))
}
