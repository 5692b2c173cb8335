//! Dumps as kernscope collects them: its own passes, among other tasks' records.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use analysis::MetricGroup;
use analysis::ascend::{Chip, CoreKind, Launch, analyse, plan};
use kernscope_report::msopprof::console;
use protocol::ascend::counter_records;
use store::dump::Dump;
use tempfile::TempDir;

use crate::results::{Exported, export, table, viewer_blocks};
use crate::shared_data::shared_data;
use crate::synthetic::{put, vector_kernel};

const CYCLES: u64 = 18_000;

fn analysed(groups: &str, cycles: &[u64], events: &[(u16, u64)]) -> Launch {
    analyse(&vector_kernel(groups, cycles, events), None).unwrap()
}

#[test]
fn a_dump_reads_back_and_only_its_own_tasks_count() {
    let folder = TempDir::new().unwrap();
    let dump = vector_kernel(
        "Default",
        &[CYCLES; 2],
        &[(8, 9000), (75, 30), (76, 10), (78, 1), (1293, 5), (1294, 3), (1292, 4)],
    );
    dump.write(folder.path()).unwrap();
    assert_eq!(Dump::read(folder.path()).unwrap(), dump);

    let launch = analyse(&dump, None).unwrap();
    assert_eq!(
        (launch.microseconds, &launch.samples_ns[..]),
        (Some(10.0), &[9800, 18_000, 10_000][..])
    );
    let metrics = launch.metrics();
    let names = [
        "aiv_vec_ratio",
        "aiv_total_cycles",
        "flops",
        "integer_ops",
        "global_load_bytes",
        "global_store_bytes",
    ];
    assert_eq!(names.map(|name| metrics[name]), [0.5, 36_000.0, 5120.0, 128.0, 2048.0, 1024.0]);
    assert!(launch.warnings.is_empty(), "{:?}", launch.warnings);
}

/// Counts the oracle's kernels again, in our passes.
#[test]
fn each_groups_own_passes_give_the_table_that_all_of_msopprofs_do() {
    let Some(data) = shared_data() else { return };
    for (case, counts_at) in [("910b-mix", 48), ("950-mix", 32), ("310p-mix", 32)] {
        let theirs = Dump::read(&data.join("oracle").join(case).join("dump")).unwrap();
        let chip = Chip::of(&theirs.info.soc).unwrap();
        let kind =
            |block: Option<analysis::ascend::Block>| block.map_or(CoreKind::Cube, |it| it.kind);
        let mut counted = Vec::new();
        for (pass, bytes) in theirs.collection.passes.iter().zip(&theirs.counters) {
            for record in counter_records(chip.family(), bytes) {
                let counts = pass.events(kind(record.block)).iter().zip(record.counts);
                counted.extend(counts.map(|(&event, count)| ((record.block, event), count)));
            }
        }
        for list in MetricGroup::DEFAULT
            .iter()
            .map(|group| group.name())
            .chain(["Roofline".into(), "Occupancy".into()])
        {
            let groups = MetricGroup::parse_list(&list).unwrap();
            let (plan, mut ours) = (plan(&chip, &groups), theirs.clone());
            ours.counters = Vec::from_iter(plan.passes.iter().map(|pass| {
                let mut bytes = theirs.counters.last().unwrap().clone();
                for record in bytes.chunks_mut(128) {
                    let block = counter_records(chip.family(), record).next().unwrap().block;
                    for (slot, &event) in pass.events(kind(block)).iter().enumerate() {
                        let (_, count) =
                            counted.iter().find(|(key, _)| *key == (block, event)).unwrap();
                        put(record, counts_at + 8 * slot, *count);
                    }
                }
                bytes
            }));
            ours.collection.passes = plan.passes;
            ours.l2.retain(|_| plan.l2);
            let [ours, theirs] = [&ours, &theirs].map(|dump| {
                let launch = analyse(dump, Some(&groups)).unwrap();
                let tables =
                    Vec::from_iter(launch.tables.into_iter().map(|it| (it.columns, it.rows)));
                (
                    tables,
                    launch.rooflines.map(|it| it.roofline),
                    launch.occupancy.map(|it| it.advice),
                )
            });
            assert_eq!(ours, theirs, "{case} {list}");
        }
    }
}

#[test]
fn advice_fires_only_when_it_is_true() {
    // 15,000 requests of 128 bytes in 9 us are 199 GiB/s, of a ceiling of 214.
    let advice = |vector, requests| {
        analysed("Default", &[CYCLES], &[(8, vector), (12, 16_200), (62, requests), (13, 5)]).advice
    };
    assert_eq!(advice(9000, 15_000), [""; 0]);
    assert_eq!(advice(9000, 12_000), ["MTE2 bandwidth utilization lower than 80% when active"]);
    assert_eq!(advice(3000, 15_000), ["aivector compute usage lower than 20%"]);
    assert_eq!(analysed("MemoryUB", &[CYCLES], &[]).advice, [""; 0]);

    let uneven = |cycles| analysed("Occupancy", cycles, &[]).occupancy.unwrap().advice;
    assert_eq!(uneven(&[1000, 1010, 1050, 990]), [""; 0]);
    assert_eq!(
        uneven(&[1000, 1010, 1000, 1500]),
        ["vector1 of core[1] take more time than other vector cores"]
    );
}

#[test]
fn each_launch_has_its_own_verdict() {
    let verdict =
        |events: &[_]| analysed("Roofline", &[CYCLES; 40], events).rooflines.unwrap().verdict;
    // 40 cores that each miss 3,000 lines in 10 us draw 1.54 of 1.75 TB/s.
    assert_eq!(verdict(&[(75, 100), (1286, 3000)]), "memory bound");
    assert_eq!(verdict(&[(75, 17_000), (1286, 10)]), "compute bound");
    assert_eq!(verdict(&[(75, 100), (1286, 10)]), "latency bound:pipeline caused");
    assert_eq!(verdict(&[(75, 100), (1286, 10), (12, 17_000)]), "latency bound:memory caused");
    assert_eq!(verdict(&[(75, 100), (1286, 10), (9, 17_000)]), "latency bound:compute caused");
}

#[test]
fn kernel_scale_relates_a_mixed_kernel_to_the_counted_cycles() {
    let ratio = |groups| {
        let mut dump = vector_kernel(groups, &[2000; 2], &[(8, 900)]);
        // The first block's record becomes a cube core's.
        dump.counters.iter_mut().for_each(|bytes| bytes[128 + 20] = 0);
        analyse(&dump, None).unwrap().metrics()["aiv_vec_ratio"] as f32
    };
    assert_eq!((ratio("Default"), ratio("KernelScale")), (0.05, 0.45));
}

#[test]
fn a_slow_clock_and_a_lost_record_are_warned_of() {
    let mut dump = vector_kernel("Roofline", &[CYCLES; 2], &[(75, 100), (1286, 10)]);
    dump.info.current_mhz = Some(800);
    dump.info.block_dim = Some(3);
    dump.counters[1].drain(128..256);
    let text = console::launch(&analyse(&dump, None).unwrap());
    assert!(
        text.contains("[WARN]  The current frequency is lower than the rated frequency: 800 of")
    );
    assert!(text.contains("Only 2 of 3 blocks"));
    assert!(text.contains("Pass 2 has no record for 1 of 2 sub-blocks") && !text.contains("bound"));
}

#[test]
fn basic_info_gives_one_table_and_a_simulated_device_is_marked_everywhere() {
    for (groups, tables) in [("BasicInfo", 1), ("Memory", 2)] {
        let (folder, mut dump) = (TempDir::new().unwrap(), vector_kernel(groups, &[CYCLES], &[]));
        dump.collection.simulated = true;
        dump.write(folder.path()).unwrap();
        let ours = export(folder.path());
        let files = csv_files(ours.run.path());
        assert_eq!(files.len(), tables);
        assert!(files.iter().all(|file| table(file)[0]["simulated"] == "1"));
        assert_eq!(ours.table("OpBasicInfo")[0]["Op Type"], "vector");
        assert!(ours.console.contains("simulated"));
        assert!(viewer_blocks(ours.run.path())[&5]["advice"].to_string().contains("simulated"));
    }
}

fn csv_files(folder: &Path) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension() == Some("csv".as_ref())).collect()
}

/// The launches' pids count from 0.
fn run_of(launches: &[(u32, &str)]) -> Exported {
    let (run, mut dump) = (TempDir::new().unwrap(), vector_kernel("BasicInfo", &[CYCLES], &[]));
    for (&(device, name), pid) in launches.iter().zip(0..) {
        (dump.info.device, dump.info.name, dump.info.pid) = (Some(device), name.into(), Some(pid));
        dump.write(&run.path().join(format!("collected/{pid}/dump"))).unwrap();
    }
    let exported = export(run.path());
    assert_eq!(exported.console.matches("Op Name").count(), launches.len());
    exported
}

fn basic_info(exported: &Exported, folder: &str) -> (String, BTreeMap<String, String>) {
    let folder = exported.run.path().join(folder);
    let [file] = &csv_files(&folder)[..] else { panic!("{folder:?}") };
    assert!(folder.join("dump/DeviceProf1.bin").exists());
    (file.file_name().unwrap().to_str().unwrap().into(), table(file).remove(0))
}

#[test]
fn the_tree_follows_what_was_collected() {
    assert_eq!(basic_info(&run_of(&[(3, "add")]), "").0, "OpBasicInfo.csv");

    let (file, row) = basic_info(&run_of(&[(1, "add"), (1, "mul"), (1, "add")]), "add/1");
    let stamp = file.strip_prefix("OpBasicInfo_").unwrap().strip_suffix(".csv").unwrap();
    assert!(stamp.len() == 17 && stamp.parse::<u64>().is_ok() && row["Pid"] == "2");

    assert_eq!(basic_info(&run_of(&[(0, "add"), (5, "add")]), "device5/add/0").1["Pid"], "1");
    assert_eq!(basic_info(&run_of(&[(0, "add"); 1002]), "add/1001").1["Pid"], "1001");
}

#[test]
fn a_kernels_name_stays_text() {
    let run = run_of(&[(0, "=../a,\"b\"\nPid=9"), (0, "add")]);
    let (_, row) = basic_info(&run, "%3D%2E%2E%2Fa%2C%22b%22%0APid%3D9/0");
    assert_eq!((&row["Op Name"][..], &row["Pid"][..]), ("'=../a,\"b\"\nPid=9", "0"));
}
