//! Plugins of a user's own: the examples, and ones that go wrong.

use std::process::Command;

use serde_json::json;

use crate::counting::{SAXPY, assert_metrics, kernel, profile_of, table};
use crate::harness::*;

fn c_plugin(source: &str, name: &str, flag: &str) -> String {
    let include = format!("-I{}", workspace().join("include").display());
    library(source, name, &[&include, flag]).display().to_string()
}

fn bad_plugin(version: u32) -> String {
    c_plugin(
        "tests/programs/bad_plugin.c",
        &format!("bad{version}"),
        &format!("-DVERSION={version}"),
    )
}

#[test]
fn the_example_in_c_appears_in_every_report() {
    let plugin = c_plugin("examples/c_plugin.c", "alignment", "-pedantic") + ":to=8";
    let run = kernel("saxpy 64 64 f64 f64 1.7 64").unharmed(&["profile", "--plugin", &plugin]);
    let profile = &run.report["profiles"][0];
    assert_metrics(profile, &[("unaligned_pct", 50)]);
    assert_eq!(table(profile, "alignment", &["accesses", "unaligned"]), json!([[192, 96]]));
    for text in [&run.finished.stderr, &report_text(run.output.path(), &[])] {
        assert!(text.contains("alignment (sampled: 192 of 192 accesses)"), "{text}");
        assert!(text.contains("50.0%"), "{text}");
    }
    assert_eq!(run.csv("--profiles")[0]["unaligned_pct"], "50.0");
    let last = run.csv("--tables").pop().unwrap();
    assert_eq!(["plugin", "column", "value"].map(|it| &last[it]), ["alignment", "unaligned", "96"]);
}

#[test]
fn the_example_in_rust() {
    // The tests' own cargo may hold the lock on the usual folder.
    let target = build_folder().join("example-plugin");
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--locked", "--package=kernscope-example-plugin", "--target-dir"]);
    let built = finish(start(build.arg(&target).current_dir(workspace())));
    assert_eq!(built.status, 0, "{}", built.stderr);
    let plugin =
        format!("{}/debug/libkernscope_example_plugin.so:operation=sqrt", target.display());
    let profile = profile_of(&kernel("vectors 64 16 f256 f256 f4"), &["--plugin", &plugin]);
    let rows = table(&profile, "slow_operations", &["source", "operations"]);
    assert_eq!(rows, json!([["a[i] = sqrt(scaled);", 256]]));
}

#[test]
fn a_bad_plugin_harms_neither_the_program_nor_the_rest() {
    let (bad, other) = (bad_plugin(1), library("tests/programs/counter.c", "counter", &["-ldl"]));
    let plugins = [
        ("./missing.so".into(), "no such file"),
        ("memory:speed=high".into(), "no option 'speed'"),
        (other.display().to_string(), "does not define kernscope_plugin"),
        (workspace().join("README.md").display().to_string(), "ELF"),
        (bad_plugin(99), "version 99 of the interface"),
        (format!("{bad}:in=open"), "crashed (signal: 6"),
        (format!("{bad}:in=finish"), "crashed (signal: 9"),
        (format!("{bad}:in=exit"), "ended its process"),
        (format!("{bad}:in=cell"), "a cell before a table"),
    ];
    let options = plugins.iter().flat_map(|it| ["--plugin", &it.0]);
    let run = kernel(SAXPY)
        .under(&Vec::from_iter(["profile", "--plugin=operations"].into_iter().chain(options)));
    assert_eq!((run.finished.status, &run.finished.stdout), (1, &kernel(SAXPY).bare().stdout));
    assert_metrics(&run.report["profiles"][0], &[("flops", 2000)]);
    assert_eq!(run.reasons(), [""]);
    for (plugin, error) in plugins {
        let name = plugin.split(':').next().unwrap();
        let mut notes = run.list("notes").iter().map(|it| it.as_str().unwrap());
        assert!(
            notes.any(|it| it.contains(name) && it.contains(error)),
            "{error}: {}",
            run.report["notes"]
        );
    }
}

#[test]
fn a_plugin_that_hangs_is_stopped() {
    let plugin = bad_plugin(1) + ":in=hang";
    let run =
        kernel(SAXPY).env("KERNSCOPE_TOOL_SECONDS", "5").under(&["profile", "--plugin", &plugin]);
    assert!(run.finished.stderr.contains("its time limit of 5s"), "{}", run.finished.stderr);
    assert_eq!(run.reasons(), [""]);
}

#[test]
fn a_plugin_s_names_stay_text_and_replace_nothing() {
    let run = kernel(SAXPY).unharmed(&[
        "profile",
        "--aic-metrics=MemoryDetail",
        "--plugin",
        &bad_plugin(1),
    ]);
    assert_metrics(&run.report["profiles"][0], &[("flops", 2000), ("bad1.flops", 1)]);
    assert_eq!(run.csv("--profiles")[0]["'=odd, \"name\"\n"], "2.0");
}
