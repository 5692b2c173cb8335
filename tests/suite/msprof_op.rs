//! Scripts that were written for `msprof op`: their command lines, and what they read afterwards.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::ascend_profile::{program, table};
use crate::harness::*;
use crate::shared_data::shared_data;
use crate::simulator::results::names_in;

/// A working directory, in which `./app`, `bin` and `python` all start one Ascend program.
pub struct Desk {
    pub folder: TempDir,
    program: Program,
}

impl Desk {
    pub fn with(program: Program) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["app", "bin", "python", "python3"] {
            program.write_as_script(&folder.path().join(name));
        }
        Self { folder, program }
    }

    /// `times` launches of each of `names`.
    pub fn of(times: &str, names: &[&str]) -> Self {
        Self::with(names.iter().fold(program("named").arg(times), Program::arg))
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// With kernscope, the desk's programs and stand-ins for launchers on the `PATH`.
    pub fn shell(&self, script: &str) -> Finished {
        let first = [workspace().join("tests/programs/launchers"), self.path(""), build_folder()];
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths(first.into_iter().chain(env::split_paths(&path))).unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-c", script]).env("PATH", path).env("LOCAL_MPIRUN", crate::ranks::MPIRUN);
        shell.envs(kernscope().get_envs().filter_map(|(name, value)| Some((name, value?))));
        finish(start(shell.envs(self.program.variables()).current_dir(&self.folder)))
    }

    /// `line` is what follows `msprof op` in a shell script.
    pub fn op(&self, line: &str) -> Finished {
        self.shell(&format!("exec kernscope op {line}"))
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> String {
        let finished = self.op(line);
        assert_eq!(finished.status, 0, "{line}: {}", finished.stderr);
        assert!(finished.stdout.ends_with("Op profiling finish. Welcome to next use.\n"));
        finished.stdout
    }

    /// As a recursive glob for `<start>*` finds them.
    pub fn files(&self, start: &str) -> Vec<PathBuf> {
        let all =
            walkdir::WalkDir::new(&self.folder).sort_by_file_name().into_iter().map(Result::unwrap);
        all.filter(|it| it.file_name().to_string_lossy().starts_with(start))
            .map(|it| it.into_path())
            .collect()
    }

    fn durations(&self) -> Vec<String> {
        self.files("OpBasicInfo")
            .iter()
            .map(|file| table(file)[0]["Task Duration(us)"].clone())
            .collect()
    }
}

#[test]
fn one_launch_fills_the_root_of_its_folder() {
    for (line, parent) in [
        ("--output=msprof ./app 16 1024", "msprof"),
        ("--application=./app", ""),
        ("--kernel-name=\"main_kernel\" --output=./log python x.py", "log"),
    ] {
        let desk = Desk::of("2", &["main_kernel"]);
        let console = desk.succeeds(line);
        let [run] = &desk.files("OPPROF_")[..] else { panic!("{line}") };
        assert_eq!(run.parent().unwrap(), desk.path(parent));
        let expected = "ArithmeticUtilization.csv L2Cache.csv Memory.csv MemoryL0.csv MemoryUB.csv OpBasicInfo.csv \
                        PipeUtilization.csv ResourceConflictRatio.csv dump launch.json parts run.json visualize_data.bin";
        assert_eq!(names_in(run).join(" "), expected);
        assert!(run.join("dump/DeviceProf1.bin").exists());
        assert!(
            fs::read_to_string(run.join("dump/op_basic_info.txt"))
                .unwrap()
                .contains("Run Soc Version=Ascend910B")
        );
        assert!(
            console.contains(&format!("Profiling results saved in {}\n", run.display())),
            "{console}"
        );
        assert!(console.contains("Profiling running finished. All task success."));
    }
}

#[test]
fn several_launches_are_numbered_without_gaps() {
    let groups = "BasicInfo,PipeUtilization,ArithmeticUtilization,Memory,MemoryUB,MemoryL0,L2Cache,ResourceConflictRatio";
    for (line, count) in [
        ("--kernel-name=main --output=D --launch-count=10 --warm-up=5 python x.py".into(), 10),
        (
            format!(
                "--kernel-name=main --launch-count=15 --warm-up=5 --dump=off --aic-metrics={groups} python bench.py"
            ),
            15,
        ),
    ] {
        let desk = Desk::of("20", &["other", "main"]);
        desk.succeeds(&line);
        assert_eq!(desk.durations(), vec!["5.000000"; count]);
        let launches = desk.files("OPPROF_")[0].join("main");
        assert!((0..count).all(|n| names_in(&launches.join(n.to_string())).len() == 11));
    }
}

#[test]
fn the_console_has_the_lines_that_scripts_match() {
    for line in [
        "--kernel-name=QuantFlashAttn --warm-up=3 --launch-count=1 --kill=on --output=D python3 x.py",
        "--kernel-name=Quant python3 bench.py --operator-file F --bench 5",
    ] {
        let console = Desk::of("3", &["QuantFlashAttn"]).succeeds(line);
        assert!(console.contains("\tTask Duration(us): 5.000000\n\tBlock Dim: 1\n"), "{console}");
    }
    let desk = Desk::with(Program::opencl("in_place"));
    assert!(desk.succeeds("./app").contains("Task Duration(us): ") && desk.durations().len() == 1);
}

#[test]
fn application_replay_lines() {
    let desk = Desk::of("600", &["first", "second"]);
    desk.succeeds(
        "--application=\"python x.py --mode profile\" --output=D --aic-metrics=BasicInfo --launch-count=5000 \
         --warm-up=0 --replay-mode=application --kill=off",
    );
    assert!(desk.durations() == ["5.000000"; 1200] && desk.files("PipeUtilization").is_empty());

    let desk = Desk::of("16", &["_Z5megakPhS__mix_aic"]);
    let console = desk.succeeds(
        "--aic-metrics=Roofline --replay-mode=application --kernel-name=_Z5megakPhS__mix_aic --output=D \
         --launch-count=15 --warm-up=0 python x.py",
    );
    assert_eq!(
        [
            console.matches("RoofLine Summary Report").count(),
            console.matches("Op Name: megak\n").count()
        ],
        [15; 2]
    );

    let desk = Desk::of("32", &["K"]);
    desk.succeeds(
        "--aic-metrics=L2Cache,Memory --replay-mode=application --warm-up=0 --kernel-name=K --launch-count=31 \
         --output=D --application=\"bin 8 4 0\"",
    );
    assert_eq!(["L2Cache_", "Memory_", "MemoryUB"].map(|it| desk.files(it).len()), [31, 31, 0]);
}

#[test]
fn kernel_scale_occupancy_and_a_link_named_msopprof() {
    let desk = Desk::with(program("in_place"));
    let console = desk.succeeds(
        "--aic-metrics=KernelScale,Roofline,Occupancy --mstx=false --kill=false python x.py",
    );
    assert!(
        console.contains("RoofLine Summary Report") && desk.files("PipeUtilization").len() == 1
    );

    symlink(kernscope().get_program(), desk.path("msopprof")).unwrap();
    let linked = |argument| {
        finish(start(Command::new(desk.path("msopprof")).arg(argument).current_dir(&desk.folder)))
    };
    assert!(linked("./app").stdout.contains("Op Name: in_place"));
    assert!(
        linked("--help").stdout.contains("--aic-metrics") && linked("-v").stdout.contains("0.1.0")
    );
}

#[test]
fn what_cannot_go_together_is_refused_before_anything_runs() {
    let desk = Desk::of("1", &["K"]);
    for (line, told) in [
        ("--replay-mode=range ./app", "--mstx on"),
        ("--replay-mode=range --mstx=on --aic-metrics=Source ./app", "instrument the kernel"),
        ("--kernel-name=K --export=D", "cannot be used with"),
        ("--config=c.json ./app", "cannot be used with"),
        ("--config=c.json --export=D", "cannot be used with"),
        ("--dump=on ./app", "--dump on needs"),
        ("--kill=yes ./app", "invalid value"),
        ("--application=' '", "names no program"),
        ("--warm-up=1", "required"),
    ] {
        let finished = desk.op(line);
        assert!(finished.status == 2 && finished.stderr.contains(told), "{line}: {finished:?}");
    }
    assert!(desk.files("OPPROF_").is_empty());
}

#[test]
fn our_dumps_export_to_the_same_files() {
    let desk = Desk::of("2", &["mixed"]);
    desk.succeeds("--output=first --launch-count=2 ./app");
    desk.succeeds("--output=second --export=first");
    let texts =
        Vec::from_iter(desk.files("Memory_").iter().map(|it| fs::read_to_string(it).unwrap()));
    assert!(texts.len() == 4 && texts[..2] == texts[2..]);
    let [first, second] =
        ["first", "second"].map(|it| report(&desk.path(it))["profiles"][1].clone());
    for member in ["kernel", "folder", "samples_ns", "metrics", "simulated"] {
        assert_eq!(first[member], second[member]);
    }
    let missing = desk.op("--export=app");
    assert!(missing.status == 1 && missing.stderr.contains("dump"), "{missing:?}");
}

#[test]
fn a_real_dump_of_msopprofs_exports() {
    let Some(data) = shared_data() else { return };
    let desk = Desk::with(Program::at("true"));
    symlink(data.join("hamming-910B3/ok/dump"), desk.path("dump")).unwrap();
    assert!(
        desk.succeeds("--export dump --aic-metrics Memory")
            .contains("Task Duration(us): 152.300003")
    );
    let report = report(desk.folder.path());
    assert_eq!(
        (&report["profiles"][0]["duration_ns"], &report["simulated"], &report["notes"]),
        (&152_300.into(), &false.into(), &json!([]))
    );
    assert!(desk.files("Memory").len() == 1);
}

/// Writes the files of an addition of 8 numbers, and gives its config.
pub fn addition(desk: &Desk) -> Value {
    let floats =
        |factor: f32| Vec::from_iter((0..8).flat_map(|n| (factor * n as f32).to_le_bytes()));
    assert_eq!(Program::ascend("write_kernel").arg(desk.path("add.o")).bare().status, 0);
    fs::write(desk.path("x.bin"), floats(1.0)).unwrap();
    fs::write(desk.path("y.bin"), floats(10.0)).unwrap();
    fs::write(desk.path("sum.bin"), floats(11.0)).unwrap();
    fs::write(desk.path("tiling.bin"), 8u64.to_le_bytes()).unwrap();
    let input = |name| json!({"param_type": "input", "name": name, "type": "float32", "shape": [2, 4], "data_path": format!("{name}.bin")});
    json!({
        "kernel_name": "add_7", "kernel_path": "add.o", "magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC", "mode": "onboard",
        "blockdim": 3, "device_id": 1,
        "test_cases": [{"case_name": "small", "param_desc": [
            {"param_type": "tiling", "tiling_data_size": 8, "tiling_data_path": "tiling.bin"},
            {"param_type": "output", "name": "z", "type": "float32", "shape": [8]},
            input("x"),
            {"param_type": "workspace", "user_workspace_size": 64},
            input("y"),
        ]}],
    })
}

#[test]
fn a_config_runs_one_kernel_and_writes_its_outputs() {
    for by_key in [false, true] {
        let desk = Desk::of("0", &[]);
        let mut config = addition(&desk);
        config["tiling_key"] = by_key.then_some(7).into();
        let as_windows_saves_it = format!("\u{feff}{config:#}").replace('\n', "\r\n");
        fs::write(desk.path("c.json"), as_windows_saves_it).unwrap();
        let console = desk.succeeds("--config=c.json --aic-metrics=Memory");
        assert!(
            console.contains("15.000000\n\tBlock Dim: 3\n") && console.contains("Device Id: 1"),
            "{console}"
        );
        assert_eq!(
            fs::read(desk.path("msopt_test_result/small/z.bin")).unwrap(),
            fs::read(desk.path("sum.bin")).unwrap()
        );
    }
}

#[test]
fn a_bad_config_names_the_field_and_the_cause() {
    let desk = Desk::of("0", &[]);
    let good = addition(&desk);
    for (field, value, told) in [
        ("/blockdim", json!(0), "blockdim: it must be a whole number from 1"),
        ("/mode", json!("ca"), "mode: \"ca\" needs `op simulator`"),
        (
            "/test_cases/0/param_desc/2/shape",
            json!([9]),
            "param_desc[2].data_path: x.bin holds 32 bytes, and 36 are needed",
        ),
        (
            "/test_cases/0/param_desc/1/name",
            json!("../z"),
            "param_desc[1].name: it must be a file name",
        ),
        ("/kernel_name", json!("absent"), "no kernel_name \"absent\""),
    ] {
        let mut config = good.clone();
        *config.pointer_mut(field).unwrap() = value;
        fs::write(desk.path("c.json"), config.to_string()).unwrap();
        let finished = desk.op("--config=c.json");
        assert!(finished.status == 1 && finished.stderr.contains(told), "{finished:?}");
    }
}
