//! From NVIDIA's counters.

use super::{Cores, Gauge, Link, Picture, Unit};
use crate::ProfileResult;

const PIPES: [(&str, &str); 7] = [
    ("Issue slots", "issue_active_pct"),
    ("Tensor", "pipe_tensor_pct"),
    ("FMA", "pipe_fma_pct"),
    ("ALU", "pipe_alu_pct"),
    ("FP64", "pipe_fp64_pct"),
    ("Load/store", "pipe_load_store_pct"),
    ("Special", "pipe_special_pct"),
];

const STALLS: [(&str, &str); 4] = [
    ("Global memory", "stall_global_memory_pct"),
    ("Shared memory", "stall_shared_memory_pct"),
    ("Barrier", "stall_barrier_pct"),
    ("Math pipe", "stall_math_pipe_pct"),
];

/// A warp's 32 threads need at most this many sectors if they access neighbouring 16 bytes.
const MOST_SECTORS: f64 = 16.0;

/// What shared memory serves in one pass without conflicts.
const BANKS_BYTES: f64 = 128.0;

impl Picture {
    pub(super) fn add_cuda(&mut self, profile: &ProfileResult) {
        let metric = |name: &str| profile.metrics.get(name).copied();
        let gauge = |(name, of): (&str, &str)| {
            Some(Gauge { name: name.into(), busy_pct: metric(of)?, wait_pct: None })
        };
        self.pipes.extend(PIPES.into_iter().filter_map(gauge));
        self.stalls.extend(STALLS.into_iter().filter_map(gauge));

        let cache = |name, column, hits| Unit { hit_pct: metric(hits), ..Unit::new(name, column) };
        let (l2, l1) = (cache("L2", 1, "l2_hit_pct"), cache("L1", 2, "l1_hit_pct"));
        let [dram, shared, threads] =
            [("DRAM", 0), ("Shared", 2), ("Threads", 3)].map(|(name, at)| Unit::new(name, at));
        let links = [
            (0, [&dram, &l2], ["dram_read_bytes", "dram_write_bytes"]),
            (0, [&l1, &threads], ["global_load_bytes", "global_store_bytes"]),
            (1, [&shared, &threads], ["shared_load_bytes", "shared_store_bytes"]),
        ];
        let links = links.map(|(row, ends, names)| Link::new(row, ends, names.map(metric)));
        self.memory.extend(links.into_iter().flatten());
        if let both_ways @ Some(_) = metric("l2_bytes") {
            self.memory.push(Link { row: 0, ends: [l2, l1], bytes: [None; 2], both_ways });
        }

        let cycles = |(name, of): (&str, &str)| Some((name.into(), *profile.counters.get(of)?));
        let cores = [("mean SM", "sm__cycles_active.avg"), ("busiest SM", "sm__cycles_active.max")];
        let cores: Option<Vec<_>> = cores.into_iter().map(cycles).collect();
        self.cores = cores.map(|cores| Cores { unit: "cycles", groups: vec![cores] });

        for (verb, name) in [("load", "sectors_per_load"), ("store", "sectors_per_store")] {
            self.advice.extend(metric(name).filter(|&it| it > MOST_SECTORS).map(|sectors| {
                format!(
                    "A warp's {verb} touches {sectors:.0} sectors of 32 bytes. Let neighbouring \
                     threads {verb} neighbouring addresses, through shared memory if need be."
                )
            }));
        }
        let shared_bytes = metric("shared_load_bytes").zip(metric("shared_store_bytes"));
        let conflicts = shared_bytes.zip(metric("shared_bank_conflicts"));
        let ways = conflicts
            .map(|((loaded, stored), extra)| 1.0 + extra * BANKS_BYTES / (loaded + stored));
        self.advice.extend(ways.filter(|it| (2.0..=32.0).contains(it)).map(|ways| {
            format!(
                "Bank conflicts make shared memory take {ways:.0} passes for each 128 bytes. \
                 Pad its rows by one element."
            )
        }));
        self.advice.extend(metric("stall_barrier_pct").filter(|&it| it > 30.0).map(|share| {
            format!("Warps wait at barriers {share:.0}% of the time. Try fewer, or smaller blocks.")
        }));
        self.advice.extend(metric("occupancy_pct").filter(|&it| it < 25.0).map(|share| {
            format!(
                "Only {share:.0}% of the warp slots are filled. More blocks, or fewer registers \
                 and less shared memory for each, hide more latency."
            )
        }));
        self.advice.extend(metric("core_balance_pct").filter(|&it| it < 80.0).map(|share| {
            format!("The mean SM works {share:.0}% as long as the busiest. Split the work finer.")
        }));
    }
}
