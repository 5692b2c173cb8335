//! CUDA on a real GPU, with nvcc, ncu and a python3 that has the frameworks.
//! `cargo xtask test cuda_gpu -- --ignored` runs these, one at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::cuda::{ROUTES, check_routes};
use crate::harness::*;
use crate::on_demand::{Server, after_env, counts};

/// Only one process can hold the counters.
fn gpu() -> MutexGuard<'static, ()> {
    static GPU: Mutex<()> = Mutex::new(());
    GPU.lock().unwrap_or_else(PoisonError::into_inner)
}

fn built(name: &str) -> PathBuf {
    compile("nvcc", &format!("tests/programs/cuda/{name}.cu"), name, &["-arch=native", "-lcuda"])
}

fn framework(name: &str) -> Program {
    Program::at("python3").arg(workspace().join("tests/programs/cuda/frameworks.py")).arg(name)
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_route_is_seen_once_and_replayed() {
    let (_gpu, program) = (gpu(), Program::at(built("routes")));
    let [traced, profiled] = program.unharmed_in_both_modes(ROUTES);
    check_routes(&traced);
    check_routes(&profiled);
    assert_eq!(profiled.reasons(), [""; 9]);
    let in_range = |range: &serde_json::Value| (range["name"].clone(), range["launches"].clone());
    let mut ranges: Vec<_> = traced.list("ranges").iter().map(in_range).collect();
    ranges.sort_by_key(|range| range.1.as_u64());
    assert_eq!(ranges, [("direct".into(), 5.into()), ("graph".into(), 6.into())]);
    check_routes(&program.clone().arg("abruptly").unharmed(&["trace"]));

    let killed = program.under(&["profile", "--kill=on", "--kernel-name=cooperative"]);
    assert_eq!((killed.finished.status, &*killed.finished.stdout), (0, ""));
    assert_eq!((killed.reasons(), killed.counts()["plain"]), (vec![""], 5));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn replay_changes_no_result_and_declines_what_it_cannot_undo() {
    let _gpu = gpu();
    let names = "--kernel-name=in_|uses|through|hidden|on_|table|prints";
    let run = Program::at(built("replay")).unharmed(&["profile", "--launch-count=20", names]);
    assert_eq!(run.finished.stdout, "once\n5 1 1 1 5 2 1 1 1\n");
    let reasons = run.reasons();
    assert_eq!(reasons[..6], [""; 6]);
    assert!(reasons[6..9].iter().all(|reason| reason.contains("host memory")), "{reasons:?}");
    assert_eq!(reasons[9], "it may call printf");
    let counted = run.list("profiles")[..6].iter().map(|it| &it["metrics"]["warp_instructions"]);
    assert!(counted.into_iter().all(|count| count.as_f64() > Some(0.0)), "{}", run.finished.stderr);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn counters_equal_arithmetic_and_agree_with_nsight_compute() {
    let (_gpu, roofs) = (gpu(), built("roofs"));
    let options = ["profile", "--launch-count=3", "--aic-metrics=Roofline,Occupancy"];
    let run = Program::at(&roofs).unharmed(&options);
    println!("{}", run.finished.stderr);
    let profiles = run.list("profiles");
    crate::cuda::check_roofs(profiles);

    let names: Vec<_> = profiles[0]["counters"].as_object().unwrap().keys().cloned().collect();
    let mut ncu = Program::at("ncu").arg("--metrics").arg(names.join(","));
    for word in ["--clock-control=none", "--csv", "--print-units=base"] {
        ncu = ncu.arg(word);
    }
    let printed = ncu.arg(&roofs).bare().stdout;
    let table = &printed[printed.find("\"ID\"").expect(&printed)..];
    let (mut compared, mut apart) = (0, Vec::new());
    for row in csv::Reader::from_reader(table.as_bytes()).deserialize() {
        let row: BTreeMap<String, String> = row.unwrap();
        let (name, profile) = (&row["Metric Name"], &profiles[row["ID"].parse::<usize>().unwrap()]);
        let theirs: f64 = row["Metric Value"].replace(',', "").parse().unwrap();
        let ours = profile["counters"][name].as_f64().unwrap();
        compared += 1;
        // ncu prints two decimals.
        if (ours - theirs).abs() > 0.05 * theirs + 0.01 {
            println!("{} {name}: {ours} against {theirs}", profile["kernel"]);
            // Rare stalls, and the few writes that leave the cache early, are chance events.
            let whole = match name.as_str() {
                "dram__bytes_write.sum" => &profile["metrics"]["global_store_bytes"],
                it if it.contains("stalled") => &profile["counters"]["smsp__warps_active.sum"],
                _ => &0.into(),
            };
            apart.push(ours.max(theirs) < 0.15 * whole.as_f64().unwrap());
        }
    }
    println!("{compared} values compared, {} apart by over 5%", apart.len());
    assert!(compared == 3 * names.len() && apart.into_iter().all(|is_chance| is_chance));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_matrix_product_has_its_operations_on_the_tensor_cores() {
    let _gpu = gpu();
    let options = ["profile", "--launch-skip=1", "--aic-metrics=Roofline"];
    let run = framework("matmul").unharmed(&options);
    println!("{}", run.finished.stderr);
    let profile = &run.list("profiles")[0];
    let over = profile["metrics"]["flops_tensor"].as_f64().unwrap() / (2.0 * 8192f64.powi(3));
    // Tiles that overhang the matrix compute too.
    assert!((1.0..1.05).contains(&over), "{profile}");
    assert_eq!(profile["roofline"]["bound"], "compute");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn frameworks_have_the_counts_of_torch_profiler_and_survive_replay() {
    let _gpu = gpu();
    for name in ["torch", "triton", "cupy", "jax"] {
        let counted = framework(name).arg("count").bare();
        let (result, theirs) = counted.stdout.trim().split_once('\n').expect(&counted.stderr);
        let theirs: Vec<u64> = serde_json::from_str(theirs).unwrap();
        for mode in [&["trace"][..], &["profile", "--launch-count=50", "--aic-metrics=Memory"]] {
            let run = framework(name).under(mode);
            let mut ours: Vec<_> = run.counts().into_values().collect();
            ours.sort();
            let reasons = run.reasons();
            let declined: Vec<_> = reasons.iter().filter(|it| !it.is_empty()).collect();
            println!("{name} {mode:?}: {ours:?}; of {}, declined {declined:?}", reasons.len());
            let context = &run.finished.stderr;
            assert_eq!((run.finished.stdout.trim(), &ours), (result, &theirs), "{context}");
            assert!(run.report["lost"] == 0 && run.report["partial"] == false, "{context}");
            assert!(declined.len() * 4 <= reasons.len(), "{context}");
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_program_with_its_own_profiler_keeps_it_and_the_run_says_so() {
    let _gpu = gpu();
    for (when, mode) in [("count", MODES[0]), ("midway", MODES[0]), ("midway", MODES[1])] {
        let program = framework("triton").arg(when);
        let (bare, run) = (program.bare(), program.under(mode));
        assert_eq!((run.finished.status, &run.finished.stdout), (0, &bare.stdout), "{bare:?}");
        assert!(run.report["partial"] == true, "{}", run.finished.stderr);
        assert!(run.finished.stderr.contains("uses CUPTI itself"), "{}", run.finished.stderr);
        assert_eq!(run.counts().get("bump"), (when == "midway").then_some(&3));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn timing_arrives_while_another_process_holds_the_counters() {
    let (_gpu, roofs, output) = (gpu(), built("roofs"), tempfile::tempdir().unwrap());
    // It has not reached its count, so it keeps them until its stdin closes.
    let script = "import cupy; cupy.zeros(4) + 1; print(flush=True); open(0).read()";
    let holder = Program::at("python3").arg("-c").arg(script);
    let mut holder = holder.start_under(&["profile", "--launch-count=9"], output.path());
    std::io::Read::read_exact(holder.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let run = Program::at(roofs).unharmed(&["profile"]);
    assert_eq!(finish(holder).status, 0);
    let profile = &run.list("profiles")[0];
    assert_eq!(profile["samples_ns"].as_array().unwrap().len(), 10);
    assert!(profile["notes"][0].as_str().unwrap().starts_with("No counters"), "{profile}");
    println!("{}", profile["notes"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_server_is_paused_resumed_and_profiled_while_it_runs() {
    let (_gpu, program) = (gpu(), Program::at(built("server")));
    let mut server =
        Server::of(&program, |it, output| after_env(it, output, "--paused").start_bare());
    server.ask("abg");
    server.tell("resume");
    server.ask("agg");
    server.tell("pause");
    server.ask("abg");
    server.tell("profile --kernel-name=beta --launch-count=2 --repeat=3 --aic-metrics=Memory");
    server.ask("bb");
    let (report, _output) = server.end();
    assert_eq!(counts(&report), [("alpha", 1), ("beta", 2), ("in_graph", 2)]);
    let profiles = report["profiles"].as_array().unwrap().iter();
    let stored = Vec::from_iter(profiles.map(|it| it["metrics"]["global_store_bytes"].as_f64()));
    // One sector.
    assert_eq!(stored, [Some(32.0); 2], "{report}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_application_is_replayed_and_the_costliest_kernel_is_found_again() {
    let (_gpu, roofs) = (gpu(), Program::at(built("roofs")));
    let run = roofs.under(&["profile", "--replay-mode=application", "--launch-count=3"]);
    assert_eq!((run.finished.status, &run.finished.stdout), (0, &roofs.bare().stdout.repeat(3)));
    let samples = run.list("profiles").iter().map(|it| it["samples_ns"].as_array().unwrap().len());
    assert!(samples.eq([3; 3]), "{}", run.finished.stderr);

    // The transposition moves 32 MiB, and saxpy 768 MiB.
    let run = roofs.under(&["profile", "--top=2"]);
    let chosen =
        Vec::from_iter(run.list("profiles").iter().map(|it| it["kernel"].as_str().unwrap()));
    assert_eq!((chosen, run.reasons()), (vec!["saxpy", "polynomial"], vec![""; 2]));
}
