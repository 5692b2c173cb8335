//! Runs the analysis and reads its files back, as a script would.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kernscope_report::msopprof::{console, write_tree};
use serde_json::Value;
use tempfile::TempDir;

pub struct Exported {
    pub run: TempDir,
    pub console: String,
    pub errors: Vec<String>,
}

pub fn export(source: &Path) -> Exported {
    let (run, mut console, mut errors) = (TempDir::new().unwrap(), String::new(), Vec::new());
    let failed = write_tree(source, run.path(), None, &mut |progress| match progress.outcome {
        Ok((launch, _)) => console += &console::launch(launch),
        Err(error) => errors.push(error.to_string()),
    });
    assert_eq!(failed.unwrap(), errors.len());
    Exported { run, console, errors }
}

impl Exported {
    pub fn table(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        table(&self.run.path().join(name).with_extension("csv"))
    }
}

/// Without the empty column that the last comma makes.
pub fn table(file: &Path) -> Vec<BTreeMap<String, String>> {
    let mut reader = csv::Reader::from_path(file).unwrap();
    let rows = reader.deserialize::<BTreeMap<String, String>>().map(Result::unwrap);
    rows.map(|row| row.into_iter().filter(|(column, _)| !column.is_empty()).collect()).collect()
}

/// The documents of `visualize_data.bin` by their type, under the rules of the viewer's reader.
pub fn viewer_blocks(folder: &Path) -> BTreeMap<u8, Value> {
    let bytes = fs::read(folder.join("visualize_data.bin")).unwrap();
    let (mut rest, mut blocks) = (&bytes[..], BTreeMap::new());
    while let Some((header, after)) = rest.split_first_chunk::<12>() {
        let length = u64::from_le_bytes(*header.first_chunk().unwrap()) as usize;
        assert!(length.is_multiple_of(4) && header[9] < 4 && header[10..] == [0x5a, 0x5a]);
        let document = serde_json::from_slice(&after[..length - usize::from(header[9])]).unwrap();
        assert!(blocks.insert(header[8], document).is_none());
        rest = &after[length..];
    }
    assert!(rest.is_empty());
    blocks
}
