//! The channel decoders, against real chips' records and against the runtime's ways to pack ids.

#[path = "../../../tests/support/shared_data.rs"]
mod shared_data;

use std::fs;
use std::path::Path;

use kernscope_protocol::ascend::*;
use proptest::prelude::*;
use shared_data::shared_data;

fn kernel_ticks(family: &Family, file: &Path) -> u64 {
    let bytes = fs::read(file).unwrap();
    let logs: Vec<_> = task_logs(family, &bytes).filter(|log| log.is_kernel(family)).collect();
    let [start, end] = logs[..] else { panic!("{}: {logs:?}", file.display()) };
    assert_eq!((start.edge, end.edge, start.ids), (Edge::Start, Edge::End, end.ids));
    end.ticks - start.ticks
}

/// A cell of the first row. Quoted cells may hold commas.
fn cell(folder: &Path, prefix: &str, column: &str) -> f64 {
    let mut files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let file = files.find(|file| file.file_name().to_str().unwrap().starts_with(prefix)).unwrap();
    let mut reader = csv::Reader::from_path(file.path()).unwrap();
    let index = reader.headers().unwrap().iter().position(|name| name == column).unwrap();
    reader.records().next().unwrap().unwrap()[index].trim().parse().unwrap()
}

#[test]
fn real_310b_records_give_the_vendor_tools_figures() {
    let Some(data) = shared_data() else { return };
    let runs = fs::read_dir(data.join("contest-310B")).unwrap().map(|run| run.unwrap().path());
    let runs: Vec<_> = runs.filter(|run| run.is_dir()).collect();
    assert_eq!(runs.len(), 8);
    for run in runs {
        let expected = |column| cell(&run, "op_summary", column);
        let log_file = run.join("stars_soc.data.0.slice_0");
        let microseconds = kernel_ticks(&ASCEND_310B, &log_file) as f64 / 47.999001;
        assert!((microseconds - expected("Task Duration(us)")).abs() < 0.002, "{run:?}");

        let logs: Vec<_> = task_logs(&ASCEND_310B, &fs::read(log_file).unwrap()).collect();
        assert!(logs.windows(2).all(|pair| pair[1].count == (pair[0].count + 1) % 16), "{run:?}");

        let bytes = fs::read(run.join("ffts_profile.data.0.slice_0")).unwrap();
        let record = counter_records(&ASCEND_310B, &bytes).next().unwrap();
        let task =
            TaskId { stream: expected("Stream ID") as u32, task: expected("Task ID") as u32 };
        assert_eq!((record.ids.unwrap().decode(IdMode::Normal), record.block), (task, None));
        assert_eq!(record.cycles as f64, expected("total_cycles"));
        let scalar_ratio = record.counts[3] as f64 / record.cycles as f64;
        assert!((scalar_ratio - expected("scalar_exe_ratio")).abs() < 0.001, "{run:?}");
    }
}

#[test]
fn task_logs_give_msopprofs_durations() {
    let Some(data) = shared_data() else { return };
    for (case, results, soc) in [
        ("hamming-910B3/ok", ".", "Ascend910B3"),
        ("oracle/910b-vector", "expected", "Ascend910B1"),
        ("oracle/910b-cube", "expected", "Ascend910B3"),
        ("oracle/910b-mix", "expected", "Ascend910B4"),
        ("oracle/310p-mix", "expected", "Ascend310P3"),
        ("oracle/950-mix", "expected", "Ascend950PR_9599"),
    ] {
        let (case, family) = (data.join(case), Family::of_soc(soc).unwrap());
        let ticks = kernel_ticks(family, &case.join("dump/duration.bin"));
        let expected = cell(&case.join(results), "OpBasicInfo", "Task Duration(us)");
        let microseconds = ticks as f64 * 1000.0 / f64::from(family.counter_khz);
        assert!((microseconds - expected).abs() < 1e-4, "{case:?}");
    }
}

#[test]
fn a_real_block_record_decodes() {
    let Some(data) = shared_data() else { return };
    let bytes = fs::read(data.join("hamming-910B3/ok/dump/DeviceProf1.bin")).unwrap();
    let record = counter_records(&ASCEND_910B, &bytes).next().unwrap();
    assert!(has_magic(&bytes));
    assert_eq!(
        record.block,
        Some(Block { block: 0, kind: CoreKind::Vector, sub_block: 0, core: 5 })
    );
    assert_eq!((record.cycles, record.counts), (262_511, [0, 5, 35, 0, 2025, 80, 2049, 58, 0, 0]));
}

fn stars_log(head: u16, stream: u16, task: u16) -> TaskLog {
    let mut record = [head, MAGIC, stream, task, 9, 0, 0, 0, 0, 3].map(u16::to_le_bytes).concat();
    record.resize(64, 0);
    TaskLog::decode(&ASCEND_910B, &record).unwrap()
}

#[test]
fn every_exchanged_form_gives_the_same_task() {
    for (mode, sqe_type, stream, task) in [
        (IdMode::Normal, 0, 0xb005, 0x0bcd),
        (IdMode::Normal, 0, 0x2bcd, 0xa005),
        (IdMode::Normal, 0, 0x0005, 0xabcd),
        (IdMode::Expanded, 4, 0x8005, 0xabcd),
        (IdMode::Expanded, 0, 0xabcd, 0x8005),
        (IdMode::Expanded, 0, 0x0005, 0xabcd),
    ] {
        let ids = stars_log(sqe_type << 10, stream, task).ids;
        assert_eq!(ids.decode(mode), TaskId { stream: 5, task: 0xabcd });
        assert!(ids.names(TaskId { stream: 5, task: 0x3_abcd }));
        assert!(!ids.names(TaskId { stream: 5, task: 0xabce }));
    }
}

#[test]
fn a_context_log_is_not_its_task() {
    let log = stars_log(0x23 | 7 << 6, 1, 2);
    assert_eq!((log.edge, log.context, log.count, log.ticks), (Edge::End, Some(3), 7, 9));
    assert!(!log.is_kernel(&ASCEND_910B));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_runtimes_exchanges_are_undone(stream in 0..0x800u16, wide in 0..0x8000u16, task: u16) {
        for (mode, stream, logged_stream, logged_task) in [
            (IdMode::Normal, stream, 0x1000 | stream | task & 0xe000, task & 0x1fff),
            (IdMode::Normal, stream, 0x2000 | task & 0xfff, stream | task & 0xf000),
            (IdMode::Expanded, wide, 0x8000 | task, wide | task & 0x8000),
            (IdMode::Expanded, wide, wide, task),
        ] {
            let decoded = stars_log(0, logged_stream, logged_task).ids.decode(mode);
            prop_assert_eq!(decoded, TaskId { stream: stream.into(), task: task.into() });
        }
    }

    #[test]
    fn any_bytes_decode_to_at_most_their_whole_records(bytes in prop::collection::vec(any::<u8>(), 0..400)) {
        for family in FAMILIES {
            prop_assert!(task_logs(family, &bytes).count() <= bytes.len() / family.task_log_bytes);
            prop_assert!(counter_records(family, &bytes).count() <= bytes.len() / 128);
        }
        prop_assert_eq!(l2_records(&bytes).count(), bytes.len() / 72);
    }
}
