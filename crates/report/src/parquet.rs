//! A listing as Parquet, with the CSV's columns. It is written one row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use analysis::Summary;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use serde_json::Value;
use store::{Row, Run};

use crate::listing::{Column, Listing};

const GROUP_ROWS: usize = 128 << 10;
/// The writer is handed this many cells at once, which keeps them in the processor's cache.
const BATCH_ROWS: usize = 4 << 10;

/// Of one column that sites fix: the cell of each site of the run.
enum Cells {
    Numbers(Vec<Option<i64>>),
    Texts(Vec<Option<ByteArray>>),
}

/// `out` gets whole row groups, since the library wants a writer that it can send to a thread.
pub fn listing(summary: &Summary, run: &Run, of: Listing, out: &mut dyn Write) -> io::Result<()> {
    let columns = of.columns(summary.simulated);
    let sites = run.parts.iter().flat_map(|part| part.sites.iter().map(move |site| (part, site)));
    let sites: Vec<_> =
        sites.map(|(part, site)| of.site_values(part, site, summary.simulated)).collect();
    let fixed = columns.iter().filter(|(_, column)| column.of_row().is_none()).enumerate();
    let cells = fixed.map(|(index, &(_, column))| Cells::of(&sites, index, column));
    let cells: Vec<_> = cells.collect();
    let mut first_sites = vec![0];
    run.parts
        .iter()
        .for_each(|part| first_sites.push(first_sites[first_sites.len() - 1] + part.sites.len()));

    let mut file = open(summary, &columns)?;
    let (blocks, mut rows) = (run.blocks(), Vec::new());
    for (index, block) in blocks.iter().enumerate() {
        let _ = block.for_each_row(|row| {
            let site = first_sites[block.part_index] + row.site as usize;
            rows.extend(sites[site].is_some().then_some((site, row)));
        });
        if rows.len() >= GROUP_ROWS || (index + 1 == blocks.len() && !rows.is_empty()) {
            write_group(&mut file, &columns, &cells, &rows)?;
            rows.clear();
            out.write_all(file.inner())?;
            file.inner_mut().clear();
        }
    }
    out.write_all(&file.into_inner()?)
}

fn open(summary: &Summary, columns: &[(&str, Column)]) -> Result<SerializedFileWriter<Vec<u8>>> {
    let field = |&(name, column): &(&str, Column)| match column {
        Column::Text => format!("optional binary {name} (STRING);"),
        // Signed, since Spark has no unsigned types.
        _ => format!("optional int64 {name};"),
    };
    let fields: String = columns.iter().map(field).collect();
    let schema = parse_message_type(&format!("message kernscope {{ {fields} }}"))?;
    let notes = KeyValue::new("kernscope.notes".into(), summary.notes.join("\n"));
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_key_value_metadata(Some(vec![notes]));
    for &(name, _) in columns.iter().filter(|(_, column)| column.of_row().is_some()) {
        properties = properties
            .set_column_dictionary_enabled(name.into(), false)
            .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
    }
    SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))
}

fn write_group(
    file: &mut SerializedFileWriter<Vec<u8>>,
    columns: &[(&str, Column)],
    cells: &[Cells],
    rows: &[(usize, Row)],
) -> Result<()> {
    let (mut group, mut cells) = (file.next_row_group()?, cells.iter());
    for (name, column) in columns {
        let missing = || ParquetError::General(format!("no column {name}"));
        let writer = group.next_column()?.ok_or_else(missing)?;
        match column.of_row() {
            Some(read) => write::<Int64Type>(writer, rows, |_, row| Some(read(row)? as i64)),
            None => match cells.next().ok_or_else(missing)? {
                Cells::Numbers(of) => write::<Int64Type>(writer, rows, |site, _| of[site]),
                Cells::Texts(of) => {
                    write::<ByteArrayType>(writer, rows, |site, _| of[site].clone())
                }
            },
        }?;
    }
    group.close().map(drop)
}

fn write<T: DataType>(
    mut writer: SerializedColumnWriter,
    rows: &[(usize, Row)],
    cell: impl Fn(usize, &Row) -> Option<T::T>,
) -> Result<()> {
    let (mut values, mut present) = (Vec::new(), Vec::new());
    for batch in rows.chunks(BATCH_ROWS) {
        for value in batch.iter().map(|(site, row)| cell(*site, row)) {
            present.push(i16::from(value.is_some()));
            values.extend(value);
        }
        writer.typed::<T>().write_batch(&values, Some(&present), None)?;
        values.clear();
        present.clear();
    }
    writer.close()
}

impl Cells {
    fn of(sites: &[Option<Vec<Value>>], index: usize, column: Column) -> Self {
        let values = sites.iter().map(|site| Some(&site.as_ref()?[index]));
        match column {
            // As a reader of the CSV would, take an empty cell for none.
            Column::Text => Self::Texts(
                values.map(|it| Some(it?.as_str().filter(|it| !it.is_empty())?.into())).collect(),
            ),
            _ => Self::Numbers(values.map(|it| it?.as_i64()).collect()),
        }
    }
}
