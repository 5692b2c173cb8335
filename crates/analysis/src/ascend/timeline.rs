//! The spans between a kernel's own timestamps, and what served an MC2 operator meanwhile.

use std::collections::BTreeMap;

use foldhash::HashMap;
use protocol::ascend::{ASCEND_950, Edge, Family, IdMode, LoggedIds, TaskId, task_logs};
use store::dump::{AI_CPU_RECORD_BYTES, Dump, STAMP_BYTES};
use store::{Cell, Table};

use super::Launch;

/// From this id on they are the kernel's own, and the same id starts and ends a span.
const FIRST_OWN_ID: u32 = 0xffff;
/// The calls of Ascend C's HCCL client. Each ends with the next id.
const CALLS: [(u32, &str); 16] = [
    (0x1000, "INIT"),
    (0x1010, "COMMIT"),
    (0x1020, "WAIT"),
    (0x1030, "QUERY"),
    (0x1040, "FINALIZE"),
    (0x1050, "GROUP_SYNC"),
    (0x1060, "GET_WINDOW_IN"),
    (0x1062, "GET_WINDOW_OUT"),
    (0x1064, "GET_RANK_ID"),
    (0x1066, "GET_RANK_DIM"),
    (0x1068, "SET_CCTILING"),
    (0x1100, "ALL_REDUCE_PREPARE"),
    (0x1110, "ALL_GATHER_PREPARE"),
    (0x1120, "REDUCE_SCATTER_PREPARE"),
    (0x1130, "ALL_TO_ALL_PREPARE"),
    (0x1140, "ALL_TO_ALL_V_PREPARE"),
];
/// Older runtimes give no physical core, and number cube blocks from here.
const FIRST_OLD_CUBE: u64 = 50;

const AI_CPU_LEVEL: u64 = 6000;
const TURN: u64 = 4;
const PHASES: [&str; 6] = [
    "StartServer",
    "TaskWaitRequest",
    "TaskOrchestration",
    "TaskLaunch",
    "TaskExecute",
    "Finalize",
];
const HCCL_TASKS: u64 = 13;
const HCCL_TASK_BYTES: usize = 116;
/// By the runtime's hash of the name.
const HCCL_KINDS: [(u64, &str); 8] = [
    (0x0448_d1a5_ea05_2639, "hccl_info"),
    (0x9eb5_886f_0b5e_f22f, "Notify_Record"),
    (0xab44_b101_f36f_4b07, "Notify_Wait"),
    (0x628f_0043_a268_d0cf, "Memcpy"),
    (0xfe1a_130f_3676_775d, "Inter_Rank_Record"),
    (0x23f0_7c59_d5c5_4aaf, "Inter_Processor_Sync"),
    (0x2c38_4f8e_8342_5f7a, "Reduce_Inline"),
    (0x220e_79fe_6508_b9ce, "RDMASend"),
];
const SQE_TYPES: &str = "AI_CORE AI_CPU AIV_SQE PLACE_HOLDER_SQE EVENT_RECORD_SQE EVENT_WAIT_SQE \
    NOTIFY_RECORD_SQE NOTIFY_WAIT_SQE WRITE_VALUE_SQE VQ6_SQE TOF_SQE SDMA_SQE VPC_SQE JPEGE_SQE \
    JPEGD_SQE DSA_SQE ROCCE_SQE PCIE_DMA_SQE HOST_CPU_SQE CDQM_SQE C_CORE_SQE";
const AI_CPU_SQE: u8 = 1;

/// In ticks of the system counter.
struct Span {
    track: String,
    name: String,
    start: u64,
    end: u64,
    detail: String,
}

struct Task {
    id: TaskId,
    ids: LoggedIds,
    sqe_type: u8,
    is_kernel: bool,
    start: u64,
    end: u64,
}

/// `names` are the user's for the kernel's own ids, and present if a timeline was asked for.
pub fn add(launch: &mut Launch, dump: &Dump, names: Option<&BTreeMap<u32, String>>) {
    let has_records = !(dump.stamps.is_empty() && dump.ai_cpu.is_empty());
    if has_records && !dump.info.is_lccl {
        launch.timeline = table(launch.chip.family(), dump, names.unwrap_or(&BTreeMap::new()));
    }
    let lack = match launch.timeline {
        _ if names.is_none() => return,
        _ if dump.info.is_lccl => "No timeline: an LCCL kernel's timestamps are not decoded",
        None => "No timeline: the runtime reported no pair of timestamps from the kernel",
        _ if dump.info.is_mc2 && dump.ai_cpu.is_empty() => {
            "The timeline has no AI CPU or HCCL tracks: the AI CPU reported nothing"
        }
        _ => return,
    };
    launch.warnings.push(lack.into());
}

/// Times count from the launch's start.
fn table(family: &Family, dump: &Dump, names: &BTreeMap<u32, String>) -> Option<Table> {
    let tasks = tasks(family, dump);
    let mut kernels = tasks.iter().filter(|it| it.is_kernel);
    // Ours has one pass's stamps. msopprof's has those of every launch, and means the last one.
    let first_stamp = dump.stamps.chunks_exact(STAMP_BYTES).map(|it| field(it, 0, 8)).min();
    let is_ours = !dump.collection.timed.is_empty();
    let kernel = match dump.collection.timed.first() {
        // That of the first start. Later ones may have the same id.
        Some(&first) if dump.info.is_mc2 => kernels.find(|it| it.ids.names(first)),
        _ => kernels.rfind(|it| !is_ours || first_stamp.is_some_and(|at| it.start <= at)),
    }?;
    let mut spans = stamped(family, dump, names);
    spans.retain(|it| kernel.start <= it.start && (is_ours || it.end <= kernel.end));
    let mut origin = kernel.start;
    if dump.info.is_mc2 {
        let server = tasks.iter().rfind(|it| it.sqe_type == AI_CPU_SQE);
        let is_again = |it: &&Task| {
            !std::ptr::eq(*it, kernel) && dump.collection.timed.iter().any(|&id| it.ids.names(id))
        };
        origin = server.map_or(origin, |it| it.start.min(origin));
        spans.extend(tasks.iter().filter(|it| !is_again(it)).filter_map(of_task));
        spans.extend(of_ai_cpu(&dump.ai_cpu, &tasks));
    }
    spans.retain(|it| origin <= it.start && it.start < it.end);
    spans.sort_by_key(|it| it.start);

    let khz = dump.collection.counter_khz.filter(|&it| it > 0).unwrap_or(family.counter_khz);
    let nanoseconds =
        |ticks: u64| Cell::Whole((ticks as f64 * 1e6 / f64::from(khz)).round() as i64);
    let rows = spans.into_iter().map(|Span { track, name, start, end, detail }| {
        let [track, name, detail] = [track, name, detail].map(Cell::Text);
        vec![track, name, nanoseconds(start - origin), nanoseconds(end - start), detail]
    });
    let columns = ["track", "name", "start_ns", "duration_ns", "detail"].map(String::from).into();
    Some(Table { name: "timeline".into(), columns, rows: rows.collect() })
        .filter(|it| !it.rows.is_empty())
}

fn field(record: &[u8], at: usize, size: usize) -> u64 {
    record[at..at + size].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// In the order of their ends.
fn tasks(family: &Family, dump: &Dump) -> Vec<Task> {
    let (mut starts, mut tasks) = (HashMap::default(), Vec::new());
    for log in task_logs(family, &dump.task_log).filter(|it| it.context.is_none()) {
        match log.edge {
            Edge::Start => drop(starts.insert(log.ids, log.ticks)),
            Edge::End => tasks.extend(starts.remove(&log.ids).map(|start| Task {
                id: log.ids.decode(IdMode::Normal),
                ids: log.ids,
                sqe_type: log.sqe_type,
                is_kernel: log.is_kernel(family),
                start,
                end: log.ticks,
            })),
        }
    }
    tasks
}

fn stamped(family: &Family, dump: &Dump, names: &BTreeMap<u32, String>) -> Vec<Span> {
    let stamps = dump.stamps.chunks_exact(STAMP_BYTES);
    let has_cores = stamps.clone().any(|it| field(it, 10, 2) != 0);
    let (mut open, mut spans) = (HashMap::default(), Vec::new());
    for stamp in stamps {
        let (now, block, id) = (field(stamp, 0, 8), field(stamp, 8, 2), field(stamp, 12, 4) as u32);
        let track = match (field(stamp, 10, 2), block.checked_sub(FIRST_OLD_CUBE)) {
            (_, Some(cube)) if !has_cores => format!("cube {cube}"),
            _ if !has_cores => format!("vector {block}"),
            (0..18 | 54..72, _) if *family == ASCEND_950 => format!("cube {block}"),
            (0..25, _) if *family != ASCEND_950 => format!("cube {block}"),
            _ => format!("vector {block}"),
        };
        let (id, name, may_start, may_end) = match CALLS.iter().find(|it| it.0 == id & !1) {
            Some(&(first, name)) => (first, name.into(), id == first, id != first),
            None if id < FIRST_OWN_ID => continue,
            None => (id, names.get(&id).cloned().unwrap_or(id.to_string()), true, true),
        };
        let key = (track.clone(), id);
        if let Some((start, pc)) = may_end.then(|| open.remove(&key)).flatten() {
            spans.push(Span { track, name, start, end: now, detail: format!("at {pc:#x}") });
        } else if may_start {
            open.entry(key).or_insert((now, field(stamp, 16, 8)));
        }
    }
    spans
}

fn of_task(&Task { id, sqe_type, start, end, .. }: &Task) -> Option<Span> {
    let name = SQE_TYPES.split(' ').nth(sqe_type.into())?.into();
    let (track, detail) = (format!("stream {}", id.stream), format!("task {}", id.task));
    Some(Span { track, name, start, end, detail })
}

fn of_ai_cpu(records: &[u8], tasks: &[Task]) -> Vec<Span> {
    let (tasks, mut spans) = (tasks.iter().map(|it| (it.id, it)).collect(), Vec::new());
    for record in records.chunks_exact(AI_CPU_RECORD_BYTES) {
        let data = &record[24..];
        match (field(record, 2, 2), field(record, 4, 4)) {
            (AI_CPU_LEVEL, TURN) => {
                spans.extend(PHASES.iter().enumerate().map(|(at, &name)| Span {
                    track: format!("AI CPU turn {}", data[74]),
                    name: name.into(),
                    start: field(data, 8 * at, 8),
                    end: field(data, 8 * at + 8, 8),
                    detail: String::new(),
                }))
            }
            (AI_CPU_LEVEL, HCCL_TASKS) => spans
                .extend(data.chunks_exact(HCCL_TASK_BYTES).filter_map(|it| of_hccl(it, &tasks))),
            _ => {}
        }
    }
    spans
}

fn of_hccl(info: &[u8], tasks: &HashMap<TaskId, &Task>) -> Option<Span> {
    let (stream, task) = (field(info, 96, 2) as u16, field(info, 88, 2) as u16);
    let task = tasks.get(&LoggedIds::Packed { stream, task }.decode(IdMode::Normal))?;
    let kind = HCCL_KINDS.iter().find(|it| it.0 == field(info, 0, 8));
    let [from, to, bytes] = [field(info, 24, 4), field(info, 28, 4), field(info, 80, 8)];
    let has_group = field(info, 16, 8) != 0;
    has_group.then(|| Span {
        track: format!("HCCL plane {}", field(info, 98, 2)),
        name: kind.map_or("unknown", |it| it.1).into(),
        start: task.start,
        end: task.end,
        detail: format!("{bytes} bytes, rank {from} to {to}"),
    })
}
