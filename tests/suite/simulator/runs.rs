//! Programs on softnpu's stand-in simulator, which gives each core of a launch a tenth as many
//! instructions as a block has nanoseconds.

use std::fs;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use softnpu::Runtime;

use super::results::{Files, export, names_in, only_run};
use crate::harness::{Program, Recorded, finish, kernscope, report, start, wait_until};
use crate::msprof_op::{Desk, addition};
use crate::softnpu::SOFTNPU;

const SOC: &str = "--soc-version=Ascend910B3";

/// With the simulator installed. It is a build of the stand-in runtime, so the real one has no part.
pub fn program(name: &str) -> Program {
    Program::ascend(name).on(&Runtime::StandIn).env("ASCEND_HOME_PATH", SOFTNPU.ascend_home())
}

/// As scripts choose a simulator without `--soc-version`.
fn with_simulator_on_path(program: Program, chip: &str) -> Program {
    let mut path =
        SOFTNPU.ascend_home().join("tools/simulator").join(chip).join("lib:").into_os_string();
    path.push(SOFTNPU.library_path(&Runtime::StandIn).unwrap());
    program.env("LD_LIBRARY_PATH", path)
}

fn simulate(program: &Program, options: &[&str]) -> Recorded {
    let run = program.under(&[&["profile", "simulator"], options].concat());
    assert_eq!(
        (run.finished.status, &run.finished.stdout),
        (0, &program.bare().stdout),
        "{}",
        run.finished.stderr
    );
    assert!(run.report["lost"] == 0 && run.report["partial"] == false, "{}", run.finished.stderr);
    run
}

/// For each launch: its folder, its kernel, and each core's name and instructions.
pub fn overview(report: &Value) -> Vec<String> {
    let launch = |launch: &Value| {
        let cores = launch["cores"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!(" {}={}", it["name"], it["instructions"]));
        format!("{} {}{}", launch["folder"], launch["kernel"], String::from_iter(cores))
            .replace('"', "")
    };
    report["simulations"].as_array().unwrap().iter().map(launch).collect()
}

fn has_logs(dump: &Path) -> bool {
    names_in(dump).iter().any(|name| name.ends_with(".dump"))
}

#[test]
fn each_launch_gets_its_own_logs_whether_streamed_or_in_files() {
    let metrics = "--aic-metrics=ResourceConflictRatio,PMSampling";
    let runs = ["--dump=off", "--dump=on"].map(|dump| {
        simulate(
            &program("simulated"),
            &[SOC, "--launch-count=3", "--kernel-name=add|matmul", metrics, dump],
        )
    });
    for (run, is_kept) in runs.iter().zip([false, true]) {
        assert_eq!(
            overview(&run.report),
            [
                "add_custom/0 add_custom core0.veccore0=500 core1.veccore0=500",
                "matmul_mix_aic/0 matmul core0.cubecore0=4000 core0.veccore0=4000 core0.veccore1=4000 \
             core1.cubecore0=4000 core1.veccore0=4000 core1.veccore1=4000",
                "add_custom/1 add_custom core0.veccore0=500 core1.veccore0=500 core2.veccore0=500",
            ]
        );
        assert_eq!(run.counts(), [("add_custom", 2), ("matmul", 1), ("setup", 1)].into());
        assert!(
            run.reasons().len() == 3
                && run
                    .list("simulations")
                    .iter()
                    .all(|it| it["stand_in"] == true && it["mhz"] == 1800)
        );
        assert_eq!(names_in(&run.folder()), ["add_custom", "matmul_mix_aic", "parts", "run.json"]);
        assert_eq!(has_logs(&run.folder().join("add_custom/1/dump")), is_kept);
    }
    // The kernel's address differs from run to run, and with it the cache misses.
    let [streamed, kept] = runs.each_ref().map(|run| {
        let files = Files(run.folder().join("matmul_mix_aic/0/simulator"));
        let mut rows = Vec::from_iter(
            files
                .rows("core1.veccore1", "instr")
                .iter()
                .map(|it| ["instr", "pipe", "call_count"].map(|name| it[name].clone())),
        );
        rows.sort();
        let rates = ["GM_TO_UB", "GM_TO_L1", "UB_TO_GM"].map(|name| {
            files
                .events("", name)
                .iter()
                .map(|it| it["args"]["throughput(MB/s)"].as_f64().unwrap())
                .sum::<f64>()
        });
        let misses = files
            .events("core0.cubecore0", "process_name")
            .iter()
            .any(|it| it["args"]["name"] == "CACHEMISS");
        assert!(misses && rates.iter().all(|&rate| rate > 0.0));
        (rows, rates)
    });
    assert_eq!(streamed, kept);
}

#[test]
fn the_dump_says_where_the_binary_lay_and_which_chip_it_was() {
    let run = simulate(&program("simulated"), &[SOC, "--kernel-name=add", "--dump=on"]);
    let (dump, files) = (run.folder().join("dump"), Files(run.folder().join("simulator")));
    assert!(files.csv("core0.veccore0", "instr").ends_with("core0.veccore0_instr_exe.csv"));
    let base = fs::read_to_string(dump.join("pc_start_addr.txt")).unwrap();
    // The binary has two markers of 256 bytes for each kernel, and this is its second.
    assert_eq!(
        files.column("addr")[0],
        (u64::from_str_radix(&base[2..], 16).unwrap() + 512).to_string()
    );
    assert!(fs::read(dump.join("aicore_binary.o")).unwrap().starts_with(b"\x7fELF"));
    assert_eq!(export(&run.folder(), &[]).simulation(), run.report["simulations"][0]);
}

#[test]
fn launches_are_selected_as_on_a_device() {
    let kernels = |program: &Program, options: &[&str]| {
        let run = simulate(program, &[&[SOC], options].concat());
        Vec::from_iter(
            run.list("simulations").iter().map(|it| it["kernel"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(kernels(&program("simulated"), &[]), ["setup"]);
    assert_eq!(kernels(&program("simulated"), &["--launch-skip-before-match=2"]), ["matmul"]);
    assert_eq!(
        kernels(&program("ranged"), &["--mstx=on", "--launch-count=9"]),
        ["producer", "consumer"]
    );

    let killed =
        program("simulated").arg("hang").under(&["profile", "simulator", SOC, "--kill=on"]);
    assert_eq!(
        (killed.finished.status, overview(&killed.report)),
        (0, vec![" setup core0.veccore0=100".to_owned()])
    );
    let unmatched = program("simulated").under(&["op", "simulator", SOC, "--kernel-name=absent"]);
    assert!(unmatched.finished.status == 1 && unmatched.notes().contains("No kernel name matched"));
}

#[test]
fn other_chips_and_overhead_use_the_files() {
    for (chip, option, expected) in [
        ("950", "--soc-version=Ascend950PR_9579", " setup core1.veccore0=100"),
        ("310P", "--soc-version=Ascend310P3", " setup core1=100"),
        ("A3", "--soc-version=Ascend910_9391", " setup core0.veccore0=100"),
    ] {
        let run = simulate(
            &program("simulated").on_chip(chip),
            &[option, "--aic-metrics=Overhead,ResourceConflictRatio"],
        );
        assert_eq!(overview(&run.report), [expected]);
        assert!(has_logs(&run.folder().join("dump")));
        assert!(!Files(run.folder().join("simulator")).events("", "ccu_time").is_empty());
    }
}

#[test]
fn the_program_finds_the_simulator_set_up() {
    let script = "echo ${LD_PRELOAD##*:} $TASK_QUEUE_ENABLE $GE_INIT_DISABLE ${ASCEND_RT_VISIBLE_DEVICES-none}; \
                  cat $CAMODEL_CONFIG_PATH/*; exec \"$0\" soc";
    let program = program("simulated").env("ASCEND_RT_VISIBLE_DEVICES", "1").in_script(script);
    let printed =
        program.under(&["profile", "simulator", SOC, "--aic-metrics=PMSampling"]).finished.stdout;
    let expected = "libruntime_camodel.so 0 1 none\n[CACHE]\r\ncache_enable                = 1\r\n\r\n\
                    [LOG]\r\nenable_list = [ \"mte_log\",\"instr_log\"]\r\nAscend910B3\n";
    assert!(printed.starts_with(expected), "{printed}");
}

#[test]
fn a_paused_run_simulates_nothing() {
    let run = program("simulated").under(&["profile", "simulator", SOC, "--paused"]);
    assert!(overview(&run.report).is_empty() && run.notes().contains("paused"), "{}", run.report);
}

#[test]
fn a_timeout_and_an_interrupt_leave_what_was_logged() {
    let stuck = program("simulated").arg("hang");
    for dump in ["--dump=off", "--dump=on"] {
        let options = ["op", "simulator", SOC, "--kernel-name=stuck", dump];
        let output = tempfile::tempdir().unwrap();
        let child = stuck.start_under(&options, output.path());
        let logs = if dump == "--dump=on" { "tmp_dump" } else { "tmp_dump/1" };
        wait_until(|| {
            let runs =
                names_in(output.path()).into_iter().filter(|name| name.starts_with("OPPROF"));
            runs.map(|run| output.path().join(run)).any(|run| {
                let log = || fs::read(run.join(logs).join("core1.veccore0.instr_log.dump"));
                run.join("tmp_dump/1/origin.json").exists()
                    && log().is_ok_and(|text| text.len() > 20_000)
            })
        });
        let order = finish(start(kernscope().current_dir(&output).args(["control", "profile"])));
        assert!(order.status == 1 && order.stderr.contains("only at the start"), "{order:?}");
        kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
        let finished = finish(child);
        assert!(
            finished.status == 130
                && finished.stdout.contains("stuck was not simulated to its end"),
            "{finished:?}"
        );
        assert!(
            report(output.path())["simulations"][0]["cores"][0]["instructions"].as_u64().unwrap()
                > 100
        );
    }
    let run = stuck.under(&["op", "simulator", SOC, "--kernel-name=stuck", "--timeout=5s"]);
    assert!(
        run.finished.status == 0 && run.notes().contains("stopped by --timeout"),
        "{:?}",
        run.finished
    );
    assert_eq!(overview(&run.report), [" stuck core0.veccore0=300"]);
}

#[test]
fn processes_stream_apart_and_mixed_files_are_reported() {
    let side_by_side = program("simulated").in_script("\"$0\" & \"$0\"; wait");
    let run = simulate(&side_by_side, &[SOC, "--kernel-name=add"]);
    assert_eq!(
        overview(&run.report),
        [0, 1].map(|n| format!("add_custom/{n} add_custom core0.veccore0=500 core1.veccore0=500"))
    );

    let script =
        "\"$0\" hang & until [ -e $CAMODEL_LOG_PATH/1 ]; do sleep 0.05; done; \"$0\"; kill $!";
    let run = program("simulated").in_script(script).under(&[
        "op",
        "simulator",
        SOC,
        "--kernel-name=stuck",
        "--dump=on",
    ]);
    assert!(
        run.finished.status == 1 && run.notes().contains("its files mix their launches"),
        "{:?}",
        run.finished
    );
}

#[test]
fn a_config_runs_on_the_simulator() {
    let desk = Desk::with(with_simulator_on_path(program("simulated"), "Ascend910B1"));
    let mut config = addition(&desk);
    fs::write(desk.path("c.json"), config.to_string()).unwrap();
    assert!(desk.op("simulator --config=c.json").stderr.contains("\"onboard\" is not for"));
    config["mode"] = json!("ca");
    fs::write(desk.path("c.json"), config.to_string()).unwrap();
    desk.succeeds("simulator --config=c.json");
    assert_eq!(
        overview(&report(desk.folder.path())),
        [" add_7 core0.veccore0=500 core1.veccore0=500 core2.veccore0=500"]
    );
    assert_eq!(
        fs::read(desk.path("msopt_test_result/small/z.bin")).unwrap(),
        fs::read(desk.path("sum.bin")).unwrap()
    );
}

#[test]
fn the_command_lines_of_public_scripts_give_what_they_read() {
    let desk = || Desk::with(with_simulator_on_path(program("simulated"), "Ascend910B2"));
    for (line, launches, cores) in [
        ("simulator --application=./app", 1, 1),
        ("simulator ./bin 256 512 1024 0", 1, 1),
        (
            "simulator --application=./app --kernel-name=matmul --launch-count=1 --soc-version=Ascend910B1 --timeout=300 --output=D",
            1,
            6,
        ),
        (
            "simulator --soc-version=Ascend910B3 --core-id=0 --launch-count=4 --timeout=5 --output=D python app.py 1",
            4,
            6,
        ),
        (
            "simulator --soc-version=Ascend910B2 --aic-metrics=PipeUtilization,ResourceConflictRatio --core-id=0 ./app",
            1,
            1,
        ),
    ] {
        let desk = desk();
        let console = desk.succeeds(line);
        assert_eq!(
            console.matches("core_name           duration_time(us)").count(),
            launches,
            "{line}"
        );
        assert_eq!(
            (desk.files("visualize_data.bin").len(), desk.files("trace.json").len()),
            (launches, launches + cores),
            "{line}"
        );
        assert_eq!(desk.files("core0.veccore0_").len(), 2 * launches, "{line}");
    }
    let desk = desk();
    desk.succeeds("simulator --dump=on --output=first ./app");
    for line in ["--output=D", "--output=E --soc-version=dav_3510 --aic-metrics=PipeUtilization"] {
        desk.succeeds(&format!("simulator --export=$(echo first/OPPROF_*)/dump {line}"));
    }
    for output in ["D", "E"] {
        let written = names_in(&only_run(&desk.path(output)).join("simulator"));
        assert!(
            ["trace.json", "visualize_data.bin"]
                .iter()
                .all(|name| written.iter().any(|it| it == name))
        );
    }
}

#[test]
fn bad_command_lines_and_missing_simulators_are_named() {
    let desk = Desk::with(program("simulated"));
    for (line, status, cause) in [
        ("simulator", 2, "APP"),
        ("simulator --aic-metrics=Default ./app", 2, "'Default' is not one of"),
        ("simulator --aic-metrics=TimelineDetail ./app", 2, "'TimelineDetail' is not one of"),
        ("simulator --warm-up=1 ./app", 2, "--warm-up"),
        ("simulator --top=1 ./app", 2, "--top"),
        ("simulator --plugin=memory ./app", 2, "--plugin"),
        ("simulator --timeout=2881 ./app", 2, "from 1 to 2880"),
        ("simulator --core-id='0|50' ./app", 2, "50"),
        ("simulator --soc-version=H100 ./app", 2, "no chip"),
        ("simulator --soc-version=Ascend910B1 --config=c.json", 2, "cannot be used with"),
        ("simulator --kernel-name=a --export=.", 2, "cannot be used with"),
        ("simulator --mstx-include=a ./app", 2, "needs --mstx on"),
        ("--core-id=0 ./app", 2, "needs the simulator"),
        ("--soc-version=Ascend910B1 ./app", 2, "--soc-version"),
        (
            "--aic-metrics=TimelineDetail --replay-mode=application ./app",
            2,
            "needs --replay-mode kernel",
        ),
        ("simulator ./app", 1, "name a chip with --soc-version"),
        ("simulator --soc-version=Ascend910B4 ./app", 1, "no simulator of the Ascend910B4"),
        ("simulator --soc-version=Ascend910B1 ./absent", 127, "cannot start"),
    ] {
        let finished = desk.op(line);
        assert!(
            finished.status == status && finished.stderr.contains(cause),
            "{line}: {finished:?}"
        );
    }
    assert!(desk.files("OPPROF").is_empty());
}
