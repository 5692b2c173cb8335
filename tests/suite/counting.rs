//! Instrumented OpenCL passes, against arithmetic and against Oclgrind.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

pub const KERNELS: &str = "tests/programs/kernels/counted.cl";
pub const SAXPY: &str = "saxpy 1024 64 f1024 f1024 1.7 1000";
const ONCE: [&str; 3] = ["profile", "--warm-up=0", "--repeat=1"];

/// `launch` is the kernel, its sizes and its arguments, as `run_kernel.c` takes them.
pub fn kernel_in(file: impl Into<PathBuf>, options: &str, launch: &str) -> Program {
    let mut words = launch.split(' ');
    let start = Program::opencl("run_kernel").arg(workspace().join(file.into()));
    words.clone().skip(1).fold(start.arg(words.next().unwrap()).arg(options), Program::arg)
}

pub fn kernel(launch: &str) -> Program {
    kernel_in(KERNELS, "", launch)
}

/// PoCL 7.1 takes SPIR-V, where Debian's takes SPIR.
fn on_new_pocl(program: Program) -> Option<Program> {
    let vendors = workspace().join("target/pocl7/etc/OpenCL/vendors");
    if !vendors.exists() {
        eprintln!("skipped on PoCL 7.1, which `cargo xtask test` installs if it finds micromamba");
    }
    vendors.exists().then(|| program.env("OCL_ICD_VENDORS", vendors))
}

pub fn profile_of(program: &Program, options: &[&str]) -> Value {
    let profile = program.unharmed(&[&ONCE, options].concat()).report["profiles"][0].take();
    if !options.iter().any(|it| it.starts_with("--plugin")) {
        crate::manual::metrics::assert_explained(&profile);
    }
    profile
}

/// The same on both drivers, with nothing to remark.
#[track_caller]
fn counted(program: Program, groups: &str) -> Value {
    let groups = ["--aic-metrics", groups];
    let profile = profile_of(&program, &groups);
    assert_eq!(profile["notes"], json!([]));
    if let Some(other) = on_new_pocl(program).map(|it| profile_of(&it, &groups)) {
        let results = |it: &Value| ["metrics", "tables", "notes"].map(|name| it[name].clone());
        assert_eq!(results(&other), results(&profile));
    }
    profile
}

#[track_caller]
pub fn assert_metrics(profile: &Value, expected: &[(&str, u64)]) {
    for &(name, value) in expected {
        assert_eq!(profile["metrics"][name].as_f64(), Some(value as f64), "{name} in {profile}");
    }
}

/// Some columns of a table.
#[track_caller]
pub fn table(profile: &Value, name: &str, columns: &[&str]) -> Value {
    let mut tables = profile["tables"].as_array().into_iter().flatten();
    let table = tables.find(|it| it["name"] == name).unwrap_or_else(|| panic!("{name}: {profile}"));
    let all = table["columns"].as_array().unwrap();
    let cell =
        |row: &Value, name: &&str| row[all.iter().position(|it| it == name).unwrap()].clone();
    let rows = table["rows"].as_array().unwrap().iter();
    rows.map(|row| Value::from_iter(columns.iter().map(|name| cell(row, name)))).collect()
}

fn traffic(profile: &Value) -> Value {
    table(profile, "memory", &["space", "argument", "load_bytes", "store_bytes"])
}

#[track_caller]
fn assert_lines(profile: &Value, expected: &[(&str, u64)]) {
    let lines = table(profile, "lines", &["source", "executions"]);
    for (text, executions) in expected {
        assert!(lines.as_array().unwrap().contains(&json!([text, executions])), "{text}: {lines}");
    }
}

pub fn note(profile: &Value) -> &str {
    profile["notes"][0].as_str().unwrap_or_default()
}

#[test]
fn an_early_return() {
    let profile = counted(kernel(SAXPY), "MemoryDetail,Source");
    let (loaded, stored) = (("global_load_bytes", 8000), ("global_store_bytes", 4000));
    assert_metrics(&profile, &[loaded, stored, ("flops", 2000)]);
    assert_eq!(traffic(&profile), json!([["global", "x", 4000, 0], ["global", "y", 4000, 4000]]));
    assert_lines(
        &profile,
        &[("if (i >= n)", 1024), ("return;", 24), ("y[i] = a * x[i] + y[i];", 1000)],
    );
}

#[test]
fn barriers_and_local_memory() {
    let profile = counted(kernel("reduce 256 64 f256 f4 l256"), "MemoryDetail");
    let (groups, sums) = (4, 4 * 63);
    assert_metrics(&profile, &[("flops", sums), ("barriers", 256 * 7)]);
    let scratch = json!(["local", "scratch", 8 * sums + 4 * groups, 4 * sums + 1024]);
    assert_eq!(
        traffic(&profile),
        json!([["global", "in", 1024, 0], ["global", "out", 0, 16], scratch])
    );
}

#[test]
fn helpers_and_pointers_with_several_targets() {
    let profile = counted(kernel("helpers 64 16 f64 f64 f64"), "MemoryDetail,Source");
    let [a, b] = [4 * (64 * 3 + 48), 4 * (64 * 5 + 16)];
    assert_eq!(
        traffic(&profile),
        json!([["global", "a", a, 0], ["global", "b", b, 0], ["global", "out", 0, 256]])
    );
    assert_metrics(&profile, &[("flops", 64 * (3 + 5 + 2))]);
    assert_lines(&profile, &[("if (k == 5)", 64 * (3 + 6)), ("sum += from[k];", 64 * 8)]);
}

#[test]
fn vectors() {
    let profile = counted(kernel("vectors 64 16 f256 f256 f4"), "Roofline");
    let expected =
        json!([["constant", "c", 1024, 0], ["global", "a", 1024, 1024], ["global", "b", 768, 768]]);
    assert_eq!(traffic(&profile), expected);
    let expected = json!([["dot", 4, 448], ["mul", 4, 256], ["sqrt", 4, 256], ["div", 3, 192]]);
    assert_eq!(table(&profile, "operations", &["operation", "lanes", "flops"]), expected);
}

#[test]
fn atomics_async_copies_and_images() {
    let profile = counted(kernel("histogram 256 64 i256 i4"), "MemoryDetail");
    let counts = json!(["local", "counts", 1024 + 64, 1024 + 64]);
    assert_eq!(
        traffic(&profile),
        json!([["global", "bins", 64, 64], ["global", "in", 1024, 0], counts])
    );
    assert_metrics(&profile, &[("global_atomics", 16), ("local_atomics", 256)]);

    let profile = counted(kernel("staged 256 64 f256 f256 40"), "MemoryDetail");
    let tile = json!(["local", "tile", 4 * 32, 4 * 160]);
    assert_eq!(
        traffic(&profile),
        json!([["global", "in", 4 * 160, 0], ["global", "out", 0, 4 * 32], tile])
    );

    let profile = counted(kernel("pixels 16x16 4x4 m16 m16"), "MemoryDetail");
    assert_eq!(traffic(&profile), json!([["image", "in", 4096, 0], ["image", "out", 0, 4096]]));
}

#[test]
fn a_switch_structures_and_doubles() {
    let profile = counted(kernel("choices 64 8 f256 f256 f128"), "MemoryDetail,Source");
    let (loaded, values) = (16 * 16 + 8 * 8, json!(["global", "values", 0, 48 * 8]));
    assert_eq!(
        traffic(&profile),
        json!([["global", "in", loaded, 0], ["global", "out", 0, 256], values])
    );
    assert_metrics(&profile, &[("flops_fp64", 8)]);
    assert_lines(&profile, &[("out[i] = in[i];", 16), ("values[i] = 1;", 40)]);
}

#[test]
fn imbalance_between_work_groups() {
    let profile = counted(kernel("uneven 64 16 f64"), "Source");
    // A round has a product, a comparison, a division and two sums. Around them are four more.
    let of_group = |group: u64| 16 * (4 + 500 * group);
    let (least, most) =
        (("group_instructions_min", of_group(0)), ("group_instructions_max", of_group(3)));
    assert_metrics(&profile, &[least, most, ("instructions", (0..4).map(of_group).sum())]);
    assert_eq!(profile["metrics"]["group_imbalance"], 1504.0 / 754.0);
}

#[test]
fn work_groups_past_the_buffer_are_counted() {
    let launch = "saxpy 1000000 1 f1000000 f1000000 1.7 999999";
    let profile = profile_of(&kernel(launch), &["--aic-metrics=Source"]);
    assert_lines(&profile, &[("return;", 1), ("y[i] = a * x[i] + y[i];", 999_999)]);
    assert!(note(&profile).contains("of 1000000 work-items are past the buffer"), "{profile}");
}

#[test]
fn groups_in_three_dimensions_and_counters_past_the_room_for_planes() {
    // With 2^25 work-items, there is room for the low bytes of two counters.
    for (sizes, groups, items) in [("6x4x6 3x2x2", 12u64, 12), ("512x256x256 64x4x4", 32768, 1024)]
    {
        let program = kernel(&format!("blocks {sizes} i1"));
        let profile = profile_of(&program, &["--plugin=source"]);
        let (all, third) = (groups * items, groups.div_ceil(3) * items);
        let lines = [("sum += 1;", third), ("sum += 2;", all / 2), ("sum += 4;", items)];
        assert_lines(&profile, &lines);
        assert_eq!(profile["notes"], json!([]));
        let [least, most] = ["min", "max"]
            .map(|it| profile["metrics"][format!("group_instructions_{it}")].as_f64().unwrap());
        // Group 0 has two sums more than group 1.
        assert_eq!(most - least, (2 * items) as f64);
    }
}

#[test]
fn counts_past_32_bits() {
    let profile = profile_of(&kernel("long_loop 4 2 i4 2000000000"), &["--plugin=source"]);
    assert_lines(&profile, &[("sum += 3;", 2_000_000_000 * (1 + 2 + 3 + 4))]);
}

#[test]
fn strides_are_labelled_as_sampled() {
    let profile = counted(kernel("transpose 64x64 8x8 f4096 f4096 64"), "MemoryDetail");
    let strides = table(&profile, "strides", &["argument", "pattern", "item_stride"]);
    assert_eq!(strides, json!([["in", "contiguous", 4], ["out", "strided", 256]]));
    let labels = profile["tables"].as_array().unwrap().iter().map(|it| &it["sampled"]);
    assert_eq!(
        Value::from_iter(labels.cloned()),
        json!([null, null, {"recorded": 1024, "total": 8192}])
    );
}

#[test]
fn oclgrind_counts_the_same() {
    for launch in ["product 32x32 8x8 f1024 f1024 f1024 32", "reduce 256 64 f256 f4 l256", SAXPY] {
        let theirs = kernel(launch).in_script(r#"oclgrind --inst-counts "$0" "$@""#).bare().stdout;
        let count_of = |what: &str| -> u64 {
            let lines = theirs.lines().filter_map(|line| line.trim().split_once(" - "));
            let number = |(count, rest): (&str, &str)| {
                let bytes = rest.split_once(" (").and_then(|it| it.1.strip_suffix(" bytes)"));
                bytes.unwrap_or(count).parse::<u64>().unwrap()
            };
            lines.filter(|it| it.1.starts_with(what)).map(number).sum()
        };
        assert!(count_of("load global") > 0, "{theirs}");
        let flops = count_of("fadd") + count_of("fmul") + 2 * count_of("call llvm.fmuladd");
        let mut expected = vec![("flops", flops), ("barriers", count_of("call _Z7barrier"))];
        expected.extend([
            ("global_load_bytes", count_of("load global")),
            ("global_store_bytes", count_of("store global")),
        ]);
        let optimised =
            profile_of(&kernel(launch), &["--aic-metrics=MemoryDetail", "--count-optimized=on"]);
        assert_metrics(&optimised, &expected);
        expected.extend([
            ("local_load_bytes", count_of("load local")),
            ("local_store_bytes", count_of("store local")),
        ]);
        assert_metrics(&profile_of(&kernel(launch), &["--aic-metrics=MemoryDetail"]), &expected);
    }
}

#[test]
fn aliases_svm_and_a_driver_s_own_group_size() {
    let bytes = [("global_load_bytes", 8000), ("global_store_bytes", 4000)];
    for launch in ["saxpy 1024 0 f1024 @0 1.7 1000", "saxpy 1024 64 s1024 s1024 1.7 1000"] {
        assert_metrics(
            &profile_of(&kernel(launch), &["--aic-metrics=MemoryDetail,Source"]),
            &bytes,
        );
    }
    for program in ["replay_svm", "replay_buffers", "replay_images"] {
        let run = Program::opencl(program).unharmed(&[PROFILE_ALL, &["--plugin=memory"]].concat());
        for profile in run.list("profiles").iter().filter(|it| it["replayed"] == true) {
            let is_counted = profile["metrics"]["footprint_bytes"].is_number();
            // PoCL 3.1 has no image arrays in SPIR.
            assert!(
                is_counted
                    || profile["kernel"] == "layered"
                    || note(profile).contains("cannot be given to another"),
                "{profile}"
            );
        }
    }
}

#[test]
fn options_includes_linking_and_generic_pointers() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let main = "#include \"shared.h\"\r\nfloat part(global float *a);\r\n\
                kernel void k(global float *a) {\r\nfor (int i = 0; i < SHARED * N; i++) a[0] = part(a);\r\n}";
    let part = "float part(global float *a) {\nreturn a[1] + 1;\n}\n";
    let linked = format!("{}+{}", file("main.cl", main), file("part.cl", part));
    let profile = counted(kernel_in(linked, "-D N=2", "k 1 1 f2"), "Source");
    assert_lines(
        &profile,
        &[("return a[1] + 1;", 6), ("for (int i = 0; i < SHARED * N; i++) a[0] = part(a);", 7)],
    );

    // The cache must not serve what was built from the old header.
    let (main, options) = (
        file("bom.cl", &format!("\u{feff}{main}")),
        format!("-DN=1 -I{}", folder.path().display()),
    );
    for rounds in [4, 5] {
        file("shared.h", &format!("#define SHARED {rounds}\n{part}"));
        let profile = profile_of(&kernel_in(&main, &options, "k 1 1 f2"), &["--plugin=source"]);
        assert_lines(&profile, &[("return a[1] + 1;", rounds)]);
    }

    let generic = "void add(float *to) { *to += 1; }\nkernel void k(global float *a, local float *b) {\n\
                   float c = 0; b[0] = 0; add(a); add(a); add(b); add(&c); a[1] = b[0] + c; }";
    if let Some(program) =
        on_new_pocl(kernel_in(file("generic.cl", generic), "-cl-std=CL3.0", "k 1 1 f2 l4"))
    {
        let expected = json!([["global", "a", 8, 12], ["local", "b", 8, 8], ["private", "", 4, 4]]);
        assert_eq!(traffic(&profile_of(&program, &["--plugin=memory"])), expected);
    }
}

#[test]
fn a_program_given_as_spirv_needs_no_tools() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        r#"clang-15 -c -target spir64 -emit-llvm -O2 -Dinline= -o k.bc "$0" && llvm-spirv-15 k.bc"#;
    let mut build = Command::new("sh");
    build.args(["-c", script]).arg(workspace().join(KERNELS)).current_dir(&folder);
    assert_eq!(finish(start(&mut build)).status, 0);
    if let Some(program) = on_new_pocl(kernel_in(folder.path().join("k.spv"), "", SAXPY)) {
        let profile = profile_of(
            &program.env("KERNSCOPE_CLANG", "/missing"),
            &["--aic-metrics=MemoryDetail"],
        );
        assert_metrics(&profile, &[("global_load_bytes", 8000), ("flops", 2000)]);
    }
}

#[test]
fn a_kernel_that_cannot_be_counted_keeps_its_timing() {
    let missing = kernel(SAXPY).env("KERNSCOPE_CLANG", "/missing");
    for (program, reason) in [
        (kernel("fickle 64 0 i64"), "withheld: its output differs"),
        (kernel("fragile 1 1 i4"), "withheld: the process that ran it crashed"),
        (missing, "not instrumented: clang and llvm-spirv were not found"),
    ] {
        let profile = profile_of(&program, &["--aic-metrics=MemoryDetail"]);
        assert!(note(&profile).contains(reason), "{profile}");
        assert!(profile["replayed"] == true && profile["duration_ns"].is_u64());
        assert_eq!((&profile["metrics"], &profile["tables"]), (&json!({}), &Value::Null));
    }
}

#[test]
fn application_replay_has_a_start_for_instrumentation() {
    let run = kernel(SAXPY).under(&[
        "profile",
        "--replay-mode=application",
        "--repeat=2",
        "--plugin=operations",
    ]);
    assert_metrics(&run.report["profiles"][0], &[("flops", 2000)]);
    assert_eq!(run.report["profiles"][0]["samples_ns"].as_array().unwrap().len(), 2);
}

#[test]
fn ceilings_are_measured_once() {
    let cache = tempfile::tempdir().unwrap();
    let roofline = |launch| {
        let program = kernel(launch).env("KERNSCOPE_CACHE_DIR", cache.path());
        profile_of(&program, &["--aic-metrics=Roofline"])["roofline"].take()
    };
    let streaming = roofline("saxpy 8000000 64 f8000000 f8000000 1.7 8000000");
    let computing = roofline("uneven 4096 64 f4096");
    assert_eq!(
        (&streaming["nearest_roof"], &computing["nearest_roof"]),
        (&json!("memory"), &json!("fp32"))
    );
    let (first, second) = (&streaming["points"][0], &computing["points"][0]);
    assert_eq!((&first["operations"], &first["bytes"]), (&json!(16e6), &json!(96e6)));
    assert_eq!(first["peak_operation_rate"], second["peak_operation_rate"]);
}
