//! CUDA without a GPU, from what CUPTI reported on an H100.

use serde_json::Value;

use crate::harness::*;

/// The launches of `routes.cu`.
pub const ROUTES: &[(&str, u64)] = &[
    ("plain", 5),
    ("per_thread", 1),
    ("cooperative", 1),
    ("clustered", 1),
    ("packed", 1),
    ("graph_first", 3),
    ("graph_second", 3),
];

pub fn check_routes(run: &Recorded) {
    assert_eq!(run.counts(), ROUTES.iter().copied().collect());
    for row in run.launches() {
        let time = |column: &str| row[column].parse::<u64>().unwrap();
        assert!(time("launch_ns") <= time("start_ns") && time("start_ns") < time("end_ns"));
        assert_eq!(row["tid"], row["pid"]);
        if row["name"] == "plain" {
            assert_eq!([&row["global_size"], &row["local_size"]], ["128x4", "32x2"]);
        }
    }
    let bytes = |it: &Value| format!("{} {}", it["kind"].as_str().unwrap(), it["bytes"]);
    let transfers: Vec<_> = run.list("transfers").iter().map(bytes).collect();
    assert_eq!(
        transfers,
        ["host_to_device 4", "device_to_host 4", "device_to_device 64", "fill 4096"]
    );
}

/// The three profiles of `roofs.cu`, against arithmetic.
pub fn check_roofs(profiles: &[Value]) {
    let count = f64::from(1 << 26);
    let expected = [
        ("memory", 2.0 * count, 8.0 * count, 4.0 * count),
        ("compute", count / 16.0 * 8192.0, count / 4.0, count / 4.0),
        ("latency", 0.0, 4.0 * 2048.0 * 2048.0, 4.0 * 2048.0 * 2048.0),
    ];
    assert_eq!(profiles.len(), expected.len());
    for (profile, (bound, flops, loaded, stored)) in profiles.iter().zip(expected) {
        let names = ["flops", "global_load_bytes", "global_store_bytes"];
        let found = names.map(|name| profile["metrics"][name].as_f64());
        assert_eq!(found, [flops, loaded, stored].map(Some), "{profile}");
        assert_eq!(profile["roofline"]["bound"], bound, "{profile}");
    }
}
