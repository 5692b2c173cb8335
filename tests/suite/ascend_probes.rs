//! Instrumentation on Ascend: stand-ins for CANN's tools and plugins, and softnpu for their probes.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};
use softnpu::Runtime;
use tempfile::TempDir;

use crate::builds::{assert_replays, folders, kinds, replay};
use crate::counting::{assert_metrics, profile_of, table};
use crate::harness::*;
use crate::msprof_op::Desk;
use crate::softnpu::{SOFTNPU, runtimes};

const PLUGIN: &str = "tests/programs/ascend/stand_in_plugin.c";
const PROBES: &str =
    "memorychart operandrecord warptimeline instrprofend instrprofdfx instrprofstart";
const SLOT_BYTES: u64 = (100 << 20) + 64;
const BLOCKS: &str = "function: probed\nstart addr: 0x0\nBBB id:0 Offset: 0x0 end: 0x4\nBBB id:1 Offset: 0x8 end: 0x14\n";

/// An installation, with the scripts that its probes play.
pub struct Cann(pub TempDir);

impl Cann {
    pub fn new() -> Self {
        let cann = Self(tempfile::tempdir().unwrap());
        let probes = format!("-DPROBES=\"{}\"", compile_c(PLUGIN, "probes.o", &["-c"]).display());
        let plugin =
            library(PLUGIN, "stand_in_plugin", &[&probes, "-D_GNU_SOURCE", "-Wl,-Bsymbolic"]);
        let plugins = cann.0.path().join("tools/msopt/lib64");
        [&plugins, &cann.file("")].iter().for_each(|it| fs::create_dir_all(it).unwrap());
        for tool in ["bisheng-tune", "ld.lld"] {
            symlink(workspace().join("tests/programs/ascend/stand_in_tools.py"), cann.file(tool))
                .unwrap();
        }
        for name in PROBES.split(' ') {
            fs::copy(&plugin, plugins.join(format!("libprofplugin_{name}.so"))).unwrap();
            cann.script(name, "");
        }
        fs::write(cann.file("blocks.map"), BLOCKS).unwrap();
        cann.script("blocks", &write(0, &[3u32, 40].map(u32::to_le_bytes).concat()));
        cann.script("memorychart", &slot(0, &[read_of(0x8, 4)]));
        cann
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join("bin").join(name)
    }

    fn script(&self, probe: &str, text: &str) {
        fs::write(self.file(&format!("{probe}.txt")), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    fn program(&self, name: &str) -> Program {
        let program = crate::ascend_profile::program(name).env("ASCEND_HOME_PATH", self.0.path());
        program.env("MSOPPROF_EXE_PATH", "").env("KERNSCOPE_CACHE_DIR", self.0.path().join("cache"))
    }

    fn probed(&self, blocks: &str, kind: &str) -> Program {
        self.program("probed").arg(blocks).arg(kind)
    }
}

fn fixture(name: &str) -> String {
    fs::read_to_string(workspace().join("tests/fixtures/ascend").join(name)).unwrap()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn write(offset: u64, bytes: &[u8]) -> String {
    format!("buffer {offset} {}\n", hex(bytes))
}

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}

/// A record of two bursts, of so many blocks of 32 bytes, from global memory to UB.
fn read_of(pc: u64, length: u64) -> Vec<u8> {
    words(&[3 | 0x5a5a_5a5a << 32, 0, 1 << 32, pc, 0, 2 | length << 16, 4 << 16 | 6 << 24])
}

fn slot(number: u64, records: &[Vec<u8>]) -> String {
    let header = words(&[records.len() as u64, records.concat().len() as u64]);
    write(number * SLOT_BYTES, &header) + &write(number * SLOT_BYTES + 176, &records.concat())
}

fn notes(profile: &Value) -> String {
    profile["notes"].to_string()
}

#[test]
fn the_memory_chart_and_its_commands() {
    let cann = Cann::new();
    // The third vector block writes to slot 3, which overflows after one record of five.
    let overflow = write(3 * SLOT_BYTES + 8, &words(&[1 << 63 | 5]));
    let slots = slot(0, &[read_of(0x8, 4), read_of(0x8, 4)]) + &slot(3, &[read_of(0xc, 16)]);
    cann.script("memorychart", &(slots + &overflow));
    // Room for four slots, and not for msopprof's 108.
    let program = cann.probed("3", "vector").env("SOFTNPU_MEMORY_BYTES", (1500 << 20).to_string());
    let run = program.unharmed(&["profile", "--aic-metrics=MemoryDetail", "--keep-builds"]);
    let profile = &run.report["profiles"][0];
    assert_metrics(profile, &[("memorychart.global_load_bytes", 1536)]);
    let moves =
        table(profile, "moves", &["address", "to", "executions", "read_bytes", "l2_model_hit_pct"]);
    assert_eq!(moves, json!([["0x8", "ub", 2, 512, 75.0], ["0xc", "ub", 1, 1024, 50.0]]));
    assert!(notes(profile).contains("lacks 4 records, which found their slot full"), "{profile}");
    assert_eq!(
        cann.read("calls.log"),
        "ld.lld -m aicorelinux -Ttext=0 -execute-probe --symbol-ordering-file order.txt -z \
         separate-loadable-segments probe.o kernel.o -static -q -o linked.o\n\
         order probed __msopprof_report_move\n\
         bisheng-tune --action=instru-probe --tune-argsize=24 --instru-memprobe linked.o \
         --dbi-config=ctrl.bin -o=instrumented.o\n",
    );
    assert_eq!(
        (cann.read("architecture").as_str(), kinds(&run)),
        ("dav-c220-vec", vec!["bisheng".into()])
    );
    assert_replays(&folders(&run)[0]);
}

#[test]
fn msprof_op_lines_with_the_memory_chart() {
    let cann = Cann::new();
    let desk_with = |program| {
        let desk = Desk::with(program);
        // The stand-in tools need the real one.
        fs::remove_file(desk.path("python3")).unwrap();
        desk
    };
    let desk = desk_with(cann.program("task_queue"));
    let console = desk.succeeds(
        "--output=D --aic-metrics=MemoryDetail,Default --replay-mode=application --mstx=true \
         --mstx-include=decode --kernel-name=decode --launch-count=1 --warm-up=5 --kill=false \
         python -B app.py",
    );
    assert!(console.contains("Op Name: decode") && desk.files("Memory.csv").len() == 1);
    let profile = &report(&desk.path("D"))["profiles"][0];
    assert_metrics(profile, &[("memorychart.global_load_bytes", 256)]);

    let simulator = "tools/simulator";
    symlink(SOFTNPU.ascend_home().join(simulator), cann.0.path().join(simulator)).unwrap();
    let desk = desk_with(cann.program("simulated").on(&Runtime::StandIn));
    let console = desk.succeeds(
        "--aic-metrics=KernelScale,Roofline,TimelineDetail,Occupancy,MemoryDetail python x.py",
    );
    assert!(console.contains("RoofLine Summary Report"), "{console}");
    let report = report(desk.folder.path());
    assert_metrics(&report["profiles"][0], &[("memorychart.global_load_bytes", 256)]);
    assert_eq!(report["simulations"][0]["kernel"], "setup");
}

#[test]
fn blocks_without_a_slot_are_named() {
    let cann = Cann::new();
    cann.script("memorychart", &(slot(107, &[read_of(0x8, 4)]) + &slot(108, &[read_of(0x8, 4)])));
    let profile = profile_of(&cann.probed("40", "mixed"), &["--aic-metrics=MemoryDetail"]);
    assert_metrics(&profile, &[("memorychart.global_load_bytes", 256)]);
    assert!(notes(&profile).contains("covers the first 36 of 40 blocks"), "{profile}");
    assert!(
        cann.read("architecture") == "dav-c220" && cann.read("calls.log").contains("argsize=32")
    );
}

#[test]
fn every_route_gets_the_buffer_or_a_reason() {
    let cann = Cann::new();
    let options = [
        "profile",
        "--aic-metrics=BasicInfo",
        "--plugin=memory",
        "--warm-up=0",
        "--repeat=1",
        "--launch-count=99",
    ];
    cann.script("blocks", "");
    for runtime in runtimes() {
        for name in ["routes", "placeholders"] {
            for profile in cann.program(name).on(&runtime).unharmed(&options).list("profiles") {
                let kernel = profile["kernel"].as_str().unwrap();
                match ["acl_config", "rts_config", "rt_handle", "rt_handle_v2", "by_handle"]
                    .contains(&kernel)
                {
                    true => assert!(notes(profile).contains("behind a handle"), "{profile}"),
                    false => assert_metrics(
                        profile,
                        &[("global_load_bytes", 256), ("ub_store_bytes", 256)],
                    ),
                }
            }
        }
    }
    assert!(cann.read("calls.log").contains("-o=instrumented.o --tiling-key=8\n"));
}

#[test]
fn block_counts_reach_source_lines() {
    let (cann, folder) = (Cann::new(), tempfile::tempdir().unwrap());
    let source = folder.path().join("add.cpp");
    fs::write(&source, "start();\n  copy();\nsum();\n").unwrap();
    let code = ".loc 1 1\nnop\n.space 7\n.loc 1 2\nnop\n.space 3\n.loc 1 3\nnop\n.space 11\n";
    fs::write(folder.path().join("k.s"), format!(".file 1 {source:?}\n{code}")).unwrap();
    let script = r#"cd "$FOLDER" && "$0" "$@" > k.o && as k.s -o lines.o && ld -Ttext=0 -e 0 lines.o -o lines &&
        for it in $(readelf -SW lines | grep -o '\.debug_[a-z_]*'); do
            objcopy --dump-section $it=part lines && objcopy -I elf64-little --add-section $it=part k.o || exit
        done"#;
    let made = cann.probed("0", "vector").in_script(script).env("FOLDER", folder.path()).bare();
    assert_eq!(made.status, 0, "{made:?}");

    let program = cann.probed("2", "vector").arg(folder.path().join("k.o"));
    let profile = profile_of(&program, &["--aic-metrics=Source,MemoryDetail"]);
    assert_eq!(
        table(&profile, "blocks", &["first", "executions"]),
        json!([["0x0", 3], ["0x8", 40]])
    );
    let lines = table(&profile, "lines", &["source", "executions"]);
    assert_eq!(lines, json!([["start();", 3], ["copy();", 40], ["sum();", 40]]));
    assert_metrics(&profile, &[("instructions", 3 * 2 + 40 * 4)]);
    assert_eq!(table(&profile, "moves", &["line"]), json!([[format!("{}:2", source.display())]]));
    let command = "--action=block-count-instr --tune-bbbend-offset --tune-argsize=24 kernel.o -o instrumented.o\n";
    assert!(cann.read("calls.log").contains(command));
}

#[test]
fn the_950_s_timelines_are_msopprof_s() {
    let cann = Cann::new();
    ["instrprofend", "instrprofdfx"]
        .iter()
        .for_each(|it| cann.script(it, &fixture("instruction_channels.txt")));
    cann.script("warptimeline", &fixture("warps.txt"));
    cann.script("regions", &fixture("regions.txt"));
    let program = cann.probed("4", "simt").on_chip("950");
    let pipes = profile_of(&program, &["--aic-metrics=PipeTimeline"]);
    let instructions =
        profile_of(&program, &["--aic-metrics=InstrTimeline", "--instr-timeline-pipe=MTE2|vector"]);
    let mut ours = String::new();
    for (profile, name) in [
        (&pipes, "pipe_timeline"),
        (&instructions, "instruction_timeline"),
        (&pipes, "warp_timeline"),
    ] {
        for row in table(profile, name, &["core", "track", "name", "start_cycles", "cycles"])
            .as_array()
            .unwrap()
        {
            let cells = row.as_array().unwrap().iter().map(|it| it.to_string().replace('"', ""));
            ours += &format!("{name}\t{}\n", Vec::from_iter(cells).join("\t"));
        }
    }
    assert_eq!(ours, fixture("timelines.tsv"));
    assert!(
        cann.read("calls.log").contains("--dfx-region-instr-pipe=mte2|vector --dfx-region-id-map=")
    );
    let refused =
        finish(start(kernscope().args(["profile", "--instr-timeline-pipe=cube", "true"])));
    assert!(refused.status == 2 && refused.stderr.contains("needs --aic-metrics InstrTimeline"));
}

#[test]
fn the_950_s_operands_and_samples() {
    let cann = Cann::new();
    let entry = |slot: u64, row: u64, kind: u64, figures| {
        write(8 + slot * 1_754_008 + row * 856 + kind * 24, &words(figures))
    };
    let (f16, f32, s32) = (0, 15, 24);
    let entries = [
        entry(0, 0, f16, &[2, 16384]),
        entry(0, 1, f32, &[5, 10]),
        entry(1, 2048, f32, &[1, 2]),
        entry(1, 7, s32, &[3, 3]),
    ];
    cann.script("operandrecord", &entries.concat());
    // softnpu's code lies anywhere, so these cover all addresses: each shows up at some offset.
    let sample =
        |pc: u32| [&pc.to_le_bytes()[..3], &[0, 0, 3, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]].concat();
    cann.script(
        "instrprofstart",
        &format!("channel 1 {}\n", hex(&[0, 1 << 23, 0, 1 << 23].map(sample).concat())),
    );
    let profile = profile_of(
        &cann.probed("2", "simt").on_chip("950"),
        &["--aic-metrics=Roofline,PcSampling"],
    );
    let operands = table(&profile, "operands", &["unit", "type", "executions", "operations"]);
    assert_eq!(
        operands,
        json!([["cube", "f16", 2, 16384], ["simt", "f32", 6, 12], ["simt", "s32", 3, 3]])
    );
    assert_metrics(&profile, &[("flops", 16396), ("stall_scoreboard_pct", 75)]);
    assert_eq!(table(&profile, "pc_samples", &["scoreboard", "active"]), json!([[6, 2]]));
    let calls = cann.read("calls.log");
    assert!(calls.contains("--kernel-bounded-pcstb-mode") && calls.contains("--instru-bbprobe"));
}

#[test]
fn what_cannot_be_had_is_refused_by_name() {
    let cann = Cann::new();
    let vector = cann.probed("1", "vector");
    let refused = |program: &Program, groups: &str, reason: &str| {
        let profile = profile_of(program, &["--aic-metrics", groups]);
        assert!(notes(&profile).contains(reason) && profile["tables"].is_null(), "{profile}");
        assert_eq!(profile["samples_ns"][0].as_u64().map(|it| it % 5000), Some(0));
    };
    refused(
        &vector,
        "PipeTimeline",
        "No pipe timeline: there is no probe for that on the Ascend910B",
    );
    refused(&vector.clone().on_chip("310P"), "MemoryDetail", "No memory chart: there is no probe");
    refused(
        &vector.clone().env("ASCEND_HOME_PATH", "/missing"),
        "Source",
        "bisheng-tune was not found",
    );
    refused(
        &vector.clone().env("MSOPPROF_EXE_PATH", "/missing"),
        "MemoryDetail",
        "libprofplugin_memorychart.so",
    );
    fs::write(cann.file("harmful"), "").unwrap();
    refused(&vector, "MemoryDetail", "its output differs");
    refused(&cann.probed("101", "vector"), "Source", "room for 100 blocks");
}

#[test]
fn aclrtc_s_builds_are_kept_and_replayed() {
    let (source, folder) =
        ("tests/programs/ascend/compiles.c", build_folder().join("test-programs"));
    library(source, "acl_rtc", &["-DLIBRARY"]);
    let program =
        compile_c(source, "ascend_compiles", &[&format!("-L{}", folder.display()), "-lacl_rtc"]);
    let program = Program::at(program).env("LD_LIBRARY_PATH", folder);
    let run = program.clone().arg("void add();").unharmed(&["trace", "--keep-builds"]);
    assert_eq!(kinds(&run), ["aclrtcCompileProg"]);
    assert_replays(&folders(&run)[0]);
    let output = fs::read_to_string(folders(&run)[0].join("program.bin")).unwrap();
    assert_eq!(run.finished.stdout, format!("0 {output}\n"));

    let run = program.arg("oops").unharmed(&["trace"]);
    let log = fs::read_to_string(folders(&run)[0].join("build.log")).unwrap();
    assert!(
        log.contains("'oops' is undeclared\n[the program's aclrtcCompileProg failed; code 176003")
    );
    assert_eq!(replay(&folders(&run)[0]).0.status, 1);
}

#[test]
fn a_kernel_s_timestamps_get_their_names() {
    // The real runtime passes the switch on through libprofimpl.so, which a bare build of it lacks.
    let desk = Desk::with(crate::ascend_profile::program("stamps").on(&Runtime::StandIn));
    let names = r#"{"mc2_trace_config": {"descid_display": {"0x10001": "copy in"}}}"#;
    fs::write(desk.path("names.json"), names).unwrap();
    for mode in ["kernel", "application"] {
        let options = "--aic-metrics=BasicInfo --custom-input=names.json";
        desk.succeeds(&format!("--output={mode} --replay-mode={mode} {options} ./app"));
        let profile = &report(&desk.path(mode))["profiles"][0];
        assert_eq!(
            table(profile, "timeline", &["track", "name", "duration_ns"]),
            json!([
                ["vector 1", "copy in", 400],
                ["cube 0", "65538", 100],
                ["vector 1", "WAIT", 60]
            ])
        );
    }
    for (content, cause) in [("{", "EOF"), (&names.replace("0x1", "x"), "is not an id")] {
        fs::write(desk.path("names.json"), content).unwrap();
        let refused = desk.op("--custom-input=names.json ./app");
        assert!(refused.status == 2 && refused.stderr.contains(cause), "{refused:?}");
    }
}

#[test]
fn an_mc2_operator_has_the_tracks_of_both_halves() {
    for runtime in runtimes() {
        let desk = Desk::with(crate::ascend_profile::program("mc2").on(&runtime));
        fs::write(desk.path("names.json"), "{}").unwrap();
        let options = "--replay-mode=application --repeat=2 --custom-input=names.json";
        desk.succeeds(&format!("{options} --aic-metrics=BasicInfo --kernel-name=second ./app"));
        let profile = &report(desk.folder.path())["profiles"][0];
        let mut spans = table(profile, "timeline", &["name", "duration_ns"]);
        spans.as_array_mut().unwrap().sort_by_key(|it| it[0].to_string());
        let (core, cpu) = (&profile["duration_ns"], &spans[1][1]);
        assert_eq!(spans, json!([["AI_CORE", core], ["AI_CPU", cpu], ["TaskExecute", cpu]]));
    }
}

#[test]
fn an_mc2_dump_of_msopprof_s_gives_all_its_tracks() {
    let desk = Desk::with(Program::at("true"));
    let record =
        |bytes: usize, fields: &[u64]| [words(fields), vec![0; bytes]].concat()[..bytes].to_vec();
    let task = |sqe_type: u64, stream: u64, times: [u64; 2]| {
        let head = 0x6bd3 << 16 | sqe_type << 10 | stream << 32 | 7 << 48;
        [record(64, &[head, times[0]]), record(64, &[head | 1, times[1]])].concat()
    };
    let ai_cpu =
        |kind: u64, data: &[u64]| record(256, &[&[6000 << 16 | kind << 32, 0, 0], data].concat());
    let stamp = |ticks, id: u64| words(&[ticks, 25 << 16 | id << 32, 0x40]);
    let info = "Op Name=fused\nBlock Dim=1\nRun Soc Version=Ascend910B3\nDevice Id=0\nPid=1\nCurrent Freq=1800\nRated Freq=1800\nIs MC2=1\n";
    let copy = [0x628f_0043_a268_d0cf, 0, 1, 3 << 32, 0, 0, 0, 0, 0, 0, 4096, 7, 4 | 2 << 16];
    let files = [
        ("op_basic_info.txt", info.into()),
        (
            "duration.bin",
            [task(11, 4, [1030, 1040]), task(0, 2, [1010, 1090]), task(1, 3, [1000, 1100])]
                .concat(),
        ),
        (
            "aicpu.bin",
            [
                ai_cpu(4, &[1001, 1005, 1005, 1005, 1005, 1050, 1050, 0, 0, 1 << 16]),
                ai_cpu(13, &copy),
            ]
            .concat(),
        ),
        // The first two are of an earlier launch.
        (
            "aic_timestamp.bin",
            [stamp(10, 0x1020), stamp(20, 0x1021), stamp(1020, 0x1020), stamp(1045, 0x1021)]
                .concat(),
        ),
    ];
    fs::create_dir(desk.path("dump")).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(desk.path("dump").join(name), bytes).unwrap());
    desk.succeeds("--export=dump");
    let profile = &report(desk.folder.path())["profiles"][0];
    assert_eq!(
        table(profile, "timeline", &["track", "name", "start_ns", "duration_ns", "detail"]),
        json!([
            ["stream 3", "AI_CPU", 0, 2000, "task 7"],
            ["AI CPU turn 1", "StartServer", 20, 80, ""],
            ["AI CPU turn 1", "TaskExecute", 100, 900, ""],
            ["stream 2", "AI_CORE", 200, 1600, "task 7"],
            ["vector 0", "WAIT", 400, 500, "at 0x40"],
            ["stream 4", "SDMA_SQE", 600, 200, "task 7"],
            ["HCCL plane 2", "Memcpy", 600, 200, "4096 bytes, rank 0 to 3"],
        ])
    );
}
