//! A run that is cut or damaged anywhere opens, gives only true rows, and says that it is partial.

use std::fs;
use std::path::{Path, PathBuf};

use kernscope_store::*;

fn rows() -> Vec<Row> {
    let span = |n| Span { start_ns: 100 * n + 10, duration_ns: n };
    (0..30).map(|n| Row { site: 0, launch_ns: 100 * n, bytes: 64, time: Ok(span(n)) }).collect()
}

fn write_run(parent: &Path) -> PathBuf {
    let folder = RunFolder::create(parent, vec!["app".into()], None).unwrap();
    let mut part = folder.new_part(0);
    part.entry(&Entry::Device(
        0,
        Device {
            host: None,
            runtime: "opencl".into(),
            index: 0,
            name: "d".into(),
            simulated: false,
        },
    ));
    part.entry(&Entry::Stream(0, Stream { device: 0, number: 0 }));
    part.entry(&Entry::Site(Site {
        tid: 1,
        stream: Some(0),
        work: Work::Transfer(TransferKind::Fill),
    }));
    for block in rows().chunks(10) {
        block.iter().for_each(|row| part.row(row));
        part.flush();
    }
    part.finish().unwrap();
    folder.close(Outcome::default()).unwrap();
    folder.path().into()
}

/// The rows, and whether anything was reported.
fn read_run(path: &Path) -> (Vec<Row>, bool) {
    let run = Run::open(path).unwrap();
    let (mut found, mut partial) = (Vec::new(), !run.problems.is_empty());
    for block in run.blocks() {
        partial |= block.for_each_row(|row| found.push(row)).is_err();
    }
    (found, partial)
}

#[test]
fn every_cut_and_every_flipped_byte_is_reported() {
    let parent = tempfile::tempdir().unwrap();
    let run = write_run(parent.path());
    assert_eq!(read_run(&run), (rows(), false));
    let file = run.join("parts/000000.part");
    let whole = fs::read(&file).unwrap();
    for at in 0..whole.len() {
        fs::write(&file, &whole[..at]).unwrap();
        let (found, partial) = read_run(&run);
        assert!(partial && rows().starts_with(&found), "cut at {at}");

        let mut flipped = whole.clone();
        flipped[at] ^= 0x55;
        fs::write(&file, flipped).unwrap();
        let (found, partial) = read_run(&run);
        assert!(partial && found.iter().all(|row| rows().contains(row)), "flip at {at}");
    }
}

#[test]
fn a_parent_means_its_newest_run_and_a_newer_format_is_refused() {
    let parent = tempfile::tempdir().unwrap();
    assert!(matches!(Run::open(parent.path()), Err(Error::NoRun(_))));
    let runs = [(); 5].map(|()| write_run(parent.path()));
    assert_eq!(Run::open(parent.path()).unwrap().path, runs[4]);
    fs::write(runs[0].join("run.json"), r#"{"format": 99}"#).unwrap();
    assert!(matches!(Run::open(&runs[0]), Err(Error::NewerFormat { found: 99, .. })));
}
