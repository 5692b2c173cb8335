//! NVIDIA's counters, mapped onto the metric groups and the roofline.

use std::collections::{BTreeMap, BTreeSet};

use crate::MetricGroup::{self, *};
use crate::{MetricGroups, Roofline, RooflinePoint};

/// A sum of counters, each with a factor. A counter that a chip lacks adds nothing.
type Sum = &'static [(f64, &'static str)];

enum Formula {
    Counter(&'static str),
    Total(Sum),
    Ratio(Sum, Sum),
}

use Formula::*;

macro_rules! active {
    ($unit:literal) => {
        Counter(concat!($unit, ".avg.pct_of_peak_sustained_active"))
    };
}

macro_rules! executed {
    ($operation:literal) => {
        concat!("sm__sass_thread_inst_executed_op_", $operation, "_pred_on.sum")
    };
}

macro_rules! stalled {
    ($cause:literal) => {
        Ratio(
            &[(100.0, concat!("smsp__warps_issue_stalled_", $cause, ".sum"))],
            &[(1.0, "smsp__warps_active.sum")],
        )
    };
}

macro_rules! sectors_per_request {
    ($operation:literal) => {
        Ratio(
            &[(1.0, concat!("l1tex__t_sectors_pipe_lsu_mem_global_op_", $operation, ".sum"))],
            &[(1.0, concat!("l1tex__t_requests_pipe_lsu_mem_global_op_", $operation, ".sum"))],
        )
    };
}

const DURATION: &str = "gpu__time_duration.sum";
const CORE_HERTZ: &str = "sm__cycles_elapsed.avg.per_second";
const TENSOR_BUSY: &str = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";
const HALF_TENSOR_OPERATIONS: &str = "sm__ops_path_tensor_src_fp16.sum";

const METRICS: &[(MetricGroup, &str, Formula)] = &[
    (PipeUtilization, "issue_active_pct", active!("smsp__issue_active")),
    (PipeUtilization, "pipe_tensor_pct", active!("sm__pipe_tensor_cycles_active")),
    (PipeUtilization, "pipe_fma_pct", active!("sm__pipe_fma_cycles_active")),
    (PipeUtilization, "pipe_alu_pct", active!("sm__pipe_alu_cycles_active")),
    (PipeUtilization, "pipe_fp64_pct", active!("sm__pipe_fp64_cycles_active")),
    (PipeUtilization, "pipe_load_store_pct", active!("sm__inst_executed_pipe_lsu")),
    (PipeUtilization, "pipe_special_pct", active!("sm__inst_executed_pipe_xu")),
    (ArithmeticUtilization, "warp_instructions", Counter("smsp__inst_executed.sum")),
    (
        ArithmeticUtilization,
        "flops_fp32",
        Total(&[(1.0, executed!("fadd")), (1.0, executed!("fmul")), (2.0, executed!("ffma"))]),
    ),
    (
        ArithmeticUtilization,
        "flops_fp64",
        Total(&[(1.0, executed!("dadd")), (1.0, executed!("dmul")), (2.0, executed!("dfma"))]),
    ),
    // A half-precision instruction works on a pair.
    (
        ArithmeticUtilization,
        "flops_fp16",
        Total(&[(2.0, executed!("hadd")), (2.0, executed!("hmul")), (4.0, executed!("hfma"))]),
    ),
    (
        ArithmeticUtilization,
        "flops_tensor",
        Total(&[
            (1.0, HALF_TENSOR_OPERATIONS),
            (1.0, "sm__ops_path_tensor_src_bf16_dst_fp32.sum"),
            (1.0, "sm__ops_path_tensor_src_tf32_dst_fp32.sum"),
            (1.0, "sm__ops_path_tensor_src_fp8.sum"),
            (1.0, "sm__ops_path_tensor_src_fp64.sum"),
        ]),
    ),
    (ArithmeticUtilization, "ops_tensor_int8", Counter("sm__ops_path_tensor_src_int8.sum")),
    (
        Memory,
        "global_load_bytes",
        Total(&[
            (1.0, "sm__sass_data_bytes_mem_global_op_ld.sum"),
            (1.0, "sm__sass_data_bytes_mem_global_op_ldgsts.sum"),
            (1.0, "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"),
        ]),
    ),
    (
        Memory,
        "global_store_bytes",
        Total(&[
            (1.0, "sm__sass_data_bytes_mem_global_op_st.sum"),
            (1.0, "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum"),
        ]),
    ),
    (Memory, "dram_read_bytes", Counter("dram__bytes_read.sum")),
    (Memory, "dram_write_bytes", Counter("dram__bytes_write.sum")),
    (Memory, "dram_throughput_pct", Counter("dram__throughput.avg.pct_of_peak_sustained_elapsed")),
    (L2Cache, "l2_bytes", Counter("lts__t_bytes.sum")),
    (L2Cache, "l2_hit_pct", Counter("lts__t_sector_hit_rate.pct")),
    (MemoryL0, "l1_hit_pct", Counter("l1tex__t_sector_hit_rate.pct")),
    (MemoryL0, "sectors_per_load", sectors_per_request!("ld")),
    (MemoryL0, "sectors_per_store", sectors_per_request!("st")),
    (MemoryUB, "shared_load_bytes", Counter("sm__sass_data_bytes_mem_shared_op_ld.sum")),
    (MemoryUB, "shared_store_bytes", Counter("sm__sass_data_bytes_mem_shared_op_st.sum")),
    (
        ResourceConflictRatio,
        "shared_bank_conflicts",
        Counter("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"),
    ),
    (ResourceConflictRatio, "stall_global_memory_pct", stalled!("long_scoreboard")),
    (ResourceConflictRatio, "stall_shared_memory_pct", stalled!("short_scoreboard")),
    (ResourceConflictRatio, "stall_barrier_pct", stalled!("barrier")),
    (ResourceConflictRatio, "stall_math_pipe_pct", stalled!("math_pipe_throttle")),
    (Occupancy, "occupancy_pct", active!("sm__warps_active")),
    (
        Occupancy,
        "core_balance_pct",
        Ratio(&[(100.0, "sm__cycles_active.avg")], &[(1.0, "sm__cycles_active.max")]),
    ),
];

/// A unit, the metrics that add up to its work, and its peak rate as a product of counters.
type Ceiling = (&'static str, &'static [&'static str], f64, [&'static str; 2]);

const COMPUTE_CEILINGS: [Ceiling; 3] = [
    ("fp32", &["flops_fp32"], 2.0, [concat!(executed!("ffma"), ".peak_sustained"), CORE_HERTZ]),
    ("fp64", &["flops_fp64"], 2.0, [concat!(executed!("dfma"), ".peak_sustained"), CORE_HERTZ]),
    ("fp16", &["flops_fp16"], 4.0, [concat!(executed!("hfma"), ".peak_sustained"), CORE_HERTZ]),
];

const MEMORY_CEILINGS: [Ceiling; 2] = [
    (
        "DRAM",
        &["dram_read_bytes", "dram_write_bytes"],
        1.0,
        ["dram__bytes.sum.peak_sustained", "dram__cycles_elapsed.avg.per_second"],
    ),
    (
        "L2",
        &["l2_bytes"],
        1.0,
        ["lts__t_bytes.sum.peak_sustained", "lts__cycles_elapsed.avg.per_second"],
    ),
];

type Values = BTreeMap<String, f64>;

/// The counters that the groups need, by CUPTI's names.
pub fn counters(groups: &MetricGroups) -> Vec<String> {
    let mut names = BTreeSet::new();
    for (_, _, formula) in METRICS.iter().filter(|(group, ..)| groups.contains(group)) {
        match *formula {
            Counter(name) => names.extend([name]),
            Total(sum) => names.extend(sum.iter().map(|term| term.1)),
            Ratio(above, below) => names.extend(above.iter().chain(below).map(|term| term.1)),
        }
    }
    if groups.contains(&MetricGroup::Roofline) {
        names.extend(COMPUTE_CEILINGS.iter().chain(&MEMORY_CEILINGS).flat_map(|it| it.3));
        names.insert(TENSOR_BUSY);
    }
    if !names.is_empty() {
        names.extend([DURATION, CORE_HERTZ]);
    }
    names.into_iter().map(String::from).collect()
}

pub fn metrics(counters: &Values) -> Values {
    let total = |sum: Sum| {
        let terms = sum.iter().filter_map(|&(factor, name)| Some(factor * counters.get(name)?));
        terms.reduce(|a, b| a + b)
    };
    let value = |formula: &Formula| match *formula {
        Counter(name) => counters.get(name).copied(),
        Total(sum) => total(sum),
        Ratio(above, below) => Some(total(above)? / total(below)?),
    };
    let basic = [
        ("counted_duration_ns", counters.get(DURATION).copied()),
        ("core_mhz", counters.get(CORE_HERTZ).map(|hertz| hertz / 1e6)),
    ];
    let all = METRICS.iter().map(|(_, name, formula)| (*name, value(formula))).chain(basic);
    let known = all.filter_map(|(name, it)| Some((name.into(), it.filter(|it| it.is_finite())?)));
    let mut metrics: Values = known.collect();
    // Other chips name this counter differently, and a sum without it would be too low.
    if !counters.contains_key(HALF_TENSOR_OPERATIONS) {
        metrics.remove("flops_tensor");
    }
    let flops = sum(&metrics, &["flops_fp16", "flops_fp32", "flops_fp64", "flops_tensor"]);
    metrics.extend(flops.map(|flops| ("flops".into(), flops)));
    metrics
}

pub fn roofline(counters: &Values, metrics: &Values) -> Option<Roofline> {
    let (seconds, tensor_busy) =
        (counters.get(DURATION)? / 1e9, counters.get(TENSOR_BUSY)? / 100.0);
    let unit = |&(name, work, factor, [per_cycle, hertz]): &Ceiling| {
        Some((name, sum(metrics, work)?, factor * counters.get(per_cycle)? * counters.get(hertz)?))
    };
    // The tensor cores' peak depends on type and sparsity, so it is taken at this kernel's mix.
    let tensor = sum(metrics, &["flops_tensor", "ops_tensor_int8"]);
    let tensor = tensor.map(|work| ("tensor", work, work / seconds / tensor_busy));
    let mut computes: Vec<_> = COMPUTE_CEILINGS.iter().filter_map(unit).chain(tensor).collect();
    let plain = computes.first().copied();
    computes.retain(|&(_, work, peak)| work > 0.0 && peak.is_finite());
    computes.extend(plain.filter(|_| computes.is_empty()));
    let points = computes.into_iter().flat_map(|compute| {
        let memories = MEMORY_CEILINGS.iter().filter_map(unit);
        memories.map(move |memory| RooflinePoint::new(compute, memory, seconds))
    });
    Roofline::of(points.collect(), seconds)
}

fn sum(metrics: &Values, names: &[&str]) -> Option<f64> {
    names.iter().map(|&name| metrics.get(name)).sum()
}
