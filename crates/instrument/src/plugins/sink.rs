//! Takes what a plugin reports.

use std::ffi::c_void;

use parking_lot::Mutex;
use plugin::Report;
use plugin::abi::Text;
use store::{Cell, Findings, Table};

/// Of one plugin, for one launch.
const MOST_ENTRIES: usize = 5_000_000;

/// A process hosts one plugin, so `Report::host` is not needed.
static SINK: Mutex<Option<Sink>> = Mutex::new(None);

#[derive(Default)]
struct Sink {
    findings: Findings,
    entries: usize,
    failure: Option<String>,
}

pub fn report() -> Report {
    Report { host: std::ptr::null_mut(), metric, table, text, number, note, fail }
}

/// What has been reported so far, or why the plugin has given up.
pub fn findings() -> Result<Findings, String> {
    let mut sink = SINK.lock();
    let sink = sink.get_or_insert_default();
    let is_cut = |it: &&Table| it.rows.last().is_some_and(|row| row.len() < it.columns.len());
    match (&sink.failure, sink.findings.tables.iter().find(is_cut)) {
        (Some(why), _) => Err(why.clone()),
        (None, Some(table)) => Err(format!("the last row of its table '{}' is short", table.name)),
        (None, None) => Ok(sink.findings.clone()),
    }
}

fn add(change: impl FnOnce(&mut Findings) -> Result<(), String>) {
    let mut sink = SINK.lock();
    let sink = sink.get_or_insert_default();
    sink.entries += 1;
    if sink.entries > MOST_ENTRIES {
        sink.failure.get_or_insert_with(|| format!("it reports more than {MOST_ENTRIES} values"));
    } else if sink.failure.is_none() {
        sink.failure = change(&mut sink.findings).err();
    }
}

fn owned(text: Text) -> String {
    text.as_c_str().to_string_lossy().into()
}

fn cell(cell: Cell) {
    add(|findings| {
        let table = findings.tables.last_mut().ok_or("it gave a cell before a table")?;
        match table.rows.last_mut().filter(|row| row.len() < table.columns.len()) {
            Some(row) => row.push(cell),
            None => table.rows.push(vec![cell]),
        }
        Ok(())
    });
}

extern "C" fn metric(_: *mut c_void, name: Text, value: f64) {
    add(|findings| {
        findings.metrics.extend(value.is_finite().then(|| (owned(name), value)));
        Ok(())
    });
}

extern "C" fn table(_: *mut c_void, name: Text, columns: Text) {
    add(|findings| {
        let columns = owned(columns).split(',').map(|it| it.trim().into()).collect();
        findings.tables.push(Table { name: owned(name), columns, rows: Vec::new() });
        Ok(())
    });
}

extern "C" fn text(_: *mut c_void, text: Text) {
    cell(Cell::Text(owned(text)));
}

extern "C" fn number(_: *mut c_void, number: f64) {
    cell(match number {
        _ if !number.is_finite() => Cell::Text(String::new()),
        _ if number as i64 as f64 == number => Cell::Whole(number as i64),
        _ => Cell::Number(number),
    });
}

extern "C" fn note(_: *mut c_void, sentence: Text) {
    add(|findings| {
        findings.notes.push(owned(sentence));
        Ok(())
    });
}

extern "C" fn fail(_: *mut c_void, why: Text) {
    add(|_| Err(owned(why)));
}
