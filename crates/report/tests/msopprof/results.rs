//! Runs the analysis and reads its files back, as a script would.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kernscope_report::msopprof::write_results;
use serde_json::Value;
use store::{Run, RunFolder, dump};
use tempfile::TempDir;

pub struct Exported {
    pub run: RunFolder,
    pub console: String,
    pub errors: Vec<String>,
    _parent: TempDir,
}

pub fn export(source: &Path) -> Exported {
    let (parent, mut console) = (TempDir::new().unwrap(), String::new());
    let folder = RunFolder::create(parent.path(), Vec::new(), None).unwrap();
    let mut errors = folder.import(&dump::find(source).unwrap());
    let mut run = Run::open(folder.path()).unwrap();
    let mut summary = analysis::summarise(&run);
    write_results(&mut run, &mut summary, &mut |outcome| match outcome {
        Ok(lines) => console += &lines,
        Err(error) => errors.push(error),
    });
    let errors = errors.iter().map(ToString::to_string).collect();
    Exported { run: folder, console, errors, _parent: parent }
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
