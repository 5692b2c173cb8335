//! Ranges and marks, through the header that we ship. Each launch lasts 25 ns.

use serde_json::json;

use crate::harness::*;

#[test]
fn each_range_has_its_launches_and_their_time() {
    let run = Program::opencl("ranges").on_null_driver().unharmed(&["trace"]);
    let row = |it: &serde_json::Value| {
        json!([it["name"], it["count"], it["launches"], it["kernel_ns"], it["attributed"]])
    };
    let mut found: Vec<_> = run.list("ranges").iter().map(row).collect();
    found.sort_by_key(|row| row[0].to_string());
    let expected = json!([
        ["=late", 1, 2, 50, true],
        ["idle", 1, 0, 0, false],
        ["inner", 4, 2, 50, true],
        ["outer", 1, 4, 100, true],
    ]);
    assert_eq!(json!(found), expected);
    assert_eq!(run.report["marks"], json!([{"domain": "", "name": "done", "count": 1}]));
    assert!(run.finished.stderr.contains("other threads make the launches: idle."));

    let (ranges, launches) = (run.csv("--ranges"), run.launches());
    let outer = ranges.iter().find(|row| row["name"] == "outer").unwrap();
    let times = [0, 1, 4, 5].map(|index| &launches[index]["launch_ns"]);
    let times = [times[0], &outer["start_ns"], times[1], times[2], &outer["end_ns"], times[3]];
    assert!(times.map(|time| time.parse::<u64>().unwrap()).is_sorted());
    assert!(ranges.len() == 8 && ranges.iter().any(|row| row["name"] == "'=late"));
}

#[test]
fn profile_selects_by_range_before_it_skips() {
    let program = Program::opencl("ranges").on_null_driver();
    for (options, expected) in [
        (&["--mstx=on"][..], &[2, 3, 4, 5, 6][..]),
        (&["--mstx=on", "--mstx-include=inner|=late"], &[3, 4, 5, 6]),
        (&["--mstx=true", "--mstx-include=inner", "--launch-skip-before-match=1"], &[4]),
        (&["--mstx=off"], &[1, 2, 3, 4, 5, 6, 7]),
    ] {
        let run = program.unharmed(&[PROFILE_ALL, options].concat());
        let sizes = run.list("profiles").iter().map(|it| it["global_size"][0].as_u64().unwrap());
        assert_eq!(sizes.collect::<Vec<_>>(), expected, "{options:?}");
    }
    let finished = program.under(&["profile", "--mstx=on", "--mstx-include=inne"]).finished;
    assert!(finished.status == 1 && finished.stderr.contains("Ranges seen: outer"), "{finished:?}");
}
