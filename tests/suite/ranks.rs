//! Jobs of several ranks: under Open MPI on loopback, and with other launchers' variables.

use std::fs;
use std::path::Path;
use std::process::Child;

use serde_json::{Value, json};
use store::{ClockReading, Manifest, Membership, RunFolder, Ticket};

use crate::harness::*;
use crate::made_run::{MadePart, MadeRun};

pub const MPIRUN: &str = "mpirun --allow-run-as-root --oversubscribe --bind-to none \
    --mca plm isolated --mca oob_tcp_if_include lo --mca btl self";
/// Rank `r` launches `all` twice, and `only_r` twice.
const BY_RANK: &str = "exec \"$0\" all only_$OMPI_COMM_WORLD_RANK";
/// Rank 1 kills itself after 5 launches, once the others have made their 2.
const ONE_DIES: &str =
    "if [ $OMPI_COMM_WORLD_RANK != 1 ]; then \"$0\" grow; touch $MARKS/$$; exec sleep 60; fi
    until [ $(ls $MARKS | wc -l) = 2 ]; do sleep 0.05; done; exec \"$1\" finish kill";

fn named() -> Program {
    Program::opencl("named").on_null_driver()
}

/// `mpirun -n SIZE kernscope OPTIONS PROGRAM`.
fn start_each(size: u32, options: &[&str], program: &Program, output: &Path) -> Child {
    let (ours, size) = (kernscope(), size.to_string());
    let mut words = MPIRUN.split_whitespace();
    let mut command = std::process::Command::new(words.next().unwrap());
    command.args(words).args(["-n", &size]).arg(ours.get_program()).args(options);
    command.envs(ours.get_envs().filter_map(|(name, value)| Some((name, value?))));
    start(command.arg("--output").arg(output).args(program.words()).envs(program.variables()))
}

fn each(size: u32, options: &[&str], program: &Program) -> Recorded {
    let output = tempfile::tempdir().unwrap();
    let finished = finish(start_each(size, options, program, output.path()));
    assert_eq!(runs(output.path()).len(), 1, "{finished:?}");
    Recorded { finished, report: report(output.path()), output }
}

/// `kernscope OPTIONS mpirun -n SIZE PROGRAM`.
fn over_all(size: u32, options: &[&str], program: &Program) -> Recorded {
    program.clone().in_script(&format!("exec {MPIRUN} -n {size} \"$0\" \"$@\"")).under(options)
}

fn runs(output: &Path) -> Vec<Value> {
    let folders = fs::read_dir(output).unwrap().map(Result::unwrap);
    let shown = folders.filter(|it| !it.file_name().to_string_lossy().starts_with('.'));
    shown.map(|it| report(&it.path())).collect()
}

fn column(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[member].clone()).collect()
}

#[test]
fn the_ranks_of_mpirun_make_one_run_whichever_comes_first() {
    let program = named().in_script(BY_RANK);
    for run in [each(8, &["trace"], &program), over_all(8, &["trace"], &program)] {
        let Finished { status, stdout, stderr } = &run.finished;
        assert_eq!((*status, stdout), (0, &"done\n".repeat(8)), "{stderr}");
        assert_eq!(stderr.matches("saved in").count(), 1, "{stderr}");
        assert!(stderr.contains("straggler") && stderr.contains("one host clock"), "{stderr}");
        assert_eq!(
            (&run.report["partial"], &run.report["exit_status"]),
            (&json!(false), &json!(0))
        );
        assert_eq!(column(&run.report["ranks"], "rank"), json!([0, 1, 2, 3, 4, 5, 6, 7]));
        assert_eq!(column(&run.report["ranks"], "launches"), json!(vec![4; 8]));
        assert_eq!(column(&run.report["ranks"], "state"), json!(vec!["ok"; 8]));
        assert_eq!(column(&run.report["stragglers"], "kernel"), json!(["all"]));
        assert_eq!((run.counts()["all"], &run.report["clocks"]["error_ns"]), (16, &json!(0)));
        let own =
            run.launches().into_iter().filter(|row| row["name"] == format!("only_{}", row["rank"]));
        assert_eq!(own.count(), 16);
    }
}

#[test]
fn two_jobs_in_one_folder_do_not_mix() {
    let output = tempfile::tempdir().unwrap();
    let jobs = ["a", "b"].map(|name| start_each(3, &["trace"], &named().arg(name), output.path()));
    assert_eq!(jobs.map(|job| finish(job).status), [0, 0]);
    let runs = runs(output.path());
    assert_eq!(
        Vec::from_iter(runs.iter().map(|it| column(&it["kernels"], "launches"))),
        [json!([6]), json!([6])]
    );
}

#[test]
fn only_the_chosen_ranks_record_and_the_slow_one_is_named() {
    let script = "exec \"$0\" $((OMPI_COMM_WORLD_RANK == 2 ? 20000 : 10)) 3";
    let (program, options) = (Program::opencl("work").in_script(script), ["trace", "--ranks=0,2"]);
    for run in [each(3, &options, &program), over_all(3, &options, &program)] {
        assert_eq!((run.finished.status, run.finished.stdout.lines().count()), (0, 3));
        assert_eq!(column(&run.report["ranks"], "launches"), json!([6, 0, 6]));
        assert_eq!(column(&run.report["ranks"], "state"), json!(["ok", "excluded", "ok"]));
        let worst = &run.report["stragglers"][0];
        assert_eq!((&worst["kernel"], &worst["rank"]), (&json!("churn"), &json!(2)));
    }
}

#[test]
fn a_rank_that_dies_is_reported_and_the_others_are_whole() {
    for launch in [each, over_all] {
        let (marks, dying) = (tempfile::tempdir().unwrap(), Program::opencl("sudden_end"));
        let program = named().arg(&dying.words()[0]).env("MARKS", marks.path()).in_script(ONE_DIES);
        let run = launch(3, &["trace"], &program);
        assert_eq!(run.finished.status, 137, "{}", run.finished.stderr);
        assert_eq!(column(&run.report["ranks"], "launches"), json!([2, 5, 2]));
        assert_eq!(
            (&run.report["ranks"][1]["state"], &run.report["lost"]),
            (&json!("died"), &json!(0))
        );
        assert!(run.notes().contains("Rank 1 died"), "{}", run.notes());
    }
}

#[test]
fn a_rank_whose_kernscope_is_killed_leaves_a_partial_run() {
    let output = tempfile::tempdir().unwrap();
    for (rank, script) in [("0", "\"$0\" a"), ("1", "\"$0\" a; kill -9 $PPID")] {
        let program = named().env("KERNSCOPE_JOB", "j").env("WORLD_SIZE", "2").env("RANK", rank);
        finish(program.in_script(script).start_under(&["trace"], output.path()));
    }
    let run = report(output.path());
    assert_eq!(column(&run["ranks"], "state"), json!(["ok", "unclosed"]));
    assert!(run["partial"] == true && run["ranks"][0]["launches"] == 2);
}

#[test]
fn a_kernscope_on_each_host_keeps_the_ranks_of_its_own_launcher() {
    let script = "for own in 0 1; do TORCHELASTIC_RUN_ID=x WORLD_SIZE=4 \
                  RANK=$((OMPI_COMM_WORLD_RANK * 2 + own)) \"$0\" a; done";
    let run = each(2, &["trace", "--ranks=0,2-3"], &named().in_script(script));
    assert_eq!(column(&run.report["ranks"], "launches"), json!([2, 0, 2, 2]));
    assert_eq!(column(&run.report["ranks"], "state"), json!(["ok", "excluded", "ok", "ok"]));
}

#[test]
fn each_rank_profiles_into_its_own_folder() {
    let program = named().in_script(BY_RANK);
    let run = each(3, &["op", "--kernel-name=only_0|only_2"], &program);
    assert_eq!(run.finished.status, 0, "{}", run.finished.stderr);
    let profiles = &run.report["profiles"];
    assert_eq!(column(profiles, "kernel"), json!(["only_0", "only_2"]));
    assert_eq!(
        (column(profiles, "rank"), column(profiles, "folder")),
        (json!([0, 2]), json!(["rank0", "rank2"]))
    );
    assert!(run.folder().join("rank2/OpBasicInfo.csv").exists());
    assert_eq!(
        column(
            &over_all(3, &["profile", "--kernel-name=only_2"], &program).report["profiles"],
            "rank"
        ),
        json!([2])
    );

    let run = each(2, &["profile", "--kernel-name=absent"], &program);
    assert!(run.finished.status == 1 && run.notes().contains("No kernel name matched"));
    for option in ["--replay-mode=application", "--top=1"] {
        let refused = finish(start_each(2, &["profile", option], &program, run.output.path()));
        assert!(
            refused.status == 2 && refused.stderr.contains("before the launcher"),
            "{refused:?}"
        );
    }
}

#[test]
fn jobs_of_srun_and_torchrun_are_told_apart_and_a_missing_rank_is_named() {
    let srun = |rank: &str| {
        let step = named().env("SLURM_JOB_ID", "9").env("SLURM_STEP_ID", "0");
        step.env("SLURM_STEP_NUM_TASKS", "2").env("SLURM_PROCID", rank)
    };
    let torchrun = |rank: &str| {
        let job = named().env("TORCHELASTIC_RUN_ID", "none").env("MASTER_PORT", "29500");
        job.env("WORLD_SIZE", "2").env("RANK", rank)
    };
    let output = tempfile::tempdir().unwrap();
    let trace = |program: Program| finish(program.start_under(&["trace"], output.path())).status;
    // Under a name that recurs, a job that failed takes in no rank of the next.
    assert_eq!(trace(torchrun("0").arg("failed").in_script("\"$0\" \"$1\"; exit 3")), 3);
    let first = report(output.path());
    assert_eq!(column(&first["ranks"], "state"), json!(["died", "missing"]));
    assert!(
        first["partial"] == true && first["notes"].to_string().contains("rank 1 of 2 never joined")
    );
    for (rank, name) in [("1", "first"), ("1", "second"), ("0", "first"), ("0", "second")] {
        assert_eq!([torchrun(rank), srun(rank)].map(|it| trace(it.arg(name))), [0, 0]);
    }
    let totals = |run: &Value| {
        format!("{} {}", column(&run["kernels"], "name"), column(&run["kernels"], "launches"))
    };
    let mut found = Vec::from_iter(runs(output.path()).iter().map(totals));
    found.sort();
    let [failed, first, second] = [r#"["failed"] [2]"#, r#"["first"] [4]"#, r#"["second"] [4]"#];
    assert_eq!(found, [failed, first, first, second, second]);
}

#[test]
fn one_order_reaches_every_rank() {
    let (output, marks) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let script = "\"$0\" before; touch $MARKS/$$; until [ -e $MARKS/go ]; do sleep 0.05; done; sleep 1; \"$0\" after";
    let program = named().env("MARKS", marks.path()).in_script(script);
    let job = start_each(2, &["trace", "--paused"], &program, output.path());
    wait_until(|| fs::read_dir(marks.path()).unwrap().count() == 2);
    assert_eq!(
        finish(start(kernscope().args(["control", "--run"]).arg(output.path()).arg("resume")))
            .status,
        0
    );
    fs::write(marks.path().join("go"), "").unwrap();
    let run = Recorded { finished: finish(job), report: report(output.path()), output };
    assert_eq!(run.counts(), [("after", 4)].into());
}

#[test]
fn a_programs_own_workers_are_told_apart_by_process_and_physical_device() {
    let script = "for id in 1 3; do ASCEND_RT_VISIBLE_DEVICES=$id \"$0\" || exit; done";
    let run = Program::ascend("devices")
        .env("SOFTNPU_DEVICES", "4")
        .in_script(script)
        .unharmed(&["trace"]);
    assert_eq!(column(&run.report["ranks"], "devices"), json!([[1], [3]]));
    assert!(run.list("ranks").iter().all(|it| it["label"] == format!("pid {}", it["pid"])));
}

/// Four ranks on three hosts that were started at different times. In wall time, all launch at once.
pub fn on_three_hosts(parent: &Path, error_on_c: Option<u64>) {
    const WALL_NS: i64 = 1_000_000_000;
    let hosts = [
        ("a", 900, Some(10)),
        ("a", 901, Some(10)),
        ("<b>", 100, Some(200)),
        ("c", 500, error_on_c),
    ];
    for (rank, (host, origin_ns, error_ns)) in (0..).zip(hosts) {
        let readings = vec![ClockReading { origin_ns, error_ns }];
        let membership =
            Membership { rank, size: 4, host: host.into(), clock: host.into(), readings };
        let ticket = Ticket { job: "made".into(), job_recurs: false, membership };
        let manifest = Manifest::new(vec!["made".into()], None);
        let folder = RunFolder::join(parent, manifest.clone(), ticket).unwrap();
        // Closing it would read this machine's clock.
        let closed = Manifest { outcome: Some(Default::default()), ..folder.manifest().clone() };
        fs::write(folder.path().join("run.json"), serde_json::to_vec(&closed).unwrap()).unwrap();
        let start_ns = (WALL_NS - origin_ns / 100 * 100) as u64;
        MadeRun::of_rank(folder, rank).rank("cuda H100", |part: &mut MadePart| {
            let gemm_ns = [1000, 1100, 4000, 1300][rank as usize];
            for start_ns in [start_ns, start_ns + 10_000] {
                part.kernel(0, "gemm", 1, start_ns, gemm_ns);
                part.kernel(0, "ncclAllReduce", 1, start_ns + gemm_ns, 4500 - gemm_ns);
            }
        });
    }
}

#[test]
fn clocks_are_aligned_and_stragglers_equal_arithmetic() {
    let output = tempfile::tempdir().unwrap();
    on_three_hosts(output.path(), Some(3000));
    let summary = report(output.path());
    assert_eq!(column(&summary["clocks"]["hosts"], "shift_ns"), json!([800, 0, 400]));
    assert_eq!(summary["clocks"]["error_ns"], 3200);
    assert_eq!(column(&summary["devices"], "host"), json!(["<b>", "a", "a", "c"]));
    assert_eq!(column(&summary["devices"], "busy_ns"), json!(vec![9000; 4]));
    let figures = ["kernel", "rank", "collective", "mean_ns", "others_mean_ns", "lost_ns"];
    assert_eq!(
        json!(figures.map(|member| column(&summary["stragglers"], member))),
        json!([
            ["ncclAllReduce", "gemm"],
            [2, 2],
            [true, false],
            [500, 4000],
            [3400, 1100],
            [5800, 5800]
        ])
    );
    let rows = report_text(output.path(), &["--format=csv", "--launches"]);
    assert_eq!(rows.matches(",gemm,999999850,999999900,").count(), 4, "{rows}");
    assert!(report_text(output.path(), &[]).contains("to within 3.20 us"));

    let run = Path::new(summary["run"].as_str().unwrap());
    fs::write(run.join("rank3/run.json"), "{").unwrap();
    let damaged = report(run);
    assert!(damaged["partial"] == true && damaged["notes"].to_string().contains("for rank 3"));
    assert_eq!(column(&damaged["ranks"], "launches"), json!([4, 4, 4, 0]));

    on_three_hosts(output.path(), None);
    assert!(
        report_text(output.path(), &[])
            .contains("unknown error: no NTP or PTP keeps the time on c.")
    );
}
