//! The summary as one object. A listing is one more member, with a row on each line.

use std::io::{self, Write};

use analysis::Summary;
use serde::Serialize;
use serde_json::Value;
use store::Run;

use crate::listing::{Listing, Syntax};

/// A run's summary, a diff or a replay.
pub fn object(results: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, results)?;
    writeln!(out)
}

pub fn listing(summary: &Summary, run: &Run, of: Listing, out: &mut dyn Write) -> io::Result<()> {
    let object = serde_json::to_string_pretty(summary)?;
    let members = object.strip_suffix("\n}").expect("a summary is an object");
    write!(out, "{members},\n  \"rows\": [")?;
    of.write_rows::<Json>(run, summary.simulated, out)?;
    writeln!(out, "\n  ]\n}}")
}

struct Json;

impl Syntax for Json {
    const MISSING: &[u8] = b"null";
    const ROW_END: &[u8] = b"}";
    const BETWEEN_ROWS: &[u8] = b",";

    fn lead(index: usize, column: &str) -> String {
        format!("{}\"{column}\": ", if index == 0 { "\n    {" } else { ", " })
    }

    fn value(value: &Value) -> Vec<u8> {
        value.to_string().into()
    }
}
