//! The viewer's panels about the whole launch.

use analysis::RooflinePoint;
use analysis::ascend::{CoreKind, CoreLoad, KernelKind, Launch, Occupancy, Rooflines, Row};
use serde_json::{Value, json};

use super::{block_id, half, text};
use crate::msopprof::{basic_info, console, kind_name};

const TERA: f64 = 1e12;

pub fn basic_info(launch: &Launch) -> Value {
    let [name, kind, _, block_dim, mix_block_dim, device, pid, current, rated] =
        basic_info::fields(launch).map(|(_, value)| value);
    let time = |row: &Row| text(Some(row.microseconds(row.cycles)));
    let is_mix = launch.kind == Some(KernelKind::Mix);
    let (key, header): (_, &[_]) = match launch.kind {
        Some(KernelKind::Mix) => (
            "mix_block_detail",
            &["Block ID", "Cube0 Duration (μs)", "Vector0 Duration (μs)", "Vector1 Duration (μs)"],
        ),
        Some(KernelKind::AiCore) => ("block_detail", &["Core Type", "Duration (μs)"]),
        _ => ("block_detail", &["Block ID", "Core Type", "Duration (μs)"]),
    };
    let cells = |block: &[Row]| {
        let of = |kind, index| {
            let row = block.iter().find(|row| row.kind == kind && half(row) == index);
            row.map_or(text(None::<f32>), time)
        };
        let (id, vector) = (block_id(&block[0]), CoreKind::Vector);
        match launch.kind {
            Some(KernelKind::Mix) => {
                json!([id, of(CoreKind::Cube, 0), of(vector, 0), of(vector, 1)])
            }
            Some(KernelKind::AiCore) => json!([kind, time(&block[0])]),
            _ => json!([id, kind, time(&block[0])]),
        }
    };
    let rows: Vec<_> = launch.blocks().map(|block| json!({"value": cells(block)})).collect();
    json!({
        "name": name,
        "soc": launch.info.soc,
        "op_type": kind,
        "block_dim": block_dim,
        "mix_block_dim": if is_mix { &mix_block_dim } else { "" },
        "device_id": device,
        "pid": pid,
        "duration": launch.microseconds.map_or(json!("NA"), |it| json!(it)),
        "cur_freq": current,
        "rated_freq": rated,
        "advice": console::warnings(launch).collect::<Vec<_>>(),
        key: {"head_name": header, "size": [rows.len() + 1, header.len()], "row": rows},
    })
}

pub fn occupancy(launch: &Launch, occupancy: &Occupancy) -> Value {
    let detail = |core: &CoreLoad| {
        json!({
            "subcore_type": kind_name(core.block.kind),
            "subcore_id": core.block.sub_block.to_string(),
            "cycles": text(Some(core.cycles)),
            // The viewer converts these two, so they cannot be `NA`.
            "throughput": text(core.bytes.or(Some(0))),
            "L2cache_hit_rate": text(Some(core.l2_hit_percent.unwrap_or(0.0) as f32)),
        })
    };
    let blocks = occupancy.cores.chunk_by(|a, b| a.block.block == b.block.block).map(|cores| {
        json!({"core_id": cores[0].block.block, "core_detail": Vec::from_iter(cores.iter().map(detail))})
    });
    json!({
        "soc": launch.info.soc,
        "op_type": basic_info::kind(launch),
        "advice": console::numbered(&occupancy.advice),
        "op_detail": Vec::from_iter(blocks),
    })
}

pub fn rooflines(rooflines: &Rooflines) -> Value {
    let line = |point: &RooflinePoint| {
        let roof = point.peak_operation_rate.min(point.intensity() * point.peak_byte_rate);
        json!({
            "computility_name": point.compute,
            "computility": point.peak_operation_rate / TERA,
            "bw_name": point.memory,
            "bw": point.peak_byte_rate / TERA,
            "point": [point.intensity(), point.operation_rate / TERA],
            "ratio": text(Some((point.operation_rate / roof) as f32).filter(|&ratio| ratio <= 1.0)),
        })
    };
    let charts = rooflines.charts.iter().map(|chart| {
        json!({"title": chart.title, "rooflines": Vec::from_iter(chart.points.iter().map(line))})
    });
    json!({"advice": rooflines.verdict, "multiple_rooflines": Vec::from_iter(charts)})
}
