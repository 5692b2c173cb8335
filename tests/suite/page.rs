//! The HTML page, in Chromium. `browse.py` also fails on any error, dialog or request.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::ascend_profile;
use crate::exports::{export, read_with, with_awkward_names};
use crate::harness::*;
use crate::made_run::MadeRun;
use crate::shared_data::shared_data;

const NAMES: &str = "read #kernels td > button";

pub fn browse(run: &Path, steps: &[&str]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    report_text(run, &["-o", folder.path().join("page.html").to_str().unwrap()]);
    let answers = read_with("browse.py", folder.path(), &[&["page.html"], steps].concat());
    answers.as_array().unwrap().clone()
}

#[track_caller]
pub fn says(answer: &Value, text: &str) {
    let texts = answer.as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    assert!(texts.collect::<Vec<_>>().join("\n").contains(text), "{text:?} is not in {answer}");
}

#[test]
fn a_trace_opens_on_the_answer_and_is_explored_by_keyboard() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = MadeRun::new(folder.path());
    run.rank("cuda H100", |part| {
        for start_ns in (1..=10).map(|step| step * 1_000_000 + 50) {
            part.range("step", start_ns - 50, 500_000);
            part.kernel(0, "gemm", 64, start_ns, 300_000);
            (3..5).for_each(|at| part.kernel(0, "add", 8, start_ns + at * 100_000, 50_000));
        }
    });
    run.close();
    let steps = [
        &["read .legend > *", "read .findings li", NAMES][..],
        &["focus #kernels th:nth-child(2) button", "press Enter", NAMES],
        &["press /", "type GEM", NAMES, "focus #kernel0", "press Enter", "read tr.opened"],
        &[
            "focus canvas",
            "press ArrowRight",
            "press ArrowDown",
            "press ArrowRight",
            "read #timeline .status",
        ],
        &[
            "press Enter",
            "press w",
            "read #timeline-span",
            "press ArrowDown",
            "read #timeline .status",
        ],
        &["click header button", "ask getComputedStyle(document.body).backgroundColor"],
    ];
    let answers = browse(folder.path(), &steps.concat());
    // From the first start to the last end are 9.45 ms.
    let shares =
        ["gemm", "3.00 ms", "31.7%", "add", "1.00 ms", "10.6%", "idle", "5.45 ms", "57.7%"];
    assert_eq!(answers[0], json!(shares));
    says(&answers[1], "idle 58% of the timeFor 100% of that, the next work had not been launched");
    says(&answers[1], "gemm takes 75% of kernel time");
    says(&answers[1], "kernscope profile --top 2");
    let [gemm, add] = ["gemm \u{2002}64", "add \u{2002}8"];
    assert_eq!(answers[2..5], [json!([gemm, add]), json!([add, gemm]), json!([gemm])]);
    says(&answers[5], "launches by duration");
    says(&answers[6], "add for 50.0 µs at 300,050 ns");
    says(&answers[7], "37.5 µs in view");
    says(&answers[8], "idle for 50.0 µs at 350,050 ns");
    assert_eq!(answers[9], "rgb(17, 20, 25)");
}

#[test]
fn a_gpus_profile_has_its_charts() {
    let steps = [
        "read #launches h3",
        "read #launches svg text",
        "focus .choices input",
        "press ArrowRight",
        "read .launch",
        "press ArrowRight",
        "read .launch li",
    ];
    let answers = browse(&workspace().join("tests/fixtures/cuda/roofs"), &steps);
    let titles = ["Roofline", "Memory", "Pipe use", "What the threads wait for", "Balance"];
    assert_eq!(answers[0].as_array().unwrap()[1..], titles);
    // saxpy reads two arrays of 64 Mi floats, and writes one.
    ["512 MiB", "256 MiB", "fp32 66.5"].iter().for_each(|text| says(&answers[1], text));
    says(&answers[2], "Compute bound, at 97% of the fp32 peak.");
    // Its tile is written by rows in one pass, and read by columns in 32.
    says(&answers[3], "17 passes");
}

#[test]
fn an_npus_dump_has_its_charts() {
    let Some(data) = shared_data() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut export = kernscope();
    export
        .args(["profile", "--export"])
        .arg(data.join("oracle/910b-mix"))
        .arg("--output")
        .arg(folder.path());
    assert_eq!(finish(start(&mut export)).status, 0);
    let answers =
        browse(folder.path(), &["read .launch", "focus select", "press ArrowDown", "read .keys"]);
    for text in
        ["GM Read + Write peak", "L0A", "UB", "AIV MTE2", "The busiest of 4 is AIC block 1.0"]
    {
        says(&answers[0], text);
    }
    says(&answers[1], "Write to L0A peak");
}

#[test]
fn a_simulated_profile_is_marked_and_has_its_charts() {
    let run = ascend_profile::program("named").arg("2").arg("mixed").under(&["profile", "--top=1"]);
    let answers =
        browse(run.output.path(), &["read header .badge", "read .launch li", "read #launches h3"]);
    assert_eq!(answers[0], json!(["SIMULATED"]));
    says(&answers[1], "Chose mixed");
    says(&answers[2], "Memory\nPipe use\nBalance");
}

#[test]
fn an_instrumented_launch_has_its_source_and_arguments() {
    let source = workspace().join("tests/programs/kernels/counted.cl");
    let words = ["transpose", "", "64x64", "8x8", "f4096", "f4096", "64"];
    let program = words.into_iter().fold(Program::opencl("run_kernel").arg(source), Program::arg);
    let run = program.under(&["profile", "--aic-metrics=Source,MemoryDetail"]);
    let answers =
        browse(run.output.path(), &["read .source", "read #launches svg text", "read .launch"]);
    says(&answers[0], "get_global_id(0)");
    says(&answers[1], "global\nKernel\nin\nout\n16.0 KiB\n16.0 KiB");
    ["is strided", "busiest work-group", "strides (sampled"]
        .iter()
        .for_each(|it| says(&answers[2], it));
}

#[test]
fn names_stay_text_and_an_empty_run_says_why() {
    let answers = browse(with_awkward_names().output.path(), &[NAMES, "read img"]);
    for name in ["</script><img src=x onerror=alert(1)><!--", "line\\r\\nbreak", "核函数 ${x}"] {
        says(&answers[0], name);
    }
    assert_eq!(answers[1], json!([]));
    let empty = Program::at("true").under(&["trace"]);
    says(&browse(empty.output.path(), &["read .note"])[0], "no runtime");
}

#[test]
fn a_run_of_many_launches_names_and_ranks_stays_small_and_adds_up() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = MadeRun::new(folder.path());
    for rank in 0..40 {
        run.rank("cuda H100", |part| {
            for step in 0..5000 {
                let name = if step < 100 {
                    format!("{rank}_{step}{}", "<".repeat(300))
                } else {
                    "k".into()
                };
                part.kernel(0, &name, 1, 1000 + step * step, 1 + step);
            }
        });
    }
    run.close();
    let page = fs::read_to_string(export(folder.path(), "page.html", &[])).unwrap();
    assert!(page.len() < 5_000_000, "{}", page.len());
    let data = page.split("id=\"data\">").nth(1).unwrap().split("</script>").next().unwrap();
    let data: Value = serde_json::from_str(data).unwrap();
    let (mut launches, mut busy_ns) = (0, 0);
    for group in data["timeline"]["groups"]["shown"].as_array().unwrap() {
        let mut numbers =
            group["lanes"][0][1].as_array().unwrap().iter().map(|it| it.as_u64().unwrap());
        while let Some(length_ns) = numbers.nth(1) {
            let count = numbers.nth(1).unwrap();
            launches += count;
            busy_ns += if count > 1 { numbers.next().unwrap() } else { length_ns };
        }
    }
    assert_eq!((launches, busy_ns), (40 * 5000, 40 * 5000 * 5001 / 2));
    let answers = browse(folder.path(), &["read main"]);
    ["more kernels are left out", "is merged"].iter().for_each(|text| says(&answers[0], text));
}

#[test]
fn a_job_shows_its_ranks_clocks_and_stragglers() {
    let folder = tempfile::tempdir().unwrap();
    crate::ranks::on_three_hosts(folder.path(), Some(3000));
    let answers = browse(folder.path(), &["read #ranks", "read .findings"]);
    says(&answers[1], "gemm takes 3.6 times as long on rank 2");
    let texts = ["to within 3.20 us", "rank 2 (waited for)", "rank 2<b>"];
    texts.iter().for_each(|text| says(&answers[0], text));
}
