//! Gives each site the text of its source line.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use protocol::probes::Unit;

use crate::plugins::Site;

const LARGEST_FILE: u64 = 16 << 20;
const LONGEST_LINE: usize = 200;

/// The name that a unit's source has in reports.
pub fn source_name(index: usize) -> String {
    if index == 0 { "program.cl".into() } else { format!("program{}.cl", index + 1) }
}

/// Files that are none of the `units` are read from the disk.
pub fn add_texts(sites: &mut [Site], units: &[Unit]) {
    let mut files = HashMap::<String, Vec<String>>::default();
    for site in sites.iter_mut().filter(|site| site.line > 0) {
        site.file = site.file.trim_start_matches("./").into();
        let lines = files.entry(site.file.clone()).or_insert_with(|| {
            let text = contents(&site.file, units).unwrap_or_default();
            let shown = |line: &str| {
                line.trim_start_matches('\u{feff}').trim().chars().take(LONGEST_LINE).collect()
            };
            String::from_utf8_lossy(&text).lines().map(shown).collect()
        });
        site.text = lines.get(site.line as usize - 1).cloned().unwrap_or_default();
    }
}

fn contents(file: &str, units: &[Unit]) -> Option<Vec<u8>> {
    let sources =
        units.iter().enumerate().filter(|it| source_name(it.0) == file).map(|it| &it.1.code);
    let headers = units.iter().flat_map(|unit| &unit.headers);
    let headers =
        headers.filter(|it| Path::new(file).is_relative() && Path::new(file).ends_with(&it.0));
    if let Some(given) =
        sources.chain(headers.map(|it| &it.1)).find(|it| !it.starts_with(b"\x03\x02\x23\x07"))
    {
        return Some(given.to_vec());
    }
    let path = PathBuf::from_iter(units.first().map(|it| &it.directory)).join(file);
    fs::metadata(&path).ok().filter(|it| it.is_file() && it.len() <= LARGEST_FILE)?;
    fs::read(path).ok()
}
