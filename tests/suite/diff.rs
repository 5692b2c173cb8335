//! `diff`, on runs whose changes are known.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::*;
use crate::made_run::MadeRun;
use crate::simulator::results::{export, logs};

/// 30 launches of each name and size, with a jitter of 3%.
fn made(device: &str, kernels: &[(&str, u64, u64)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let launches = (0..30).flat_map(|round| kernels.iter().map(move |kernel| (round, kernel)));
    let mut run = MadeRun::new(folder.path());
    run.rank(device, |part| {
        for (position, (round, &(name, size, ns))) in (1..).zip(launches) {
            part.kernel(0, name, size, position * 1_000_000, ns + ns * (round % 4) / 100);
        }
    });
    run.close();
    folder
}

fn diff(before: impl AsRef<Path>, after: impl AsRef<Path>, options: &[&str]) -> Finished {
    finish(start(kernscope().arg("diff").arg(before.as_ref()).arg(after.as_ref()).args(options)))
}

fn as_json(before: impl AsRef<Path>, after: impl AsRef<Path>) -> Value {
    serde_json::from_str(&diff(before, after, &["--format=json"]).stdout).unwrap()
}

fn column(list: &Value, keys: &[&str]) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|it| Value::from_iter(keys.iter().map(|&key| it[key].clone())))
        .collect()
}

#[test]
fn kernels_match_across_runtimes_and_the_rest_are_listed() {
    let before = made(
        "opencl CPU",
        &[
            ("saxpy", 64, 10_000),
            ("scale", 8, 5000),
            ("scale", 4, 900),
            ("old", 1, 100),
            ("sum", 1, 700),
        ],
    );
    // saxpy(int, float, float*, float*), and ns::scale<float>(float*).
    let [saxpy, scale] = ["_Z5saxpyifPfS_", "_ZN2ns5scaleIfEEvPT_"];
    let after = made(
        "cuda H100",
        &[(saxpy, 32, 12_000), (scale, 8, 2500), ("new", 1, 100), ("sum", 1, 700)],
    );
    let result = as_json(&before, &after);
    assert_eq!(
        column(&result["kernels"], &["name", "verdict"]),
        json!([[saxpy, "slower"], [scale, "faster"], ["sum", "same"]])
    );
    assert!((result["kernels"][0]["change"].as_f64().unwrap() - 0.2).abs() < 1e-9);
    assert_eq!(column(&result["appeared"], &["name"]), json!([["new"]]));
    assert_eq!(
        column(&result["vanished"], &["name", "global_size"]),
        json!([["old", null], ["scale", [4]]])
    );
    assert_eq!(
        result["warnings"],
        json!(["The runs differ in device: opencl CPU before, cuda H100 after."])
    );

    let gate = |limit| diff(&before, &after, &["--fail-above", limit]);
    assert!(gate("10").status == 1 && gate("10").stderr.contains("saxpy"), "{:?}", gate("10"));
    assert_eq!(["25%", "nan", "-1"].map(|limit| gate(limit).status), [0, 2, 2]);
    let csv = diff(&before, &after, &["--format=csv"]).stdout;
    assert_eq!(csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).count(), 6);
}

#[test]
fn sizes_that_occur_once_are_judged_together() {
    let [before, after] = [100, 120].map(|ns_each| {
        let folder = tempfile::tempdir().unwrap();
        let mut run = MadeRun::new(folder.path());
        run.rank("cuda H100", |part| {
            (1..50).for_each(|size| part.kernel(0, "attend", size, size * 10_000, size * ns_each))
        });
        run.close();
        folder
    });
    let verdicts = |a, b| column(&as_json(a, b)["kernels"], &["basis", "verdict"]);
    assert_eq!(verdicts(&before, &after), json!([["variants", "slower"]]));
    assert_eq!(verdicts(&after, &after), json!([["variants", "same"]]));
}

#[test]
fn a_gate_with_nothing_to_judge_fails() {
    let [before, after] = ["a", "b"].map(|name| made("cuda H100", &[(name, 1, 100)]));
    let finished = diff(&before, &after, &["--fail-above=10"]);
    assert!(finished.status == 1 && finished.stderr.contains("nothing to judge"), "{finished:?}");
    assert_eq!(diff(&before, &after, &[]).status, 0);
}

#[test]
fn profiles_compare_replays_metrics_and_conditions() {
    let (before, folder) =
        (workspace().join("tests/fixtures/cuda/roofs"), tempfile::tempdir().unwrap());
    let after = folder.path().join("run");
    assert_eq!(Program::at("cp").arg("-r").arg(&before).arg(&after).bare().status, 0);
    let edit = |file: &str, change: &dyn Fn(&mut Value)| {
        let mut json = serde_json::from_slice(&std::fs::read(after.join(file)).unwrap()).unwrap();
        change(&mut json);
        std::fs::write(after.join(file), json.to_string()).unwrap();
    };
    edit("run.json", &|run| run["profile"]["warm_cache"] = true.into());
    edit("device0/saxpy/0/launch.json", &|launch| {
        launch["samples_ns"] = (0..10).map(|jitter| 400_000 + jitter).collect();
        launch["counters"]["dram__bytes_read.sum"] = (2.0 * 536_893_696.0).into();
        launch["counters"]["sm__cycles_elapsed.avg.per_second"] = 1.2e9.into();
    });
    let result = as_json(&before, &after);
    assert_eq!(
        column(&result["kernels"], &["name", "basis", "verdict"])[0],
        json!(["saxpy", "replays", "slower"])
    );
    let metrics = column(&result["kernels"][0]["metrics"], &["name", "change"]);
    for expected in [json!(["dram_read_bytes", 1.0]), json!(["flops", 0.0])] {
        assert!(metrics.as_array().unwrap().contains(&expected), "{metrics}");
    }
    let table = diff(&before, &after, &[]).stdout;
    assert!(
        table.contains("cache mode: cold before, warm after") && table.contains("in frequency"),
        "{table}"
    );
}

#[test]
fn one_simulated_launch_is_enough_since_its_cycles_are_exact() {
    let [before, after] =
        [1850, 2220].map(|end| export(logs(&[(0, end, 0, "VEC", "VADD")]).path(), &[]).output);
    let kernels = &as_json(&before, &after)["kernels"];
    assert_eq!(column(kernels, &["basis", "verdict"]), json!([["simulation", "slower"]]));
    assert_eq!(
        [&kernels[0]["before"]["median_ns"], &kernels[0]["after"]["median_ns"]],
        [1000, 1200]
    );
    let finished = diff(&before, &after, &["--fail-above=10"]);
    assert!(finished.status == 1 && finished.stdout.contains("SIMULATED"), "{finished:?}");
}
