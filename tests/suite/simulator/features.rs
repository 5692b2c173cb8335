//! Each option and each kind of result, on logs small enough to work out by hand.

use std::fs;

use serde_json::{Value, json};

use super::results::{CORE, export, logs, write_core};
use crate::harness::{compile_c, finish, kernscope, report_text, start, workspace};
use crate::page::{browse, says};

const FLAG: [&str; 2] = [
    "SET_FLAG  PIPE:MTE2, TRIGGER PIPE:VEC, FLAG ID:0,",
    "WAIT_FLAG  PIPE:MTE2, TRIGGER PIPE:VEC, FLAG ID:0,",
];

/// The vector pipe works for 30 ticks, waits for the load until 101, and works for 99 more.
const LOAD_THEN_ADD: &[(u64, u64, u64, &str, &str)] = &[
    (0, 100, 0x1000, "MTE2", "MOV_OUT_TO_UB  XD:X1=0, XN:X2=0, XM:X3=0x80020,"),
    (0, 30, 0x1004, "VEC", "VABS"),
    (1, 101, 0x1008, "MTE2", FLAG[0]),
    (2, 101, 0x100c, "VEC", FLAG[1]),
    (101, 200, 0x1010, "VEC", "VADD"),
];

fn ticks(event: &Value, member: &str) -> u64 {
    (event[member].as_f64().unwrap() * 1850.0).round() as u64
}

#[test]
fn each_report_says_what_a_pipe_waited_for() {
    let exported = export(logs(LOAD_THEN_ADD).path(), &[]);
    let vector = json!({"name": "VECTOR", "instructions": 3, "busy_cycles": 129, "wait_cycles": 71,
        "busy_share": 0.645, "wait_share": 0.355, "waits": {"MTE2": 71}});
    let simulation = exported.simulation();
    assert_eq!(
        (&simulation["cores"][0]["pipes"][0], &simulation["duration_ns"]),
        (&vector, &json!(108))
    );
    let costliest = json!({"place": "0x1000 MOV_OUT_TO_UB (MTE2)", "executions": 1, "busy_cycles": 100, "wait_cycles": 0});
    assert_eq!(simulation["instructions"][0], costliest);
    let text = |options| report_text(exported.output.path(), options);
    assert!(text(&[]).contains("64.5%    35.5%  MTE2 35.5%") && !text(&[]).contains("No launches"));
    assert!(
        text(&["--format=csv"]).contains(",core0.veccore0,200,108,VECTOR,3,129,0.645,71,MTE2=71\n")
    );
    assert!(text(&["--format=csv", "--lines"]).contains(",0x100c WAIT_FLAG (VECTOR),1,0,71\n"));
    let page = browse(exported.output.path(), &["read .launch h3", "read .launch td"]);
    says(&page[0], "A launch: 108 ns\nPipe use");
    says(&page[1], "veccore VECTOR\n3\n64.5%\n35.5%\nMTE2 35.5%");
}

#[test]
fn profile_leaves_stdout_alone() {
    let (logs, output) = (logs(LOAD_THEN_ADD), tempfile::tempdir().unwrap());
    let finished = finish(start(
        kernscope()
            .current_dir(&output)
            .args(["profile", "simulator", "--export"])
            .arg(logs.path()),
    ));
    assert_eq!((finished.status, &*finished.stdout), (0, ""));
    assert!(finished.stderr.contains("veccore VECTOR") && finished.stderr.contains("saved in"));
}

#[test]
fn a_list_of_metrics_without_the_flags_drops_them() {
    let rows = |metrics| {
        export(logs(LOAD_THEN_ADD).path(), &["--aic-metrics", metrics])
            .files()
            .column("instr")
            .len()
    };
    assert_eq!(
        ["", "pipeutilization", "PipeUtilization,ResourceConflictRatio"].map(rows),
        [5, 3, 5]
    );
}

#[test]
fn cores_are_named_and_chosen_by_their_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let write = |prefix, block: u32| {
        let block = format!("MOV_XD_SPR  XD:X1={block:#x}, SPR:BLOCKID,");
        let sub_block = "MOV_XD_SPR  XD:X1=0x1, SPR:SUBBLOCKID,";
        write_core(
            folder.path(),
            prefix,
            &[(1, 2, 0, "SCALAR", &block), (2, 3, 4, "SCALAR", sub_block)],
        );
    };
    write("core0.cubecore0.", 17);
    write("core1.veccore0.", 2);
    let cores = |options| export(folder.path(), options).files().cores();
    assert_eq!(cores(&[]), ["core17.cubecore0", "core2.veccore1"]);
    assert_eq!(cores(&["--core-id=2|5"]), ["core2.veccore1"]);
    assert_eq!(cores(&["--core-id=1", "--soc-version=dav_3510"]), ["core1.veccore0"]);
    write("core5.veccore0.", 2);
    assert_eq!(cores(&[]), ["core0.cubecore0", "core1.veccore0", "core5.veccore0"]);
}

#[test]
fn operands_give_bytes_vector_use_and_conflicts() {
    let folder = logs(&[
        (0, 1, 0, "VEC", "MOVEMASK  XN:X0=0xffffffffffffffff, Pos:0,"),
        // 51 repeats of 64 floats. Both sources step through the same 8 bank groups.
        (
            1,
            2,
            4,
            "VEC",
            "VADD  XD:X1=0, XN:X2=0x200, XM:X3=0x400, XT:X4=0x3300080808010110, Dtype:F32,",
        ),
        // 2 bursts of 33 bytes, each a whole number of blocks in the buffer.
        (
            2,
            3,
            8,
            "MTE3",
            "MOV_SRC_TO_DST_ALIGN  Src:UB, Dst:OUT, XD:X1=0, XN:X2=0, XM:X3=0x210020, XT:X4=0,",
        ),
        // 16 rows of 32 halves.
        (
            3,
            4,
            12,
            "FIXP",
            "FIX_L0C_TO_DST  Src:L0C32, Dst:OUT, XD:X1=0, XN:X2=0, XM:X3=0x100200, XT:X4=0x400000000,",
        ),
    ]);
    let exported = export(folder.path(), &[]);
    let column = |name| exported.files().viewer_column(name);
    assert_eq!(column("Process Bytes"), [-1.0, -1.0, 128.0, 1024.0]);
    assert_eq!(column("Vector Utilization Percentage"), [-1.0, 20.0, -1.0, -1.0]);
    assert_eq!((column("UB Read Conflict")[1], column("UB Write Conflict")[1]), (1.0, 7.0));
}

#[test]
fn overhead_is_from_the_fetch_to_the_start() {
    let folder = logs(&[(50, 60, 0x1008, "VEC", "VADD"), (150, 160, 0x1008, "VEC", "VADD")]);
    let write = |kind, lead, ticks: &[u64]| {
        let lines: String = ticks.iter().map(|tick| format!("[info] {tick}: {lead}\n")).collect();
        fs::write(folder.path().join(format!("{CORE}.{kind}.dump")), lines).unwrap();
    };
    assert!(export(folder.path(), &["--aic-metrics=Overhead"]).notes().contains("no ccu_log"));
    write("ifu.icache_log", "lookup_tag is fetch req addr:0x1000", &[10, 30, 140]);
    write("ccu_log", "is_single_issue instr, pc:0x1008", &[45, 148]);
    let exported = export(folder.path(), &["--aic-metrics=Overhead"]);
    let files = exported.files();
    for core in ["", CORE] {
        let spans = |name| {
            Vec::from_iter(
                files.events(core, name).iter().map(|it| (ticks(it, "ts"), ticks(it, "dur"))),
            )
        };
        assert_eq!(
            [spans("cache_time"), spans("ccu_time")],
            [[(30, 15), (140, 8)], [(45, 5), (148, 2)]]
        );
        assert_eq!(
            files.events(core, "ccu_time")[1]["group_id"],
            files.events(core, "VADD")[1]["group_id"].as_str().unwrap()
        );
    }
    assert_eq!(
        ["ICacheCycles", "CcuCycles", "ScalarCycles"].map(|it| files.viewer_column(it)[0]),
        [23.0, 7.0, 30.0]
    );
    assert!(export(folder.path(), &[]).files().events("", "cache_time").is_empty());
}

#[test]
fn sampling_counts_each_request_once_when_it_ends() {
    let folder = logs(LOAD_THEN_ADD);
    let log = "[info] 100: BRIF send_req, addr: 0x0, size: 1048576, tag_id: 4, instr_id: 4, req_id: 1\n\
               [info] 1900: BRIF recv_rsp, uop_cnt: 1, tag_id: 4, instr_id: 4, req_id: 1\n";
    fs::write(folder.path().join("core0.mte_log.dump.1"), log).unwrap();
    let log = "[info] 1950: UB1WIF send_req, addr: 0x0, size: 128, instr_id: 4, req_id: 2\n\
               [info] 10: L1RIF send_req, size: 128, instr_id: 5, req_id: 3\n\
               [info] 20: BWIF send_req, size: 524288, instr_id: 5, req_id: 4\n";
    fs::write(folder.path().join("core0.mte_log.dump"), log).unwrap();
    let exported = export(folder.path(), &["--aic-metrics=PMSampling"]);
    let points = |name| {
        Vec::from_iter(
            exported
                .files()
                .events("", name)
                .iter()
                .map(|it| it["args"]["throughput(MB/s)"].as_f64().unwrap()),
        )
    };
    assert_eq!(
        ["GM_TO_UB", "GM_TO_TOTAL", "GM_TO_L1"].map(points),
        [[0.0, 1e6, 0.0], [0.0, 1e6, 0.0], [0.0; 3]]
    );
    assert_eq!(["L1_TO_GM", "TOTAL_TO_GM"].map(points), [[5e5, 0.0, 0.0]; 2]);
}

#[test]
fn the_950_pairs_by_id_and_draws_warps_and_flags_between_cores() {
    let simt = "(ID: 000003) SIMT_FADD  [warpId:10],[schId:1],[prdctMask:ff],[execMask:0f]";
    let folder = logs(&[
        (1, 90, 0, "MTE2", "(ID: 000001) MOV"),
        (2, 10, 0, "MTE2", "(ID: 000002) MOV"),
        (3, 4, 4, "RVECEX", simt),
        (5, 51, 8, "SCALAR", "(ID: 000004) WAIT_INTRA_BLOCK  PIPE:VEC, sync_id:2,"),
    ]);
    write_core(
        folder.path(),
        "core0.cubecore0.",
        &[(40, 50, 64, "SCALAR", "(ID: 000001) SET_INTRA_BLOCK  PIPE:FIXP, sync_id:2,")],
    );
    let exported = export(folder.path(), &["--soc-version=Ascend950PR_9579"]);
    let files = exported.files();
    let durations = Vec::from_iter(
        files.events(CORE, "MOV").iter().map(|it| (it["dur"].as_f64().unwrap() * 1650.0).round()),
    );
    assert_eq!(durations, [8.0, 89.0]);
    let warp = &files.events("", "SIMT_FADD")[0];
    assert!(
        warp["tid"] == "WARP_10"
            && warp["args"]["detail"].as_str().unwrap().ends_with(", [threadNum:4]")
    );
    let flow =
        Vec::from_iter(files.events("", "flow").iter().map(|it| json!([it["pid"], it["cat"]])));
    assert_eq!(flow, [json!(["core0.cubecore0", "FIXPToVEC"]), json!([CORE, "FIXPToVEC"])]);
}

#[test]
fn the_310p_has_whole_cores_and_its_own_words() {
    let (folder, flag) =
        (tempfile::tempdir().unwrap(), "(pipe_type:MTE2, tigger_pipe:VEC, event_id:1)");
    let [set, wait] = ["set_event", "wait_event"].map(|name| name.to_owned() + flag);
    let load = "mov_out_to_ub(xdValue:0x0, xnValue:0x0, xmValue:0x40010)";
    write_core(
        folder.path(),
        "core3_",
        &[(0, 1060, 0, "MTE2", load), (1, 1061, 4, "MTE2", &set), (2, 1062, 8, "VECTOR0", &wait)],
    );
    let miss = "[info] [7]: icache read address is 0x80, size is 0x00000080, status is MISS";
    fs::write(folder.path().join("core3_icache_log.dump"), miss).unwrap();
    let exported = export(folder.path(), &["--soc-version=Ascend310P3"]);
    let files = exported.files();
    let load = &files.events("core3", "mov_out_to_ub")[0];
    assert_eq!([&load["dur"], &load["args"]["process_bytes"]], [&json!(1.0), &json!("128")]);
    assert_eq!((files.events("", "flow").len(), files.events("", "0x80").len()), (2, 1));
}

#[test]
fn late_ticks_stay_apart() {
    let late = 1 << 33;
    let exported = export(
        logs(&[(0, late, 0, "MTE2", "MOV"), (late + 1, late + 2, 4, "VEC", "VADD")]).path(),
        &[],
    );
    assert_eq!(exported.files().column("cycles"), [late.to_string(), "1".into()]);
    assert_eq!(ticks(&exported.files().events("", "VADD")[0], "ts"), late + 1);
}

#[test]
fn instructions_count_for_each_line_that_they_were_inlined_through() {
    const BASE: u64 = 0x10d1_2000;
    let source = workspace().join("tests/programs/inlined.c");
    let text = fs::read_to_string(&source).unwrap();
    let line = |mark| {
        format!(
            "{}:{}",
            source.display(),
            text.lines().position(|it| it.contains(mark)).unwrap() + 1
        )
    };
    let inner = text.lines().find(|it| it.contains("// inner")).unwrap();
    // The store is the first instruction of the only function.
    let plain = ["-g", "-fcf-protection=none", "-fno-asynchronous-unwind-tables"];
    let builds =
        [(&["-c"][..], 0), (&["-nostdlib", "-static", "-Wl,-Ttext=0x400,-e,kernel"], 0x400)];
    for (flags, offset) in builds {
        let folder =
            logs(&[(0, 30, BASE + offset, "VEC", "VADD"), (20, 50, BASE + offset, "VEC", "VADD")]);
        let binary = compile_c(
            "tests/programs/inlined.c",
            &format!("inlined-{offset}.o"),
            &[&plain, flags].concat(),
        );
        fs::copy(binary, folder.path().join("aicore_binary.o")).unwrap();
        if offset > 0 {
            assert!(export(folder.path(), &[]).notes().contains("Check pc_start_addr.txt"));
            fs::write(folder.path().join("pc_start_addr.txt"), format!("\u{feff}{BASE:#x}\r\n"))
                .unwrap();
        }
        let exported = export(folder.path(), &[]);
        let (files, lines) = (exported.files(), [line("// inner"), line("// outer")]);
        let rows = Vec::from_iter(
            files.rows(CORE, "code").into_iter().map(|row| Vec::from_iter(row.into_values())),
        );
        assert_eq!(rows, lines.each_ref().map(|line| ["2", line, "60", "0.030000"]));
        assert_eq!(files.events(CORE, "VADD")[0]["args"]["code"], lines.join("\n"));
        assert_eq!(
            exported.simulation()["lines"],
            json!([{"place": lines[0], "executions": 2, "busy_cycles": 50, "wait_cycles": 0, "text": inner}])
        );
        let shown =
            browse(exported.output.path(), &["read .badge", "read .source td", "read .findings"]);
        assert_eq!(shown[0], json!(["SIMULATED"]));
        says(&shown[1], &format!("100.0%\n2\n{inner}"));
        says(&shown[2], &format!("Start at {}, with 100%", lines[0]));
        let [(2, ..), (1, _, file), (3, _, by_line), (4, _, by_instruction)] = &files.viewer()[..]
        else {
            panic!("other blocks")
        };
        assert_eq!(*file, json!([source, text]));
        assert_eq!(by_line["Files"][0]["Lines"][1]["Cycles"], json!([60]));
        assert_eq!(by_instruction["Instructions"][0]["AscendC Inner Code"], lines[0]);
    }
}
