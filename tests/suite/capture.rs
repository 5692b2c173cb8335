//! `profile --capture` and `replay`, on OpenCL and on the software Ascend device.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Finished, Program, Recorded, finish, kernscope, report, start};
use crate::softnpu::runtimes;

const CAPTURE: [&str; 5] =
    ["profile", "--capture", "--warm-up=0", "--repeat=1", "--aic-metrics=BasicInfo"];

struct Captured {
    program: Program,
    run: Recorded,
}

impl Captured {
    fn of(program: Program, options: &[&str]) -> Self {
        let program = program.env("SOFTNPU_L2_BYTES", "1048576");
        Self { run: program.unharmed(&[&CAPTURE, options].concat()), program }
    }

    fn folder(&self, index: usize) -> PathBuf {
        self.run.folder().join(self.run.list("profiles")[index]["capture"].as_str().unwrap())
    }

    /// In the run's parent folder, with the program's variables.
    fn command(&self, verb: &str, subject: &Path, options: &[&str]) -> Finished {
        let mut command = kernscope();
        command.args(verb.split(' ')).arg(subject).args(options).envs(self.program.variables());
        finish(start(command.current_dir(self.run.output.path())))
    }

    #[track_caller]
    fn replay(&self, index: usize, options: &[&str]) -> Value {
        let done = self.command("replay --format=json", &self.folder(index), options);
        let result: Value =
            serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
        assert_eq!(done.status == 0, result["right"] == true, "{done:?}");
        result
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.run.output.path().join(name), contents).unwrap();
    }

    #[track_caller]
    fn refuses(&self, subject: &Path, options: &[&str], cause: &str) {
        let done = self.command("replay", subject, options);
        assert!(
            done.status == 1 && done.stdout.is_empty() && done.stderr.contains(cause),
            "{done:?}"
        );
    }

    #[track_caller]
    fn all_replay_right(&self) {
        assert!(!self.run.list("profiles").is_empty());
        for index in 0..self.run.list("profiles").len() {
            let result = self.replay(index, &["--repeat=1", "--warm-up=0"]);
            assert!(
                result["right"] == true && result["captured"]["outputs"] != json!([]),
                "{result}"
            );
        }
    }
}

fn saxpy(body: &str) -> String {
    format!(
        "\u{feff}kernel void saxpy(float a, global float *x, global float *y, int waste) {{\r\n\
         size_t i = get_global_id(0); {body}; }}\r\n"
    )
}

#[test]
fn an_edited_source_is_judged_for_speed_and_output() {
    let captured = Captured::of(Program::opencl("saxpy"), &[]);
    assert!(captured.run.finished.stderr.contains("capturing saxpy: 32768 bytes of memory"));
    let plain = captured.command("replay", ".".as_ref(), &["--repeat=2"]);
    assert!(
        plain.status == 0 && plain.stdout.contains("16.00 KiB of output are as captured"),
        "{plain:?}"
    );

    let edited = |body, options: &[&str]| {
        captured.write("edited.cl", saxpy(body));
        captured.replay(0, &[&["--source=edited.cl", "--repeat=9"], options].concat())
    };
    let quick = edited("y[i] += a * x[i]", &["--local=64"]);
    assert_eq!((&quick["right"], &quick["verdict"]), (&json!(true), &json!("faster")), "{quick}");
    assert_eq!(quick["edited"]["samples_ns"].as_array().unwrap().len(), 9);
    let rough = "y[i] += a * x[i] * 1.001f";
    assert_eq!(edited(rough, &["--tolerance=1e-3"])["right"], true);
    let wrong = &edited(rough, &[])["edited"]["outputs"][0];
    assert_eq!((&wrong["argument"], &wrong["wrong"]), (&json!(2), &json!(4096)));
    assert_eq!(wrong["first_wrong"], json!({"byte": 0, "expected": "3", "found": "3.002"}));
    let spoils_input = "y[i] += a * x[i]; if (i == 7) x[i] = 0";
    assert_eq!(edited(spoils_input, &[])["edited"]["outputs"][0]["first_wrong"]["byte"], 28);
    assert_eq!(edited(spoils_input, &["--ignore=1"])["right"], true);
    assert_eq!(
        edited("y[i] += a * x[i]", &["--global=2048"])["edited"]["outputs"][0]["wrong"],
        2048
    );

    for (source, cause) in [
        (saxpy("nonsense"), "nonsense"),
        (saxpy("y[i + (1ul << 45)] = 0"), "the edited kernel crashed"),
        ("kernel void other() {}".into(), "it has no kernel saxpy"),
        ("kernel void saxpy(float a) {}".into(), "it takes 1 arguments, and 4 were captured"),
    ] {
        captured.write("edited.cl", source);
        captured.refuses(&captured.folder(0), &["--source=edited.cl"], cause);
    }
    captured.refuses(&captured.folder(0), &["--blocks=2"], "--blocks does not apply to an OpenCL");
}

#[test]
fn a_capture_is_private_and_a_damaged_one_is_refused() {
    let captured = Captured::of(Program::opencl("saxpy").arg("2000000"), &[]);
    let (folder, mode) =
        (captured.folder(0), |it: &Path| it.metadata().unwrap().permissions().mode() & 0o777);
    let file = folder.join("launch.capture");
    assert_eq!(
        [&folder, &file, &folder.join("kernel.cl")].map(|it| mode(it)),
        [0o700, 0o600, 0o600]
    );
    let whole = fs::read(file).unwrap();
    assert!(whole.len() < 3 * 8_000_000);
    captured.all_replay_right();

    let changed = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 2;
        bytes
    };
    for (bytes, cause) in [
        (whole[..whole.len() - 1].to_vec(), "is damaged"),
        (changed(whole.len() / 2), "is damaged"),
        (changed(whole.len() - 30), "is damaged"),
        (changed(12), "it has format 3"),
        (Vec::new(), "it is not a capture"),
    ] {
        captured.write("bad", bytes);
        captured.refuses("bad".as_ref(), &[], cause);
    }
}

#[test]
fn sub_buffers_images_samplers_and_svm_are_captured() {
    for name in ["replay_buffers", "replay_images", "replay_svm"] {
        let program = Program::opencl(name);
        let run = program.under(&[&CAPTURE[..], &["--launch-count=3"]].concat());
        assert_eq!(run.finished.stdout, program.bare().stdout);
        let captured = Captured { program, run };
        let has_capture = |it: &Value| it["capture"].is_string();
        let profiles = captured.run.list("profiles");
        assert!(profiles.iter().any(has_capture), "{name}: {}", captured.run.finished.stderr);
        for index in (0..profiles.len()).filter(|&it| has_capture(&profiles[it])) {
            assert_eq!(captured.replay(index, &["--repeat=1"])["right"], true, "{name} {index}");
        }
    }
}

#[test]
fn a_launch_that_cannot_be_captured_fails_the_run_and_says_why() {
    let run = Program::opencl("prints").under(&[&CAPTURE[..], &["--launch-count=9"]].concat());
    let stderr = &run.finished.stderr;
    assert!(
        run.finished.status == 1 && stderr.contains("was not captured: it may call printf"),
        "{stderr}"
    );
}

#[test]
fn an_ascend_kernel_is_replayed_with_another_binary_block_count_and_tiling() {
    for runtime in runtimes() {
        let program = Program::ascend("tiled").on(&runtime);
        let captured = Captured::of(program.clone(), &[]);
        let judged = |options: &[&str]| {
            let it = captured.replay(0, &[&["--repeat=3"], options].concat());
            json!([
                it["captured"]["median_ns"],
                it["edited"]["median_ns"],
                it["verdict"],
                it["right"]
            ])
        };
        let object = captured.run.output.path().join("edited.o");
        assert_eq!(program.clone().arg(&object).arg("2500").bare().status, 0);
        assert_eq!(judged(&[]), json!([20_000, null, null, true]), "on {runtime:?}");
        assert_eq!(judged(&["--binary=edited.o"]), json!([20_000, 10_000, "faster", true]));
        assert_eq!(
            judged(&["--binary=edited.o", "--tiling-key=7", "--blocks=8"]),
            json!([20_000, 20_000, "same", true])
        );
        assert_eq!(judged(&["--blocks=6"]), json!([20_000, 30_000, "slower", true]));

        captured.write("tiling.bin", 200u64.to_ne_bytes());
        let short = captured.replay(0, &["--tiling=tiling.bin", "--type=2:float32"]);
        let first = json!({"byte": 800, "expected": "400", "found": "0"});
        assert_eq!(short["edited"]["outputs"][0]["first_wrong"], first);
        assert_eq!(program.arg(&object).arg("2500").arg("idle").bare().status, 0);
        assert_eq!(judged(&["--binary=edited.o"]), json!([20_000, 10_000, "faster", false]));
        captured.refuses(
            &captured.folder(0),
            &["--binary=tiling.bin"],
            "cannot load the edited kernel",
        );
    }
}

#[test]
fn an_ascend_capture_holds_a_config_and_unpacks_to_msopprofs() {
    let captured = Captured::of(Program::ascend("tiled"), &[]);
    let unpacked = captured.run.output.path().join("plain");
    assert_eq!(captured.command("replay", &captured.folder(0), &["--unpack=plain"]).status, 0);
    for (index, folder) in [captured.folder(0), unpacked.clone()].iter().enumerate() {
        let output = format!("again{index}");
        let done =
            captured.command("op --config", &folder.join("config.json"), &["--output", &output]);
        assert_eq!(done.status, 0, "{done:?}");
        assert_eq!(
            report(&captured.run.output.path().join(output))["profiles"][0]["duration_ns"],
            20_000
        );
    }
    let sums = Vec::from_iter((0..256).flat_map(|it| (2.0 * it as f32).to_ne_bytes()));
    for file in ["argument2.expected.bin", "results/captured/argument2.bin"] {
        assert_eq!(fs::read(unpacked.join(file)).unwrap(), sums);
    }
}

#[test]
fn ascend_tables_placeholders_pools_and_mixed_kernels_replay_right() {
    for name in ["pointer_table", "placeholders", "mixed", "pools"] {
        let captured = Captured::of(Program::ascend(name), &["--launch-count=2"]);
        captured.all_replay_right();
        captured.refuses(&captured.folder(0), &["--unpack=plain"], "cannot express");
        assert!(!captured.run.output.path().join("plain").exists());
    }
}
