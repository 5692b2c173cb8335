//! Stored runs with one file replaced. An input is that file's name, a NUL and its content.
//!
//! A part is given as its catalogue, a NUL and its rows, and gets its frames and checksums here.

use std::io::sink;
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use report::table::Length;
use report::{Listing, Screen, chrome, csv, html, json, parquet, perfetto, simulations, table};
use store::Run;

use crate::{halves, sample_path};

const RUNS: [&str; 4] = ["ascend", "job", "opencl", "simulator"];
const FRAME_HEADER_BYTES: usize = 20;

/// Each with its path below the samples.
static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let walk = |run| walkdir::WalkDir::new(sample_path(run)).sort_by_file_name();
    let files = RUNS.into_iter().flat_map(walk).map(|it| it.unwrap().into_path());
    let named = files.filter(|it| it.is_file()).map(|file| {
        let name = file.strip_prefix(sample_path("")).unwrap().to_string_lossy().into();
        (name, fs::read(file).unwrap())
    });
    named.collect()
});

fn seeds(of_dump: bool) -> Vec<Vec<u8>> {
    let files = FILES.iter().filter(|it| it.0.starts_with("ascend/dump") == of_dump);
    let seed = |(name, bytes): &(String, Vec<u8>)| {
        let content = if name.ends_with(".part") { unframed(bytes) } else { bytes.clone() };
        [name.as_bytes(), &content].join(&0)
    };
    files.map(seed).collect()
}

pub fn run_seeds() -> Vec<Vec<u8>> {
    seeds(false)
}

pub fn dump_seeds() -> Vec<Vec<u8>> {
    seeds(true)
}

pub fn check_run(input: &[u8]) {
    let Some(folder) = laid_out(input) else { return };
    let Ok(run) = Run::open(folder.path()) else { return };
    report_all(&run).unwrap();
}

pub fn check_dump(input: &[u8]) {
    let Some(folder) = laid_out(input) else { return };
    // Without that file, it has to be recognised as msopprof's are.
    for is_ours in [true, false] {
        let Ok(mut run) = Run::open(folder.path()) else { return };
        let mut summary = analysis::summarise(&run);
        html::page(&summary, &run, &mut sink()).unwrap();
        report::msopprof::write_results(&mut run, &mut summary, &mut drop);
        _ = is_ours.then(|| fs::remove_file(folder.path().join("dump/collection.json")));
    }
}

/// A format may refuse a run, and must not panic.
pub fn report_all(run: &Run) -> io::Result<()> {
    let (summary, out) = (&analysis::summarise(run), &mut sink());
    assert!(summary.partial || run.problems.is_empty());
    table::summary(summary, Length::Full, Screen { width: Some(80), ..Screen::default() }, out)?;
    json::object(summary, out)?;
    csv::kernels(summary, out)?;
    csv::profiles(summary, out)?;
    simulations::pipes_csv(summary, out)?;
    report::plugin_tables::csv(summary, out)?;
    report::diff::table(&analysis::diff::compare([(run, summary); 2]), Screen::default(), out)?;
    for listing in [Listing::Launches, Listing::Transfers, Listing::Ranges] {
        _ = csv::listing(summary, run, listing, out);
    }
    _ = parquet::listing(summary, run, Listing::Launches, out);
    _ = perfetto::timeline(summary, run, out);
    _ = chrome::timeline(summary, run, out);
    html::page(summary, run, out)
}

fn laid_out(input: &[u8]) -> Option<tempfile::TempDir> {
    let (chosen, content) = halves(input);
    let chosen = &FILES.iter().find(|it| it.0.as_bytes() == chosen)?.0;
    let content = if chosen.ends_with(".part") { framed(content) } else { content.into() };
    let (run, folder) = (chosen.split_once('/')?.0, tempfile::tempdir().unwrap());
    for (name, bytes) in FILES.iter() {
        let Ok(relative) = Path::new(name).strip_prefix(run) else { continue };
        let file = folder.path().join(relative);
        fs::create_dir_all(file.parent()?).unwrap();
        fs::write(file, if name == chosen { &content } else { bytes }).unwrap();
    }
    Some(folder)
}

fn unframed(mut part: &[u8]) -> Vec<u8> {
    let mut payloads = [Vec::new(), Vec::new()];
    while let Some(header) = part.split_off(..FRAME_HEADER_BYTES) {
        let [kind, length] = [0, 1].map(|at| u32::from_le_bytes(header.as_chunks().0[at]) as usize);
        payloads[kind - 1].extend(part.split_off(..length).unwrap());
    }
    payloads.join(&0)
}

fn framed(content: &[u8]) -> Vec<u8> {
    let frame = |kind: u32, payload: &[u8]| {
        let checked = [&[0; 8], payload].concat();
        let header = [kind, payload.len() as u32, crc32fast::hash(&checked)].map(u32::to_le_bytes);
        [header.as_flattened(), &checked].concat()
    };
    // The catalogue's last line ends the part, so the rows go first.
    let (catalogue, rows) = halves(content);
    [frame(2, rows), frame(1, catalogue)].concat()
}
