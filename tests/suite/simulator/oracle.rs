//! Against what msopprof made of the same logs, and against excerpts of real ones.

use std::fs;

use serde_json::{Value, json};

use super::results::{CORE, Files, export};
use crate::shared_data::shared_data;

/// Events are in no fixed order.
fn sorted(mut trace: Value) -> Value {
    trace["traceEvents"].as_array_mut().unwrap().sort_by_cached_key(Value::to_string);
    trace
}

#[test]
fn every_row_event_and_console_line_is_msopprofs() {
    let Some(case) = shared_data().map(|it| it.join("oracle/sim-910b")) else { return };
    let exported = export(&case.join("dump"), &["--soc-version=Ascend910B1"]);
    let (ours, theirs) = (exported.files(), Files(case.join("expected")));
    assert_eq!(ours.cores(), theirs.cores());
    for core in &theirs.cores() {
        for kind in ["instr", "code"] {
            let [ours, theirs] = [&ours, &theirs].map(|files| {
                let text = fs::read_to_string(files.csv(core, kind)).unwrap();
                let mut lines: Vec<_> = text.split_inclusive('\n').map(String::from).collect();
                lines[1..].sort();
                (
                    lines,
                    Vec::from_iter(files.rows(core, kind).iter().map(|row| row["cycles"].clone())),
                )
            });
            assert_eq!(ours, theirs);
        }
        assert!(sorted(ours.trace(core)) == sorted(theirs.trace(core)), "{core}");
    }
    assert!(sorted(ours.trace("")) == sorted(theirs.trace("")));

    let [(2, 0x5a, timeline), (4, 0, instructions)] = &ours.viewer()[..] else {
        panic!("other blocks")
    };
    let (_, _, mut expected) = theirs.viewer().pop().unwrap();
    // msopprof fills these from memory that it never set.
    let forget = |row: &mut Value| {
        for column in ["RealStallCycles", "ICacheCycles", "CcuCycles", "ScalarCycles"] {
            row.as_object_mut().unwrap().remove(column);
        }
    };
    forget(&mut expected["Instructions Dtype"]["Instructions"]);
    expected["Instructions"].as_array_mut().unwrap().iter_mut().for_each(forget);
    assert_eq!((timeline, instructions), (&ours.trace(""), &expected));

    let console = fs::read_to_string(case.join("expected/console.txt")).unwrap();
    let results = |text: &str| {
        Vec::from_iter(
            text.lines()
                .skip_while(|it| !it.contains("Core operator"))
                .filter(|it| !it.contains("saved in"))
                .map(String::from),
        )
    };
    assert_eq!(results(&exported.finished.stdout), results(&console));
    assert!(exported.finished.stdout.contains("[WARN]  Mark 0x1"));
}

#[test]
fn a_real_prologue_gives_half_of_its_two_runs() {
    let Some(folder) = shared_data().map(|it| it.join("sim-prologue-excerpt")) else { return };
    let exported = export(&folder, &["--soc-version=Ascend910B4"]);
    let files = exported.files();
    let ours = files.rows(&files.cores()[0], "instr");
    let mut theirs =
        csv::Reader::from_path(folder.join("upstream_rows_for_these_pcs.csv")).unwrap();
    let theirs: Vec<super::results::Row> = theirs.deserialize().map(Result::unwrap).collect();
    assert_eq!((ours.len(), theirs.len()), (20, 20));
    for theirs in theirs {
        let ours = ours.iter().find(|row| row["addr"] == theirs["addr"]).unwrap();
        let both: u64 = theirs["cycles"].parse().unwrap();
        let expected = if both == 725 { 361 } else { both / 2 };
        assert_eq!((&*ours["call_count"], &ours["cycles"]), ("1", &expected.to_string()));
        assert_eq!(
            ["instr", "pipe", "detail"].map(|it| &ours[it]),
            ["instr", "pipe", "detail"].map(|it| &theirs[it])
        );
    }
}

#[test]
fn msopprofs_own_samples_give_their_known_values() {
    let Some(samples) = shared_data().map(|it| it.join("msopprof-tests")) else { return };
    let exported = export(&samples.join("sim-910B"), &[]);
    assert_eq!(exported.files().column("cycles"), ["1", "1", "1", "1", "274", "275", "2264"]);
    let core = &exported.simulation()["cores"][0];
    assert_eq!([&core["instructions"], &core["cache_misses"]], [6, 3]);
    let mark = &exported.files().events(CORE, "Mark 0x1")[0];
    assert_eq!(mark["ts"], json!(f64::from((11746.0 / 1850.0f64) as f32)));

    let exported = export(&samples.join("sim-950"), &["--soc-version=dav_3510"]);
    assert_eq!(exported.files().column("cycles"), ["4", "4", "4"]);

    let exported = export(&samples.join("sim-mixed-grammar"), &[]);
    assert_eq!(exported.files().column("cycles"), ["0", "0", "1", "2", "269"]);
    assert!(exported.notes().contains("2 lines had no partner"));
}
