//! The JSON files that users write, as editors and shells save them.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;
use crate::msprof_op::{Desk, addition};

/// It is in each file, and has to come through.
const TEXT: &str = "\u{62f7}\u{8d1d} \u{e9}";

fn readable(value: &Value) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{value:#}\n").replace('\n', "\r\n");
    let escaped = String::from_iter(TEXT.encode_utf16().map(|it| format!("\\u{it:04x}")));
    [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
        format!("\n\t{value:#} \n\n").replace("  ", "\t").replace('\n', "\r").into(),
        value.to_string().replace(TEXT, &escaped).into(),
    ]
}

/// Each with what the user is told.
fn unreadable(value: &Value) -> [(Vec<u8>, &'static str); 6] {
    let text = format!("{value:#}");
    let (before, after) = text.split_once(TEXT).unwrap();
    let in_gbk = [before.as_bytes(), b"\xbf\xbd\xb1\xb4", after.as_bytes()].concat();
    [
        (in_gbk, "not UTF-8"),
        (text.replacen('\n', "\n// why\n", 1).into(), "line 2 column 1"),
        (format!("{},}}", text.trim_end_matches('}')).into(), "trailing comma"),
        (text.replace(TEXT, "C:\\data").into(), "invalid escape"),
        (text[..text.len() - 1].into(), "EOF while parsing"),
        ((text + &" ".repeat(16 << 20)).into(), "larger than 16 MiB"),
    ]
}

/// `run` uses the desk's `in.json`, and `has_worked` looks for [`TEXT`] in what came of it.
fn however_saved(
    desk: &Desk,
    value: &Value,
    run: impl Fn() -> Finished,
    has_worked: impl Fn(&Finished) -> bool,
) {
    let with = |bytes| fs::write(desk.path("in.json"), bytes).map(|()| run()).unwrap();
    for (index, finished) in readable(value).map(with).iter().enumerate() {
        assert!(finished.status == 0 && has_worked(finished), "form {index}: {finished:?}");
    }
    for (bytes, cause) in unreadable(value) {
        let Finished { status, stderr, .. } = with(bytes);
        assert!(status != 0 && stderr.contains("in.json") && stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn a_kernels_config() {
    let desk = Desk::of("0", &[]);
    let mut config = addition(&desk);
    config["test_cases"][0]["case_name"] = TEXT.into();
    let run = || {
        let _ = fs::remove_dir_all(desk.path("msopt_test_result"));
        let mut finished = desk.op("--config=in.json --aic-metrics=BasicInfo --warm-up=0");
        let sums = fs::read(desk.path(&format!("msopt_test_result/{TEXT}/z.bin")));
        finished.stdout = (sums.ok() == fs::read(desk.path("sum.bin")).ok()).to_string();
        finished
    };
    however_saved(&desk, &config, run, |it| it.stdout == "true");
}

#[test]
fn a_slip_in_a_config_does_not_change_the_launch_unnoticed() {
    let desk = Desk::of("0", &[]);
    let good = addition(&desk).to_string();
    let with = |old, new| {
        fs::write(desk.path("in.json"), good.replacen(old, new, 1)).unwrap();
        desk.op("--config=in.json --aic-metrics=BasicInfo --warm-up=0")
    };
    for (old, new, told) in [
        ("\"input\"", "\"Input\"", "param_desc[2].param_type: it must be input, output"),
        ("\"output\"", "\"out\"", "param_desc[1].param_type: it must be input, output"),
        ("[{\"param_type", "[{\"param_type\":\"ffts_addr\"},{\"param_type", "not \"ffts_addr\""),
        ("blockdim", "block_dim", "block_dim: it must be spelt blockdim"),
    ] {
        let finished = with(old, new);
        assert!(finished.status == 1 && finished.stderr.contains(told), "{finished:?}");
    }
    let attribute = "[{\"param_type\":\"attr\",\"value\":1},{\"param_type";
    assert_eq!(with("[{\"param_type", attribute).status, 0);
}

#[test]
fn device_settings() {
    let desk = Desk::with(Program::at("true"));
    let entry = json!({"key": "NAME", "param_type": "env", "value": TEXT});
    let option = format!("--device-config={}", desk.path("in.json").display());
    let program = Program::at("printenv").arg("NAME");
    let run = || finish(program.start_under(&["trace", &option], desk.folder.path()));
    let document = json!({"type": "dump", "param_list": [entry]});
    however_saved(&desk, &document, run, |it| it.stdout.trim() == TEXT);
}

#[test]
fn names_of_timestamps() {
    let desk = Desk::with(crate::ascend_profile::program("stamps").on(&softnpu::Runtime::StandIn));
    let run = || {
        let finished = desk.op("--custom-input=in.json --aic-metrics=BasicInfo --warm-up=0 ./app");
        Finished { stdout: report(desk.folder.path())["profiles"].to_string(), ..finished }
    };
    let names = json!({"mc2_trace_config": {"descid_display": {"0x10001": TEXT}}});
    however_saved(&desk, &names, run, |it| it.stdout.contains(TEXT));
}

#[test]
fn a_runs_own_files_after_an_editor_has_saved_them() {
    let desk = Desk::of("1", &["add"]);
    desk.succeeds("--aic-metrics=PipeUtilization --warm-up=0 ./app");
    let before = report(desk.folder.path());
    let files = ["run.json", "launch.json", "collection.json"].map(|it| desk.files(it).remove(0));
    let values = files.each_ref().map(|it| serde_json::from_slice(&fs::read(it).unwrap()).unwrap());
    for form in 0..4 {
        for (file, value) in files.iter().zip(&values) {
            fs::write(file, &readable(value)[form]).unwrap();
        }
        assert_eq!(report(desk.folder.path()), before);
    }
}
