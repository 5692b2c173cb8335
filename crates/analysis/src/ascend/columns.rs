//! The formula behind each column name, and the metric tables made from them.

use protocol::ascend::{Block, CoreKind};

use super::chips::{Arithmetic, Chip};
use super::formula::Formula::{self, *};
use super::formula::Value;
use super::row::Row;
use super::signal::Path::*;
use super::signal::Pipe::{self, *};
use super::signal::Signal::*;
use crate::MetricGroup;

pub struct Table {
    pub group: MetricGroup,
    pub columns: Vec<String>,
    /// Without a block where the chip counts whole tasks.
    pub rows: Vec<(Option<Block>, Vec<Value>)>,
    pub(super) formulas: Vec<Formula>,
}

pub(super) struct Column {
    pub name: String,
    /// Absent where both kinds of core have it.
    kind: Option<CoreKind>,
    pub formula: Formula,
}

/// In the order of their columns, which is that of their names as text.
const FLAGS: [u16; 16] = [0, 10, 11, 12, 13, 14, 15, 1, 2, 3, 4, 5, 6, 7, 8, 9];

impl Table {
    /// `None` for a group that has no table.
    pub(super) fn of(chip: &Chip, group: MetricGroup, rows: &[Row]) -> Option<Self> {
        let mut columns = columns(chip, group)?;
        // A flag has a column only if some core waited for it.
        columns.retain(|column| match column.formula {
            Time(flag @ FlagWait(_)) => {
                rows.iter().any(|row| column.is_of(row.kind) && row.count(flag) > Some(0))
            }
            _ => true,
        });
        let cell = |row: &Row, column: &Column| {
            if column.is_of(row.kind) { column.formula.of(row) } else { Value::Missing }
        };
        let cells = |row: &Row| (row.block, columns.iter().map(|it| cell(row, it)).collect());
        let rows = rows.iter().map(cells).collect();
        let (columns, formulas) = columns.into_iter().map(|it| (it.name, it.formula)).unzip();
        Some(Self { group, columns, rows, formulas })
    }
}

impl Column {
    pub fn is_of(&self, kind: CoreKind) -> bool {
        self.kind.is_none_or(|own| own == kind)
    }
}

pub(super) fn columns(chip: &Chip, group: MetricGroup) -> Option<Vec<Column>> {
    let index = MetricGroup::DEFAULT.iter().position(|&it| it == group)?;
    let column = |name: &str| {
        let (kind, stem) = match name.split_once('_') {
            Some(("aic", stem)) => (Some(CoreKind::Cube), stem),
            Some(("aiv", stem)) => (Some(CoreKind::Vector), stem),
            Some(("read" | "write", _)) => (None, name),
            _ if name.contains("UB") => (Some(CoreKind::Vector), name),
            _ => (Some(CoreKind::Cube), name),
        };
        let formula = formula(chip, stem).expect("every header's columns have a formula");
        Column { name: name.into(), kind, formula }
    };
    let mut columns: Vec<_> = chip.design.headers[index].split_whitespace().map(column).collect();
    if group == MetricGroup::PipeUtilization && chip.define(FlagWait(0)).is_some() {
        for (prefix, kind) in [("aic", CoreKind::Cube), ("aiv", CoreKind::Vector)] {
            columns.extend(FLAGS.map(|flag| Column {
                name: format!("{prefix}_scalar_wait_id{flag}_time(us)"),
                kind: Some(kind),
                formula: Time(FlagWait(flag)),
            }));
        }
    }
    Some(columns)
}

/// `stem` is a column's name without `aic_` or `aiv_`.
fn formula(chip: &Chip, stem: &str) -> Option<Formula> {
    Some(match stem {
        "time(us)" => TotalTime,
        "total_cycles" => Cycles,
        "icache_miss_rate" => Fraction(IcacheMisses, IcacheRequests),
        "scalar_stall_by_ub_time(us)" => Time(Event(106)),
        "scalar_mte1_stall_time(us)" => Time(Event(107)),
        "scalar_mte2_stall_time(us)" => Time(Event(108)),
        "scalar_mte3_stall_time(us)" => Time(Event(109)),
        "scalar_cube_stall_time(us)" => Time(Event(110)),
        "scalar_vector_stall_time(us)" => Time(Event(111)),
        "scalar_single_time(us)" => Time(Event(112)),
        "scalar_dual_time(us)" => Time(Event(113)),
        "scalar_wait_ib_time(us)" => Time(Event(114)),
        "scalar_wait_time(us)" => Time(Wait(Scalar)),

        "cube_fp16_ratio" => CubeShare(CubeFloatCycles, CubeIntegerCycles),
        "cube_int8_ratio" => CubeShare(CubeIntegerCycles, CubeFloatCycles),
        "cube_fp_ratio" => Ratio(CubeFloatCycles),
        "cube_int_ratio" => Ratio(CubeIntegerCycles),
        "cube_fops" => Count(CubeFops),
        "cube_total_instr_number" => Count(Instructions(Cube)),
        "cube_fp_instr_number" => Count(CubeFloatInstructions),
        "cube_int_instr_number" => Count(CubeIntegerInstructions),
        "vec_fp32_ratio" => VectorShare(Fp32),
        "vec_fp16_ratio" => VectorShare(Fp16),
        "vec_int32_ratio" => VectorShare(Int32),
        "vec_int16_ratio" => VectorShare(Int16),
        "vec_misc_ratio" => VectorShare(Misc),
        "vec_fops" => Count(VectorFops),
        "vec_vf_ratio" => Ratio(Event(1282)),
        "vec_sfu_ratio" => Ratio(Event(1283)),
        "vec_simt_vf_ratio" => Ratio(Event(1284)),

        "write_cache_hit" => Count(Event(1280)),
        "write_cache_miss_allocate" => Count(Event(1282)),
        "r0_read_cache_hit" => Count(Event(1284)),
        "r0_read_cache_miss_allocate" => Count(Event(1286)),
        "r1_read_cache_hit" => Count(Event(1288)),
        "r1_read_cache_miss_allocate" => Count(Event(1290)),
        "read_close_hit" => Count(Event(1060)),
        "read_close_miss" => Count(Event(1061)),
        "read_close_victim" => Count(Event(1062)),
        "read_far_hit" => Count(Event(1063)),
        "read_far_miss" => Count(Event(1064)),
        "read_far_victim" => Count(Event(1065)),
        "write_close_hit" => Count(Event(1066)),
        "write_close_miss" => Count(Event(1067)),
        "write_close_victim" => Count(Event(1068)),
        "write_far_hit" => Count(Event(1069)),
        "write_far_miss" => Count(Event(1070)),
        "write_far_victim" => Count(Event(1071)),
        "read_hit_rate(%)" => HitRate(Requests(L2ReadHit), L2Reads),
        "write_hit_rate(%)" => HitRate(Requests(L2WriteHit), L2Writes),
        "total_hit_rate(%)" | "l2_cache_hit_rate(%)" => HitRate(L2Hits, L2Requests),

        // msopprof's column takes a 910B's requests as 128 bytes, and its viewer as 256.
        "l1_read_bw(GB/s)" if !chip.is_unified() && chip.design.arithmetic == Arithmetic::A2 => {
            HalfBandwidth(L1Read)
        }
        "l1_read_bw(GB/s)" => Bandwidth(L1Read),
        "l1_write_bw(GB/s)" => Bandwidth(L1Write),
        "main_mem_read_bw(GB/s)" => Bandwidth(GmRead),
        "main_mem_write_bw(GB/s)" => Bandwidth(GmWrite),
        "ub_to_gm_bw(GB/s)" | "ub_read_bw_gm(GB/s)" => Bandwidth(UbToGm),
        "gm_to_ub_bw(GB/s)" | "ub_write_bw_gm(GB/s)" => Bandwidth(GmToUb),
        "l0a_read_bw(GB/s)" => Bandwidth(L0aToCube),
        "l0a_write_bw(GB/s)" => Bandwidth(ToL0a),
        "l0b_read_bw(GB/s)" => Bandwidth(L0bToCube),
        "l0b_write_bw(GB/s)" => Bandwidth(ToL0b),
        "l0c_read_bw_cube(GB/s)" => Bandwidth(L0cToCube),
        "l0c_write_bw_cube(GB/s)" => Bandwidth(CubeToL0c),
        "l0c_read_bw(GB/s)" => Bandwidth(L0cToUb),
        "l0c_write_bw(GB/s)" => Bandwidth(UbToL0c),
        "ub_read_bw_vector(GB/s)" => Bandwidth(UbToVector),
        "ub_write_bw_vector(GB/s)" => Bandwidth(VectorToUb),
        "ub_read_bw_scalar(GB/s)" => Bandwidth(UbToScalar),
        "ub_write_bw_scalar(GB/s)" => Bandwidth(ScalarToUb),
        "read_main_memory_datas(KB)" => Kibibytes(GmRead),
        "write_main_memory_datas(KB)" => Kibibytes(GmWrite),
        "GM_to_L1_datas(KB)" => Kibibytes(GmToL1),
        "L1_to_GM_datas(KB)(estimate)" => Kibibytes(L1ToGm),
        "L0C_to_L1_datas(KB)" => Kibibytes(L0cToL1),
        "L0C_to_GM_datas(KB)" => Kibibytes(L0cToGm),
        "GM_to_UB_datas(KB)" => Kibibytes(GmToUb),
        "UB_to_GM_datas(KB)" => Kibibytes(UbToGm),
        "GM_to_L1_bw_usage_rate(%)" => Usage(GmToL1),
        "L1_to_GM_bw_usage_rate(%)(estimate)" => Usage(L1ToGm),
        "L0C_to_L1_bw_usage_rate(%)" => Usage(L0cToL1),
        "L0C_to_GM_bw_usage_rate(%)" => Usage(L0cToGm),
        "GM_to_UB_bw_usage_rate(%)" => Usage(GmToUb),
        "UB_to_GM_bw_usage_rate(%)" => Usage(UbToGm),

        "vec_total_cflt_ratio" | "vec_sfu_cflt_ratio" => Ratio(Conflicts),
        "vec_bankgroup_cflt_ratio" => Ratio(Event(100)),
        "vec_bank_cflt_ratio" => Ratio(Event(101)),
        "vec_resc_cflt_ratio" => Ratio(Event(102)),
        "vec_mte_cflt_ratio" => Ratio(Event(103)),
        "vec_ldu_cflt_ratio" => Ratio(Event(1344)),
        "vec_stu_cflt_ratio" => Ratio(Event(1366)),

        _ => {
            let (pipe, measure) = stem.split_once('_')?;
            let pipe = pipe_named(pipe)?;
            match measure {
                "time(us)" => Time(Busy(pipe)),
                "ratio" => Ratio(Busy(pipe)),
                "wait_ratio" => Ratio(Wait(pipe)),
                "instructions" => Count(Instructions(pipe)),
                "active_bw(GB/s)" => ActiveBandwidth(pipe),
                _ => return None,
            }
        }
    })
}

fn pipe_named(name: &str) -> Option<Pipe> {
    Some(match name {
        "cube" => Cube,
        "vec" => Vector,
        "scalar" => Scalar,
        "mte1" => Mte1,
        "mte2" => Mte2,
        "mte3" => Mte3,
        "fixpipe" => Fixp,
        _ => return None,
    })
}
