//! The viewer's diagram of a block's memories, whose arrows it knows by number.

use analysis::ascend::Path::{self, *};
use analysis::ascend::{CoreKind, Launch, Pipe, Row, Signal, Traffic};
use serde::Serialize;

use super::cache::Hits;
use super::{Text, block_id, half, text};
use crate::msopprof::basic_info;

/// Each arrow's number. A second vector core's are [`SECOND_VECTOR_CORE`] higher.
type Arrows = &'static [(u8, Path)];

const SECOND_VECTOR_CORE: u8 = 4;

struct Diagram {
    family: &'static str,
    /// The viewer's name for it.
    soc: &'static str,
    /// Of the block's cores together.
    shared: Arrows,
    cube: Arrows,
    vector: Arrows,
}

#[rustfmt::skip]
const DIAGRAMS: [Diagram; 3] = [
    Diagram {
        family: "910B",
        soc: "910B",
        shared: &[(0, L2Fill), (1, L2WriteBack)],
        cube: &[
            (2, GmToL1), (3, L1ToGm), (4, ToL0a), (5, ToL0b), (6, L0aToCube), (7, L0bToCube),
            (8, CubeToL0c), (9, L0cToL1), (10, L0cToGm), (11, L0cToCube), (37, ToL0a), (38, ToL0b),
        ],
        vector: &[(12, GmToUb), (13, UbToGm), (14, UbToVector), (15, VectorToUb)],
    },
    Diagram {
        family: "950",
        soc: "910A5",
        shared: &[(0, L2Fill), (1, L2WriteBack)],
        cube: &[
            (2, GmToL1), (6, L0aToCube), (7, L0bToCube), (8, CubeToL0c), (37, ToL0a), (38, ToL0b),
            (39, L0cToUb), (40, L0cToGm), (41, L0cToL1),
        ],
        vector: &[(12, GmToUb), (13, GmWrite), (14, UbToVector), (15, VectorToUb)],
    },
    Diagram {
        family: "310P",
        soc: "310P",
        shared: &[(0, GmRead), (1, GmWrite)],
        cube: &[
            (6, L0aToCube), (7, L0bToCube), (8, CubeToL0c), (13, UbToGm), (14, UbToVector),
            (15, VectorToUb), (20, L1Write), (21, ToL0a), (22, ToL0b), (23, UbToL0c), (24, L0cToUb),
            (25, GmToUb),
        ],
        vector: &[],
    },
];

#[derive(Serialize)]
pub struct Document {
    core_memory_map: Vec<Map>,
}

#[derive(Serialize)]
struct Map {
    #[serde(rename = "Cube", skip_serializing_if = "Option::is_none")]
    cube: Option<Usage>,
    #[serde(rename = "L2cache")]
    l2: Hits,
    #[serde(rename = "Vector", skip_serializing_if = "Option::is_none")]
    vector: Option<Usage>,
    #[serde(rename = "Vector1", skip_serializing_if = "Option::is_none")]
    second_vector: Option<Usage>,
    advice: [(); 0],
    core_no: Text,
    memory_unit: Vec<Arrow>,
    op_type: &'static str,
    soc: &'static str,
}

#[derive(Serialize)]
struct Usage {
    cycle: u64,
    ratio: f32,
    total_cycles: u64,
}

#[derive(Serialize)]
struct Arrow {
    bandwidth: Text,
    bandwidth_suffix: &'static str,
    display: u8,
    memory_path: u8,
    peak_ratio: Text,
    request: Text,
    request_suffix: &'static str,
}

pub fn document(launch: &Launch) -> Document {
    let diagram = DIAGRAMS.iter().find(|it| it.family == launch.chip.family().name);
    let maps = launch.blocks().filter_map(|block| Some(map(launch, diagram?, block)));
    Document { core_memory_map: maps.collect() }
}

fn map(launch: &Launch, diagram: &Diagram, block: &[Row]) -> Map {
    let arrow = |number, path, traffic: Traffic| {
        // A 910B counts the lines that went to memory for the whole chip only.
        let is_bound = path == L2WriteBack && diagram.family == "910B";
        let suffix = if is_bound { "(theoretical value)" } else { "" };
        Arrow {
            bandwidth: text(traffic.bandwidth),
            bandwidth_suffix: suffix,
            display: 1,
            memory_path: number,
            peak_ratio: text(traffic.usage),
            request: text(traffic.requests),
            request_suffix: suffix,
        }
    };
    let mut arrows = Vec::new();
    for &(number, path) in diagram.shared {
        arrows.push(arrow(number, path, launch.block_traffic(block, path)));
    }
    for row in block {
        let own = if row.kind == CoreKind::Cube { diagram.cube } else { diagram.vector };
        let offset = SECOND_VECTOR_CORE * half(row) as u8;
        arrows.extend(
            own.iter().map(|&(number, path)| arrow(number + offset, path, row.traffic(path))),
        );
    }
    arrows.sort_by_key(|arrow| arrow.memory_path);
    let usage = |unit, index| {
        let row =
            block.iter().find(|row| row.kind == launch.chip.home_of(unit) && half(row) == index)?;
        let busy = Signal::Busy(unit);
        Some(Usage { cycle: row.count(busy)?, ratio: row.percent(busy)?, total_cycles: row.cycles })
    };
    Map {
        cube: usage(Pipe::Cube, 0),
        l2: Hits::l2(block),
        vector: usage(Pipe::Vector, 0),
        second_vector: usage(Pipe::Vector, 1),
        advice: [],
        core_no: block_id(&block[0]),
        memory_unit: arrows,
        op_type: basic_info::kind(launch),
        soc: diagram.soc,
    }
}
