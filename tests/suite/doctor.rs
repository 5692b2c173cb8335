//! `doctor`, on PoCL, softnpu and stand-ins, and with things missing or broken.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::*;
use crate::softnpu::{SOFTNPU, runtimes};

/// Its findings, with single blanks.
#[derive(Debug)]
struct Findings(i32, Vec<String>);

fn doctor(words: &[&str], variables: &[(&str, &OsStr)]) -> Findings {
    let (mut command, folder) = (kernscope(), tempfile::tempdir().unwrap());
    command.arg("doctor").args(words).current_dir(&folder).env_remove("ASCEND_HOME_PATH");
    let finished = finish(start(command.envs(variables.iter().copied())));
    assert_eq!((&*finished.stderr, fs::read_dir(&folder).unwrap().count()), ("", 0));
    let lines = finished.stdout.lines().map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
    Findings(finished.status, lines.collect())
}

impl Findings {
    /// Each of `expected` is the start of a line, and after a `*` some later part of it.
    #[track_caller]
    fn are(&self, status: i32, expected: &[&str]) {
        let mut lines = self.1.iter();
        for pattern in expected {
            let (start, part) = pattern.split_once('*').unwrap_or((pattern, ""));
            let is_there = lines.any(|it| it.starts_with(start) && it.contains(part));
            assert!(is_there, "no {pattern:?} in its place in {self:#?}");
        }
        let failures =
            |lines: Vec<&str>| lines.iter().filter(|it| it.starts_with("FAILED")).count();
        let found = failures(self.1.iter().map(String::as_str).collect());
        assert_eq!((self.0, found), (status, failures(expected.into())), "{self:#?}");
    }
}

fn place(library: PathBuf, file: &Path) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::copy(library, file).unwrap();
}

#[test]
fn pocl_can_do_everything_also_under_a_launcher() {
    let rank = [("RANK", "1"), ("WORLD_SIZE", "2"), ("MASTER_PORT", "1")];
    let found = doctor(&["opencl"], &rank.map(|(name, value)| (name, value.as_ref())));
    found.are(
        0,
        &["found loader /*libOpenCL", "found clang /", "found llvm-spirv /", "found device 0"],
    );
    found.are(0, &["works trace", "works replay", "works instrumentation"]);
}

#[test]
fn a_missing_or_failing_compiler_costs_only_instrumentation() {
    let with = |clang: &str| doctor(&["opencl"], &[("KERNSCOPE_CLANG", clang.as_ref())]);
    with("/none").are(
        0,
        &["missing compilers", "fix: apt-get install clang", "works trace", "works replay"],
    );
    with("/bin/false").are(0, &["works trace", "works replay", "FAILED instrumentation*false"]);
}

#[test]
fn a_broken_opencl_driver_is_named_and_the_fix_works() {
    let vendors = tempfile::tempdir().unwrap();
    let with = |place: &Path| doctor(&["opencl"], &[("OCL_ICD_VENDORS", place.as_ref())]);
    with(vendors.path()).are(1, &["missing devices", "fix:*pocl-opencl-icd", "No device"]);

    let broken = library("tests/programs/broken_driver.c", "broken_driver", &[]);
    fs::write(vendors.path().join("broken.icd"), format!("{}\n", broken.display())).unwrap();
    let sound = vendors.path().join("sound.icd");
    fs::copy("/etc/OpenCL/vendors/pocl.icd", &sound).unwrap();
    let fix = format!("fix: export OCL_ICD_VENDORS={}", sound.display());
    with(vendors.path())
        .are(1, &["FAILED drivers*SIGABRT", "FAILED driver /*broken.icd crashed", &fix]);
    with(&sound).are(0, &["works trace"]);
}

#[test]
fn a_hanging_driver_is_stopped_and_the_other_runtimes_are_examined() {
    let folder = tempfile::tempdir().unwrap();
    let (broken, pid) = (
        library("tests/programs/broken_driver.c", "broken_driver", &[]),
        folder.path().join("pid"),
    );
    place(broken, &folder.path().join("libruntime.so"));
    let variables = [
        ("LD_LIBRARY_PATH", folder.path().as_ref()),
        ("HANG", pid.as_ref()),
        ("OCL_ICD_VENDORS", folder.path().as_ref()),
        ("CUDA_VISIBLE_DEVICES", "".as_ref()),
    ];
    doctor(&["--timeout=5"], &variables)
        .are(1, &["FAILED runtime*time limit of 5s", "fix:", "CUDA", "OpenCL"]);
    assert!(!Path::new("/proc").join(fs::read_to_string(pid).unwrap()).exists());
}

#[test]
fn softnpu_is_traced_unless_its_channel_is_held() {
    doctor(&["ascend"], &[("LD_LIBRARY_PATH", "".as_ref())])
        .are(1, &["missing runtime*libruntime.so", "fix:*set_env.sh"]);
    for runtime in runtimes() {
        let (path, home) = (SOFTNPU.library_path(&runtime).unwrap(), SOFTNPU.ascend_home());
        let on = |channel: &str| {
            let channel = ("SOFTNPU_CHANNEL", channel.as_ref());
            doctor(
                &["ascend"],
                &[("LD_LIBRARY_PATH", &path), ("ASCEND_HOME_PATH", home.as_ref()), channel],
            )
        };
        let found = on("free");
        found.are(
            0,
            &[
                "found runtime",
                "found driver*libascend_hal",
                "found device 0 Ascend910B*not tried: 1",
            ],
        );
        found.are(
            0,
            &["found softnpu", "works trace", "untried replay", "found simulators*Ascend910B3"],
        );
        found.are(0, &["missing bisheng-tune", "missing ld.lld", "missing probes", "fix:"]);
        on("held").are(1, &["FAILED trace*another profiler holds", "fix:"]);
    }
}

#[test]
fn canns_probe_tools_are_found_without_a_device() {
    let (cann, home) = (crate::ascend_probes::Cann::new(), SOFTNPU.ascend_home());
    std::os::unix::fs::symlink(home.join("tools/simulator"), cann.0.path().join("tools/simulator"))
        .unwrap();
    let found = doctor(&["ascend"], &[("ASCEND_HOME_PATH", cann.0.path().as_ref())]);
    let linker = format!("found ld.lld {}", cann.0.path().display());
    found.are(
        1,
        &[
            "missing runtime",
            "found simulators",
            "found bisheng-tune",
            &linker,
            "found probes*msopt/lib64",
        ],
    );
}

#[test]
fn cudas_driver_and_cupti_are_told_apart() {
    let (folder, source) = (tempfile::tempdir().unwrap(), "tests/programs/cuda/stand_in_driver.c");
    let packages = folder.path().join("site-packages");
    place(library(source, "stand_in_cuda", &["-ldl"]), &folder.path().join("libcuda.so.1"));
    let with = |mode: &str, cupti: &str| {
        let mut variables =
            vec![("LD_LIBRARY_PATH", folder.path().as_ref()), ("PYTHONPATH", packages.as_ref())];
        variables.extend(
            [("STAND_IN", mode), ("KERNSCOPE_CUPTI", cupti)].map(|it| (it.0, it.1.as_ref())),
        );
        doctor(&["cuda", if mode == "shy" { "--timeout=5" } else { "--timeout=60" }], &variables)
    };
    with("crash", "").are(1, &["FAILED driver*crashed", "fix:*nvidia-smi"]);
    with("shy", "").are(1, &["FAILED trace*runs alone, but under kernscope it was stopped"]);
    with("none", "")
        .are(1, &["found driver*for CUDA 13.0", "missing devices*error 100 (no CUDA-capable"]);
    place(
        library(source, "held_cupti", &["-DCUPTI"]),
        &packages.join("nvidia/cu13/lib/libcupti.so.13"),
    );
    let found =
        ["found python3's CUPTI", "found device 0 stand-in*not tried: 1, 2", "missing CUPTI"];
    let fix = "fix: export KERNSCOPE_CUPTI=*cu13/lib/libcupti.so.13";
    with("", "/none").are(1, &[&found[..], &[fix, "FAILED trace*another profiler"]].concat());
}

#[test]
fn a_cache_that_cannot_be_used_is_a_finding() {
    let found = doctor(&[], &[("KERNSCOPE_CACHE_DIR", "/dev/null/a b".as_ref())]);
    found.are(1, &["FAILED cache*cannot hold a space", "fix: export KERNSCOPE_CACHE_DIR"]);
}
