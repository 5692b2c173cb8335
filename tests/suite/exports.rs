//! The timelines and Parquet, read by others' readers and held to the CSV listings.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::ascend_profile;
use crate::harness::*;
use crate::made_run::MadeRun;

const AWKWARD_NAMES: [&[u8]; 5] = [
    b"</script><img src=x onerror=alert(1)><!--",
    b"quote\" back\\slash, 'tick'",
    b"line\r\nbreak\t\x1b[2J\xe2\x80\xa8",
    b"bad\xff\xc3bytes",
    "核函数 ${x}".as_bytes(),
];

/// A name, and the times of launch, start and end.
type Event = (String, [u64; 3]);

pub fn with_awkward_names() -> Recorded {
    let program = Program::opencl("named").on_null_driver();
    AWKWARD_NAMES.map(OsStr::from_bytes).into_iter().fold(program, Program::arg).under(&["trace"])
}

/// Runs one of `tests/readers`.
pub fn read_with(script: &str, folder: &Path, arguments: &[&str]) -> Value {
    let mut python = Command::new(workspace().join("target/python/bin/python"));
    python.arg(workspace().join("tests/readers").join(script)).args(arguments).current_dir(folder);
    let finished = finish(start(&mut python));
    assert_eq!(finished.status, 0, "{}", finished.stderr);
    serde_json::from_str(&finished.stdout).unwrap()
}

pub fn export(run: &Path, name: &str, options: &[&str]) -> PathBuf {
    let file = run.join(name);
    report_text(run, &[options, &["-o", file.to_str().unwrap()]].concat());
    file
}

fn csv_rows(run: &Path, listing: &str) -> Vec<HashMap<String, String>> {
    // Only a spreadsheet needs this guard.
    let text = report_text(run, &["--format=csv", listing]).replace(",'=", ",=");
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn listed(run: &Path) -> Vec<Event> {
    let rows = ["--launches", "--transfers", "--ranges"].map(|listing| csv_rows(run, listing));
    let event = |row: &HashMap<String, String>| {
        let name = match (row.get("name"), row.get("domain").filter(|it| !it.is_empty())) {
            (Some(name), Some(domain)) => format!("{domain}: {name}"),
            (name, _) => name.cloned().unwrap_or_else(|| row["kind"].replace('_', " ")),
        };
        (name, ["launch_ns", "start_ns", "end_ns"].map(|column| row[column].parse().unwrap()))
    };
    sorted(rows.iter().flatten().map(event))
}

fn sorted(events: impl Iterator<Item = Event>) -> Vec<Event> {
    let mut events = Vec::from_iter(events);
    events.sort();
    events
}

fn perfetto(run: &Path) -> Vec<Value> {
    export(run, "timeline.pftrace", &[]);
    read_with("perfetto_events.py", run, &["timeline.pftrace"]).as_array().unwrap().clone()
}

/// In the shape that `perfetto_events.py` gives.
fn chrome(run: &Path) -> Vec<Value> {
    let trace: Value = serde_json::from_str(&report_text(run, &["--format=chrome"])).unwrap();
    let origin: u64 = trace["otherData"]["origin_ns"].as_str().unwrap().parse().unwrap();
    let ns = |microseconds: &Value| (microseconds.as_f64().unwrap_or(0.0) * 1e3).round() as u64;
    let (mut names, mut launches, mut events) = (HashMap::new(), HashMap::new(), Vec::new());
    for event in trace["traceEvents"].as_array().unwrap() {
        let (start_ns, place) = (origin + ns(&event["ts"]), (&event["pid"], &event["tid"]));
        if event["ph"] == "M" {
            names.extend(event["args"]["name"].as_str().map(|name| (place, name)));
        } else if event["flow_out"] == true {
            launches.insert(&event["bind_id"], start_ns);
        } else {
            events.push(json!({
                "track": format!("{} / {}", names[&(place.0, &json!(0))], names[&place]),
                "name": event["name"],
                "launch_ns": launches.remove(&event["bind_id"]).unwrap_or(start_ns),
                "start_ns": start_ns,
                "end_ns": start_ns + ns(&event["dur"]),
                "args": event.get("args").unwrap_or(&json!({})),
            }));
        }
    }
    assert!(launches.is_empty());
    events
}

#[track_caller]
fn timelines_equal_the_listings(run: &Path) -> [Vec<Value>; 2] {
    let (timelines, expected) = ([perfetto(run), chrome(run)], listed(run));
    assert!(!expected.is_empty());
    for events in &timelines {
        let times =
            |it: &Value| ["launch_ns", "start_ns", "end_ns"].map(|key| it[key].as_u64().unwrap());
        let found =
            sorted(events.iter().map(|it| (it["name"].as_str().unwrap().into(), times(it))));
        assert!(found == expected, "{:?}", found.iter().zip(&expected).find(|(a, b)| a != b));
    }
    timelines
}

#[test]
fn timelines_hold_launches_copies_and_ranges_with_their_arrows() {
    let run = Program::opencl("ranges").under(&["trace"]);
    for events in timelines_equal_the_listings(run.output.path()) {
        let first = |name: &str| events.iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(first("grow")["args"], json!({"global": "1"}));
        let track = first("grow")["track"].as_str().unwrap();
        assert!(track.starts_with("rank 0: ranges") && track.contains("opencl 0"), "{track}");
    }
    let run = Program::opencl("in_place").under(&["trace"]);
    for events in timelines_equal_the_listings(run.output.path()) {
        let copy = events.iter().find(|it| it["name"] == "device to host").unwrap();
        assert_eq!(copy["args"], json!({"bytes": 1024}));
    }
    timelines_equal_the_listings(with_awkward_names().output.path());
}

#[test]
fn overlapping_work_gets_tracks_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = MadeRun::new(folder.path());
    for _rank in 0..2 {
        run.rank("cuda H100", |part| {
            // Several blocks of rows, in pairs that overlap and are stored in the wrong order.
            for start_ns in (1000..).step_by(100).take(7000) {
                part.kernel(0, "late", 1, start_ns + 10, 90);
                part.kernel(0, "early", 1, start_ns, 50);
            }
            part.kernel(1, "other", 1, 1000, 0);
            for (name, start_ns, duration_ns) in
                [("inner", 900, 5), ("outer", 900, 20), ("across", 910, 20)]
            {
                part.range(name, start_ns, duration_ns);
            }
        });
    }
    run.close();
    for events in timelines_equal_the_listings(folder.path()) {
        let tracks = |name: &str| {
            let own = events.iter().filter(|it| it["name"] == name);
            let tracks: BTreeSet<_> = own.map(|it| it["track"].as_str().unwrap()).collect();
            Vec::from_iter(tracks.into_iter().map(|it| it.rsplit(" / ").next().unwrap()))
        };
        let expected =
            ["stream 0", "stream 0 (2)", "stream 1", "thread 7", "thread 7", "thread 7 (2)"];
        let names = ["early", "late", "other", "inner", "outer", "across"];
        assert_eq!(names.map(tracks), expected.map(|track| [track; 2]));
    }
}

#[test]
fn parquet_has_the_cells_of_the_csv() {
    let runs = [
        with_awkward_names(),
        Program::opencl("ranges").under(&["trace"]),
        Program::opencl("sudden_end").arg("unfinished").under(&["trace"]),
    ];
    assert_ne!(runs[2].report["lost"], 0);
    for run in runs.iter().map(|run| run.output.path()) {
        for listing in ["--launches", "--transfers", "--ranges"] {
            export(run, "rows.parquet", &[listing]);
            let query = "SELECT coalesce(COLUMNS(*)::TEXT, '') FROM 'rows.parquet'";
            assert_eq!(
                read_with("duckdb_answers.py", run, &[query])[0],
                json!(csv_rows(run, listing))
            );
        }
    }
}

#[test]
fn every_format_marks_a_simulated_run() {
    let run = ascend_profile::program("named").arg("4").arg("add").under(&["profile"]);
    let folder = run.output.path();
    for events in timelines_equal_the_listings(folder) {
        assert!(events.iter().all(|it| it["track"].as_str().unwrap().starts_with("SIMULATED ")));
    }
    for listing in ["--launches", "--transfers", "--profiles", "--format=csv"] {
        assert_eq!(csv_rows(folder, listing)[0]["simulated"], "1", "{listing}");
    }
    export(folder, "rows.parquet", &[]);
    let answer =
        read_with("duckdb_answers.py", folder, &["SELECT DISTINCT simulated FROM 'rows.parquet'"]);
    assert_eq!(answer, json!([[{"simulated": 1}]]));
    for (format, mark) in
        [("table", "SIMULATED"), ("json", "\"simulated\": true"), ("csv", ",simulated\n")]
    {
        let mut diff = kernscope();
        let finished =
            finish(start(diff.arg("diff").args([folder, folder]).args(["--format", format])));
        assert!(finished.stdout.contains(mark), "{finished:?}");
    }
}

#[test]
fn the_manuals_queries_answer_their_questions() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = MadeRun::new(folder.path());
    for rank in 0..16 {
        run.rank("cuda H100", |part| {
            for step in 1..=5000 {
                let gemm_ns = if rank == 5 { 6000 } else { 4000 };
                part.kernel(0, "gemm", 64, step * 10_000, gemm_ns);
                part.kernel(0, "norm", 8, step * 10_000 + gemm_ns, 1000);
            }
        });
    }
    run.close();
    export(folder.path(), "launches.parquet", &[]);
    let manual = fs::read_to_string(workspace().join("docs/reports.md")).unwrap();
    let queries: Vec<_> =
        manual.split("```sql").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let answers = read_with("duckdb_answers.py", folder.path(), &queries);
    let firsts = Vec::from_iter(answers.as_array().unwrap().iter().map(|rows| &rows[0]));
    assert_eq!(
        json!(firsts),
        json!([
            {"name": "gemm", "launches": 80_000, "total_ms": 330.0, "p99_us": 6.0},
            {"name": "gemm", "slowest_rank": 5, "times_the_median": 1.5},
            {"rank": 0, "waits_for": "gemm", "idle_ms": 24.995},
        ])
    );
}
