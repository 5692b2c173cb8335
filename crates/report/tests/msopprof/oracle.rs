//! Every cell that msopprof wrote for five synthetic dumps and one real one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::results::{Exported, export, table, viewer_blocks};
use crate::shared_data::shared_data;

const CASES: [&str; 5] = ["910b-vector", "910b-cube", "910b-mix", "310p-mix", "950-mix"];

const FILES: [&str; 8] = [
    "OpBasicInfo",
    "ArithmeticUtilization",
    "L2Cache",
    "Memory",
    "MemoryL0",
    "MemoryUB",
    "PipeUtilization",
    "ResourceConflictRatio",
];

/// How many cells msopprof wrote, and the column, its text and ours wherever they differ.
fn differences(expected: &Path, ours: &Exported) -> (usize, Vec<[String; 3]>) {
    let (mut cells, mut different) = (0, Vec::new());
    for file in FILES {
        let (theirs, ours) = (table(&expected.join(file).with_extension("csv")), ours.table(file));
        assert_eq!(theirs.len(), ours.len(), "{file}");
        for (theirs, mut ours) in theirs.into_iter().zip(ours) {
            for (column, text) in theirs {
                let our_text = ours.remove(&column).unwrap_or_default();
                cells += 1;
                different.extend((text != our_text).then_some([column, text, our_text]));
            }
        }
    }
    (cells, different)
}

#[test]
fn four_cases_give_the_same_files_byte_for_byte() {
    let Some(data) = shared_data() else { return };
    for case in CASES.into_iter().filter(|&case| case != "910b-mix") {
        let case = data.join("oracle").join(case);
        let ours = export(&case.join("dump"));
        for file in FILES {
            let read = |folder: &Path| fs::read_to_string(folder.join(file).with_extension("csv"));
            assert_eq!(read(ours.run.path()).unwrap(), read(&case.join("expected")).unwrap());
        }
    }
}

#[test]
fn a_mixed_kernels_ratios_differ_only_by_msopprofs_rounded_down_time() {
    let Some(data) = shared_data() else { return };
    let case = data.join("oracle/910b-mix");
    let ours = export(&case.join("dump"));
    for file in FILES {
        let header = |folder: &Path| {
            let text = fs::read_to_string(folder.join(file).with_extension("csv")).unwrap();
            text.lines().next().unwrap().to_owned()
        };
        assert_eq!(header(ours.run.path()), header(&case.join("expected")));
    }
    let (cells, different) = differences(&case.join("expected"), &ours);
    assert_eq!((cells, different.len()), (2097, 224));
    for [column, theirs, ours] in different {
        let corrected = theirs.parse::<f64>().unwrap() * 93.0 / 93.7;
        let error = (ours.parse::<f64>().unwrap() - corrected).abs();
        assert!(column.ends_with("_ratio") && error < 1.1e-6, "{column}: {theirs}, {ours}");
    }
}

#[test]
fn the_real_910b3_run_differs_only_where_releases_do() {
    let Some(data) = shared_data() else { return };
    let run = data.join("hamming-910B3/ok");
    let (cells, different) = differences(&run, &export(&run));
    let expected = [
        ["aiv_vec_int32_ratio", "0.000052", "0.000380"],
        ["aiv_vec_misc_ratio", "0.046219", "0.339753"],
        ["GM_to_UB_bw_usage_rate(%)", "1.491018", "1.532035"],
        ["aiv_mte1_wait_ratio", "0.000000", ""],
    ];
    assert_eq!((cells, different), (160, expected.map(|it| it.map(String::from)).into()));
}

#[test]
fn the_console_has_msopprofs_verdict_and_basic_information() {
    let Some(data) = shared_data() else { return };
    for case in CASES.map(|case| data.join("oracle").join(case)) {
        let theirs = fs::read_to_string(case.join("expected/console.txt")).unwrap();
        let ours = export(&case.join("dump")).console;
        for title in ["RoofLine Summary Report", "Operator Basic Information"] {
            let start = theirs.find(&format!("[INFO]  {title}:\n\n")).unwrap();
            let section: String = theirs[start..].split_inclusive("\n\n").take(2).collect();
            assert!(ours.contains(&section), "{section}\nis not in\n{ours}");
        }
    }
}

/// Every leaf by its path, in which the members of a list go by their names.
fn leaves(value: &Value, path: String, out: &mut BTreeMap<String, Value>) {
    const NAMES: [&str; 9] = [
        "block_id",
        "block_type",
        "core_no",
        "core_id",
        "memory_path",
        "table_name",
        "name",
        "title",
        "bw_name",
    ];
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(key, value)| leaves(value, format!("{path}/{key}"), out));
        }
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
            let names = NAMES.iter().filter_map(|&key| Some(item.get(key)?.to_string()));
            let name = names.reduce(|a, b| a + &b).unwrap_or(index.to_string());
            leaves(item, format!("{path}/{}", name.replace('"', "")), out);
        }),
        leaf => drop(out.insert(path, leaf.clone())),
    }
}

fn viewer_leaves(folder: &Path) -> BTreeMap<String, Value> {
    let mut all = BTreeMap::new();
    viewer_blocks(folder).iter().for_each(|(kind, it)| leaves(it, kind.to_string(), &mut all));
    all
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn is_near(ours: &Value, theirs: f64) -> bool {
    number(ours).is_some_and(|ours| (ours - theirs).abs() <= 2e-6 + 2e-3 * theirs)
}

#[test]
fn the_viewers_file_has_msopprofs_blocks_and_figures() {
    let Some(data) = shared_data() else { return };
    for case in CASES.map(|case| data.join("oracle").join(case)) {
        let (expected, ours) = (case.join("expected"), export(&case.join("dump")));
        assert!(viewer_blocks(ours.run.path()).keys().eq(viewer_blocks(&expected).keys()));
        let (ours, mut compared) = (viewer_leaves(ours.run.path()), 0);
        for (path, theirs) in viewer_leaves(&expected) {
            let has = |parts: &[&str]| parts.iter().any(|part| path.contains(part));
            let must_exist =
                path.starts_with("5/") || has(&["12/op_detail", "GM/row"]) && !has(&["size"]);
            let is_figure =
                has(&["/request", "/bandwidth", "/cycle", "Vector All Active", "Cube FP"])
                    || has(&["table_detail/Scalar", "table_detail/Cube", "table_detail/GM"])
                        && has(&["/row/"]);
            // It shares the chip's evictions among the blocks in another way.
            let is_figure = is_figure && !has(&["memory_unit/1/"]);
            let Some(ours) = ours.get(&path).filter(|_| must_exist || is_figure) else {
                assert!(!must_exist, "{case:?} lacks {path}");
                continue;
            };
            let same = number(&theirs).map_or(*ours == theirs, |theirs| is_near(ours, theirs));
            assert!(
                same && ours.is_string() == theirs.is_string(),
                "{case:?} {path}: {ours}, {theirs}"
            );
            compared += 1;
        }
        assert!(compared > 80, "{case:?}: {compared}");
    }
}

#[test]
fn rooflines_are_msopprofs_with_the_bytes_that_it_lost() {
    let Some(data) = shared_data() else { return };
    let displaced = [
        "(Cube)/rooflines/L1 Read + ",
        "(Cube)/rooflines/Write to L1",
        "(Cube)/rooflines/MTE2",
        "(Cube)/rooflines/MTE3",
    ];
    for name in &CASES[..4] {
        let case = data.join("oracle").join(name);
        let mut ours = viewer_leaves(export(&case.join("dump")).run.path());
        ours.retain(|path, _| path.starts_with("13/") && !path.ends_with("/ratio"));
        for (path, theirs) in viewer_leaves(&case.join("expected")) {
            if !path.starts_with("13/") || path.ends_with("/ratio") {
                continue;
            }
            let ours = ours.remove(&path).unwrap();
            // Its roofs inside the chip are in units of 2^40, against operations in units of 10^12.
            let is_binary = path.ends_with("/bw") && !path.contains("GM/L2");
            let scale = if is_binary { 2f64.powi(40) / 1e12 } else { 1.0 };
            let same = theirs.as_f64().map_or(ours == theirs, |it| is_near(&ours, it * scale));
            let is_displaced =
                path.ends_with("point/0") && displaced.iter().any(|it| path.contains(it));
            assert_eq!(same, !is_displaced, "{name} {path}: {ours}, {theirs}");
        }
        let added = ours.iter().filter(|(path, _)| path.ends_with("/bw_name"));
        let added: BTreeSet<_> = added.map(|(_, name)| name.as_str().unwrap()).collect();
        if !["910b-cube", "910b-mix"].contains(name) {
            assert_eq!(added, [].into());
            continue;
        }
        let lost = [
            "Write to L0A",
            "Write to L0B",
            "L0C to GM",
            "L0C to L1",
            "GM/L1 to L0A",
            "GM/L1 to L0B",
        ];
        assert_eq!(added, lost.into());

        // Its own table has the bytes.
        let memory = table(&case.join("expected/Memory.csv"));
        let kibibytes =
            memory.iter().filter_map(|row| row["L0C_to_GM_datas(KB)"].parse::<f64>().ok());
        let microseconds: f64 =
            table(&case.join("expected/OpBasicInfo.csv"))[0]["Task Duration(us)"].parse().unwrap();
        let point = |axis| {
            &ours[&format!(
                "13/multiple_rooflines/Memory Transfer(Cube)/rooflines/L0C to GM/point/{axis}"
            )]
        };
        let operations = number(point(1)).unwrap() * microseconds * 1e6;
        assert!(is_near(point(0), operations / (kibibytes.sum::<f64>() * 1024.0)));
    }
}
