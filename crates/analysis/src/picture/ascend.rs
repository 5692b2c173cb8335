//! From an Ascend launch's counters.

use super::{Cores, Gauge, Link, Picture, Unit};
use crate::ascend::Path::{self, *};
use crate::ascend::{CoreKind, Launch, Row, Signal};

type Place = (&'static str, u8);

const GM: Place = ("GM", 0);
const L2: Place = ("L2", 1);
const L1: Place = ("L1", 2);
const UB: Place = ("UB", 2);
const L0A: Place = ("L0A", 3);
const L0B: Place = ("L0B", 3);
const L0C: Place = ("L0C", 3);
const CUBE: Place = ("Cube", 4);
const VECTOR: Place = ("Vector", 4);

/// The row, the ends, and the paths there and back: the first that the chip counts.
type Way = (usize, [Place; 2], [&'static [Path]; 2]);

const CUBE_WAYS: [Way; 9] = [
    (0, [L2, L1], [&[GmToL1, L1Write], &[L1ToGm]]),
    (0, [L1, L0A], [&[ToL0a], &[]]),
    (0, [L0A, CUBE], [&[L0aToCube], &[]]),
    (1, [L1, L0B], [&[ToL0b], &[]]),
    (1, [L0B, CUBE], [&[L0bToCube], &[]]),
    (2, [L1, L0C], [&[], &[L0cToL1]]),
    (2, [L0C, CUBE], [&[L0cToCube], &[CubeToL0c]]),
    (3, [L2, L0C], [&[], &[L0cToGm]]),
    (4, [UB, L0C], [&[UbToL0c], &[L0cToUb]]),
];

const VECTOR_WAYS: [Way; 2] = [
    (5, [L2, UB], [&[GmToUb], &[UbToGm, GmWrite]]),
    (5, [UB, VECTOR], [&[UbToVector], &[VectorToUb]]),
];

impl Picture {
    pub(super) fn add_ascend(&mut self, launch: &Launch) {
        let charts = launch.rooflines.iter().flat_map(|it| &it.charts);
        self.rooflines = charts.map(|chart| (chart.title.into(), chart.points.clone())).collect();
        let nearest = launch.rooflines.as_ref().and_then(|it| it.roofline.points.first());
        self.rooflines.sort_by_key(|(_, points)| !nearest.is_some_and(|it| points.contains(it)));
        let of_kind = |kind| Row::total(launch.rows.iter().filter(|row| row.kind == kind));
        let [cube, vector] = [CoreKind::Cube, CoreKind::Vector].map(of_kind);

        for total in cube.iter().chain(&vector) {
            let core = if cube.is_some() && vector.is_some() { prefix(total.kind) } else { "" };
            self.pipes.extend(launch.chip.pipes(total.kind).filter_map(|pipe| {
                let busy_pct = total.percent(Signal::Busy(pipe))?.into();
                Some(Gauge { name: format!("{core}{}", pipe.name()), busy_pct, wait_pct: None })
            }));
        }

        let all = |signal| Row::count_all(&launch.rows, signal).map(|count| count as f64);
        let hits = all(Signal::L2Hits).zip(all(Signal::L2Requests).filter(|&it| it > 0.0));
        let unit = |place @ (name, column): Place| Unit {
            hit_pct: hits.filter(|_| place == L2).map(|(hits, requests)| 100.0 * hits / requests),
            ..Unit::new(name, column)
        };
        let with_ub = if launch.chip.is_unified() { &cube } else { &vector };
        for (total, ways) in [(&cube, &CUBE_WAYS[..]), (with_ub, &VECTOR_WAYS)] {
            self.memory.extend(ways.iter().filter_map(|&(row, ends, paths)| {
                let count = |path| Some(total.as_ref()?.count(Signal::Bytes(path))? as f64);
                let bytes = |paths: &[Path]| paths.iter().find_map(|&path| count(path));
                Link::new(row, ends.map(unit).each_ref(), paths.map(bytes))
            }));
        }
        let written = all(Signal::Bytes(L2WriteBack)).map(|bytes| bytes * launch.written_back);
        let top = self.memory.first().map_or(0, |link| link.row);
        self.memory.extend(Link::new(
            top,
            [&unit(GM), &unit(L2)],
            [all(Signal::Bytes(L2Fill)), written],
        ));

        let group = |kind| {
            let rows = launch.rows_by_core().into_iter().filter(move |row| row.kind == kind);
            let named = |row: Row| {
                let block = row.block?;
                let name = format!("{}block {}.{}", prefix(kind), block.block, block.sub_block);
                Some((name, row.cycles as f64))
            };
            Some(Vec::from_iter(rows.filter_map(named))).filter(|cores| cores.len() > 1)
        };
        let groups: Vec<_> =
            [CoreKind::Cube, CoreKind::Vector].into_iter().filter_map(group).collect();
        self.cores = (!groups.is_empty()).then_some(Cores { unit: "cycles", groups });
    }
}

fn prefix(kind: CoreKind) -> &'static str {
    if kind == CoreKind::Cube { "AIC " } else { "AIV " }
}
