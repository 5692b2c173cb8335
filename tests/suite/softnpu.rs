//! Runs the Ascend programs on the software device, and holds the stand-in to the real runtime.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use softnpu::{Runtime, Softnpu, Tally};

use crate::harness::{Finished, Program, build_folder, compile_c, library, workspace};

pub static SOFTNPU: LazyLock<Softnpu> =
    LazyLock::new(|| Softnpu::build(&workspace(), build_folder().parent().unwrap()).unwrap());

fn borrowed(flags: &[String]) -> Vec<&str> {
    flags.iter().map(String::as_str).collect()
}

/// Both stand-ins, and the real runtime if `KERNSCOPE_TEST_CANN` names it.
pub fn runtimes() -> Vec<Runtime> {
    Runtime::all().unwrap()
}

impl Program {
    /// One of `tests/programs/ascend`, on the real runtime if it is named, else on the stand-in.
    pub fn ascend(name: &str) -> Self {
        Self::ascend_at(&format!("tests/programs/ascend/{name}.c"), name)
    }

    pub fn ascend_at(source: &str, name: &str) -> Self {
        // It links only what it calls, so `by_dlsym` links none of the runtime.
        let flags = SOFTNPU.compile_flags();
        let flags = [&["-Wl,--as-needed"], &borrowed(&flags)[..], &["-ldl"]].concat();
        Self::at(compile_c(source, &format!("ascend_{name}"), &flags))
            .on(&Runtime::chosen().unwrap())
    }

    /// The same as a plugin, which brings the runtime in under `RTLD_LOCAL`.
    pub fn ascend_plugin(name: &str) -> Self {
        let (source, flags) = (format!("tests/programs/ascend/{name}.c"), SOFTNPU.compile_flags());
        let plugin = library(&source, &format!("ascend_{name}"), &borrowed(&flags));
        let host = compile_c("tests/programs/plugin_host.c", "ascend_plugin_host", &["-ldl"]);
        Self::at(host).arg(plugin).on(&Runtime::chosen().unwrap())
    }

    pub fn on(self, runtime: &Runtime) -> Self {
        self.env("LD_LIBRARY_PATH", SOFTNPU.library_path(runtime).unwrap())
    }

    /// The real runtime runs on this driver only as a 910B or an A3, so the others get the stand-in.
    pub fn on_chip(self, chip: &str) -> Self {
        let program = self.env("SOFTNPU_CHIP", chip);
        if matches!(chip, "910B" | "A3") { program } else { program.on(&Runtime::StandIn) }
    }

    /// Also returns what the driver did during `run`.
    pub fn tallied<T>(&self, run: impl FnOnce(&Self) -> T) -> (T, Tally) {
        let folder = tempfile::tempdir().unwrap();
        let result = run(&self.clone().env("SOFTNPU_TALLY", folder.path()));
        (result, Tally::read(folder.path()).unwrap())
    }
}

#[track_caller]
pub fn succeeds(program: &Program) -> (Finished, Tally) {
    let (finished, tally) = program.tallied(Program::bare);
    assert_eq!(finished.status, 0, "{finished:?}");
    (finished, tally)
}

/// Requires the same output and the same kernel runs of every runtime, and returns one's.
#[track_caller]
fn agreed(program: Program, counts: &[(&str, u64)]) -> (Finished, Tally) {
    let runs = runtimes().into_iter().map(|runtime| {
        let (finished, tally) = succeeds(&program.clone().on(&runtime));
        assert!(!finished.stdout.is_empty());
        assert_eq!(tally.counts(), counts.iter().copied().collect(), "on {runtime:?}");
        (runtime, finished, tally)
    });
    let in_any_order = |tally: &Tally| {
        let runs = tally.kernels.iter();
        runs.map(|it| (it.name.clone(), it.device, it.blocks, it.duration_ns))
            .collect::<BTreeSet<_>>()
    };
    let first = runs.reduce(|first, (runtime, finished, tally)| {
        assert_eq!(finished.stdout, first.1.stdout, "on {runtime:?}");
        assert_eq!(in_any_order(&tally), in_any_order(&first.2), "on {runtime:?}");
        first
    });
    first.map(|(_, finished, tally)| (finished, tally)).unwrap()
}

fn durations(tally: &Tally) -> Vec<u64> {
    tally.kernels.iter().map(|run| run.duration_ns).collect()
}

fn once_each<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<(&'a str, u64)> {
    names.into_iter().map(|name| (name, 1)).collect()
}

/// The kernels of `routes.c`, by its groups. An FFTS+ launch runs its kernel twice.
pub const ROUTES: [(&str, &str); 6] = [
    ("acl", "acl_launch acl_v2 acl_config acl_host_args acl_args_array acl_symbol"),
    (
        "handle",
        "rts_dev_args rts_host_args rts_config rt_args_array rt_handle rt_handle_v2 rt_handle_v3",
    ),
    ("stub", "stub_plain stub_flag stub_flag_v2 stub_vector_core stub_rt_launch"),
    ("key", "key_plain_7 key_v2_8 key_vector_core_9"),
    ("cpu", "cpu_flag cpu_names cpu_ex_args cpu_handle cpu_framework cpu_unnamed"),
    ("ffts", "ffts_flag ffts_control ffts_control_flag"),
];

#[test]
fn every_route_runs_its_kernel_linked_and_from_a_plugin() {
    let counts = ROUTES.iter().flat_map(|&(group, names)| {
        names.split(' ').map(move |name| (name, if group == "ffts" { 2 } else { 1 }))
    });
    let counts: Vec<_> = counts.collect();
    for program in [Program::ascend("routes"), Program::ascend_plugin("routes")] {
        let (_, tally) = agreed(program, &counts);
        assert!(tally.kernels.iter().all(|run| run.duration_ns == run.blocks * 5000));
    }
}

#[test]
fn the_stand_in_has_the_routes_that_the_real_runtime_cannot_show() {
    let routes = Program::ascend("routes");
    let (_, tally) = succeeds(&routes.clone().arg("simt").on_chip("950"));
    assert_eq!(durations(&tally), [10_000, 20_000, 30_000, 40_000]);
    let (_, tally) = succeeds(&routes.arg("unexported").on(&Runtime::NestedStandIn));
    assert_eq!(tally.counts(), [("ffts_plain", 2)].into());
}

#[test]
fn calls_are_found_on_a_handle() {
    agreed(Program::ascend("by_dlsym"), &once_each(["dlsym_acl", "dlsym_impl", "dlsym_rts"]));
}

#[test]
fn only_the_nested_layout_lets_a_preload_see_the_rt_layer_of_an_acl_call() {
    let flags = SOFTNPU.include_flags();
    let flags = [&borrowed(&flags)[..], &["-ldl"]].concat();
    let spy = library("tests/programs/ascend/layer_spy.c", "layer_spy", &flags);
    let program = Program::ascend("in_place").arg("1").env("LD_PRELOAD", spy);
    for runtime in runtimes() {
        let layers = if runtime == Runtime::NestedStandIn { "acl impl rt " } else { "acl impl " };
        assert_eq!(succeeds(&program.clone().on(&runtime)).0.stderr, layers, "on {runtime:?}");
    }
}

#[test]
fn handles_are_reused() {
    let names: Vec<_> = (0..20).map(|round| format!("round_{round}")).collect();
    agreed(Program::ascend("reused_handles"), &once_each(borrowed(&names)));
}

#[test]
fn mixed_kernels_run_under_every_firmware_and_on_every_chip() {
    let counts = [("cube_led", 3), ("vector_led", 2), ("cube_only", 2), ("vector_only", 2)];
    let mixed = Program::ascend("mixed");
    for firmware in ["plain", "swapped", "expanded"] {
        agreed(mixed.clone().env("SOFTNPU_FIRMWARE", firmware), &counts);
    }
    for chip in ["A3", "950", "310P"] {
        assert_eq!(succeeds(&mixed.clone().on_chip(chip)).1.counts(), counts.into());
    }
}

#[test]
fn a_stream_outlasts_its_task_ids() {
    agreed(Program::ascend("wrap"), &[("plain", 35_000), ("mixed", 35_000)]);
}

#[test]
fn streams_are_recreated_and_ordered_by_events() {
    let brief = ["stream_0", "stream_1", "stream_2", "stream_3", "stream_4"].map(|name| (name, 3));
    let counts = [&brief[..], &once_each(["slow", "after", "on_default"])].concat();
    let (_, tally) = agreed(Program::ascend("streams"), &counts);
    assert!(tally.kernels[..15].iter().all(|run| run.stream == tally.kernels[0].stream));
}

#[test]
fn threads_use_the_visible_devices() {
    let devices = Program::ascend("devices");
    agreed(devices.clone(), &[("on_device_0", 100), ("on_device_1", 100)]);
    let some = devices.env("SOFTNPU_DEVICES", "4").env("ASCEND_RT_VISIBLE_DEVICES", "1,3");
    let (_, tally) = agreed(some, &[("on_device_1", 100), ("on_device_3", 100)]);
    assert!(tally.kernels.iter().all(|run| run.name == format!("on_device_{}", run.device)));
}

#[test]
fn the_tally_survives_any_end() {
    let program = Program::ascend("sudden_end");
    agreed(program.clone().arg("reset"), &[("before", 10), ("after", 5)]);
    for end in ["exit", "_exit"] {
        agreed(program.clone().arg(end), &[("before", 10)]);
    }
    for runtime in runtimes() {
        let (finished, tally) = program.clone().arg("kill").on(&runtime).tallied(Program::bare);
        assert_eq!((finished.status, tally.counts()), (137, [("before", 10)].into()));
    }
}

#[test]
fn graphs_run_their_kernels_at_each_execution() {
    let graph = Program::ascend("graph");
    let counts = [("outside", 2), ("first", 3), ("second", 3), ("third", 3)];
    let (_, tally) = agreed(graph.clone(), &counts);
    assert_ne!(tally.kernels[0].stream, tally.kernels[1].stream);
    agreed(graph.clone().arg("fork"), &counts);
    let updated = [("outside", 2), ("first", 5), ("second", 3), ("replacement", 2), ("third", 5)];
    agreed(graph.clone().arg("update"), &updated);
    agreed(graph.clone().arg("update").env("SOFTNPU_FIRMWARE", "expanded"), &updated);
    agreed(graph.clone().arg("update").env("SOFTNPU_PACE", "instant"), &updated);
    assert_eq!(succeeds(&graph.arg("update").on_chip("950")).1.counts(), updated.into());
}

#[test]
fn copies_are_tallied_by_direction() {
    let (transfers, plain) = (Program::ascend("transfers"), Program::ascend("in_place").arg("1"));
    agreed(transfers.clone(), &[("between", 1)]);
    for runtime in runtimes() {
        // A runtime makes copies of its own, so compare with a program that only reads a result.
        let [bytes, baseline] =
            [&transfers, &plain].map(|it| succeeds(&it.clone().on(&runtime)).1.copied_bytes);
        let more = |way| bytes[way] - baseline.get(way).unwrap_or(&0);
        let found =
            ["host_to_device", "device_to_device", "device_to_host", "fill_device"].map(more);
        assert_eq!(found, [64 + 16, 512 + 32, 256 + 1024, 128], "on {runtime:?}");
    }
}

#[test]
fn the_last_error_is_sticky_and_per_thread() {
    let (finished, _) = agreed(Program::ascend("last_error"), &[("good", 3)]);
    for line in [
        "new thread: 0, last 0",
        "no blocks, then a good launch: 107000, last 107000",
        "null function: 100000, last 0",
        "handle as symbol: 107044, last 107044",
        "copy in capture: 107030, last 107030",
    ] {
        assert!(finished.stdout.lines().any(|it| it == line), "{line} in {}", finished.stdout);
    }
}

#[test]
fn queries_describe_memory_and_functions() {
    let program = Program::ascend("queries");
    let (finished, _) = agreed(program.clone(), &once_each(["on_pinned", "on_peer_to_peer"]));
    assert!(finished.stdout.starts_with("device: location 1, 1056 bytes\n"), "{finished:?}");
    let (small, _) = succeeds(&program.env("SOFTNPU_MEMORY_BYTES", "1000000000"));
    assert!(small.stdout.contains("8388608 bytes taken of 1000000000\n"), "{small:?}");
}

#[test]
fn task_tracks_follow_launches_graphs_and_the_wrap() {
    let counts =
        [("vector", 65_538), ("cube", 5), ("cube_led", 5), ("vector_led", 1), ("replacement", 2)];
    let (finished, _) = agreed(Program::ascend("tracks"), &counts);
    for text in [
        "  track C:0 type 0 aging 0 cube, 1 blocks, 24 bytes\n",
        "  track D:10000 type 98 aging 1\nwrap: last task D:10003\n",
    ] {
        assert!(finished.stdout.contains(text), "{text} in {}", finished.stdout);
    }
}

#[test]
fn a_program_can_profile_itself() {
    let counts = [("before", 5), ("measured", 7), ("after", 9)];
    let (_, tally) = agreed(Program::ascend("own_profiler"), &counts);
    assert_eq!(tally.channel_starts.iter().map(|it| it.channel).collect::<Vec<_>>(), [50]);
}

#[test]
fn a_task_queue_can_be_switched_off() {
    let counts = [("outside", 1), ("prefill", 2), ("decode", 3)];
    for setting in ["0", "1"] {
        agreed(Program::ascend("task_queue").env("TASK_QUEUE_ENABLE", setting), &counts);
    }
}

#[test]
fn kernels_reach_memory_in_place_through_tables_and_through_placeholders() {
    agreed(Program::ascend("in_place"), &[("in_place", 3)]);
    agreed(Program::ascend("pointer_table"), &[("through_table", 2)]);
    agreed(
        Program::ascend("placeholders"),
        &once_each(["by_placeholder", "by_tiling", "by_handle"]),
    );
}

#[test]
fn ranks_meet_through_shared_memory() {
    let peers = Program::ascend("peers").arg("4").env("SOFTNPU_DEVICES", "4");
    agreed(peers, &[("alone", 4), ("meet", 12)]);
}

#[test]
fn a_cold_cache_makes_a_kernel_slower() {
    let program = Program::ascend("cache").env("SOFTNPU_L2_BYTES", "1048576");
    for runtime in runtimes() {
        let (_, tally) = succeeds(&program.clone().on(&runtime));
        assert_eq!(durations(&tally), [5000, 5000, 5000, 7500, 7500, 7500, 7500], "{runtime:?}");
        assert_eq!([2, 3].map(|run| tally.kernels[run].cold_bytes), [0, 1024]);
    }
}

#[test]
fn the_benchmarks_programs_and_the_example_run() {
    agreed(
        Program::ascend("launches").arg("5000").env("SOFTNPU_PACE", "instant"),
        &[("empty", 5000)],
    );
    agreed(Program::ascend("idle").arg("10"), &[("wake", 2)]);
    let example = Program::ascend_at("examples/ascend_add.c", "add");
    let (finished, _) = agreed(example, &[("add_custom", 1), ("accumulate", 20)]);
    assert_eq!(finished.stdout, "65536 sums, 0 wrong\n");
}

#[test]
fn a_mistyped_switch_stops_the_program() {
    let finished = Program::ascend("in_place").env("SOFTNPU_CHIP", "911").bare();
    assert!(finished.status != 0 && finished.stderr.contains("SOFTNPU_CHIP"), "{finished:?}");
}
