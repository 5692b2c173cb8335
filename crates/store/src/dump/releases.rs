//! Which events msopprof counted in which slots. Its dumps do not say, and it changed between releases.

use protocol::ascend::{
    ASCEND_310P, ASCEND_910B, ASCEND_950, CoreKind, Family, counter_records, task_logs,
};

use super::{Collection, Dump, Pass};

/// Where an old release's results are computed in another way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Habits {
    /// A block's cycles are the upper median of its passes, and not the last pass's.
    pub median_cycles: bool,
    /// Events that it did not count, and that its formulas leave out.
    pub taken_as_zero: &'static [u16],
}

struct Release {
    name: &'static str,
    family: &'static Family,
    /// Passes are split by `/`. Without `cube`, only vector kernels can be read.
    cube: Option<&'static str>,
    vector: &'static str,
    /// It has fewer passes than the newest, so a newer dump that lost files would look like it.
    superseded: bool,
    habits: Habits,
}

const CURRENT: Habits = Habits { median_cycles: false, taken_as_zero: &[] };

/// Stands in a slot whose event is not known; no formula reads it.
const UNKNOWN_EVENT: u16 = u16::MAX;

const RELEASES: [Release; 5] = [
    Release {
        name: "2026",
        family: &ASCEND_910B,
        cube: Some(
            "1032 1033 1280 1282 1283 1292 / 1284 1286 1287 1288 1290 1291 1293 1294 / \
             19 49 50 518 524 / 3 4 5 6 526 / 27 28 33 34 40 42 84 85 / \
             1792 1793 1794 1795 1796 1797 1798 1799 / 1780 1781 1782 1783 1784 1785 1786 1787 / \
             106 107 108 109 110 111 112 113 / 13 73 74 87 92 114 / 9 10 12 88 90 91 770 771",
        ),
        vector: "55 56 1280 1282 1283 1292 / 1284 1286 1287 1288 1290 1291 1293 1294 / \
             61 62 67 68 / 1 75 76 77 78 79 174 186 / 5 6 100 101 102 103 184 185 / \
             1792 1793 1794 1795 1796 1797 1798 1799 / 1780 1781 1782 1783 1784 1785 1786 1787 / \
             106 107 108 109 110 111 112 113 / 4 84 85 526 13 87 92 114 / 8 9 12 770 771 89 90 91",
        superseded: false,
        habits: CURRENT,
    },
    Release {
        name: "December 2025",
        family: &ASCEND_910B,
        cube: Some(
            "1032 1033 1280 1282 1283 1292 / 1284 1286 1287 1288 1290 1291 1293 1294 / \
             19 49 50 518 524 / 3 4 5 6 526 / 27 28 33 34 40 42 84 85 / 13 73 74 87 92 / \
             9 10 12 88 90 91 770 771",
        ),
        vector: "55 56 1280 1282 1283 1292 / 1284 1286 1287 1288 1290 1291 1293 1294 / \
             61 62 67 68 / 1 75 76 77 78 79 174 186 / 5 6 100 101 102 103 184 185 / \
             4 84 85 526 13 87 92 / 8 9 12 770 771 89 90 91",
        superseded: true,
        habits: CURRENT,
    },
    Release {
        name: "September 2025",
        family: &ASCEND_910B,
        cube: None,
        vector: "55 56 1280 1282 1284 1286 1288 1290 / 61 62 67 68 1292 1293 1294 / \
             1 75 76 77 78 79 174 186 / 5 6 100 101 102 103 184 185 / ? 84 85 89 90 91 92 / \
             8 9 12 13",
        superseded: true,
        habits: Habits { median_cycles: true, taken_as_zero: &[1283, 1287, 1291] },
    },
    Release {
        name: "2026",
        family: &ASCEND_310P,
        cube: Some(
            "3 73 74 75 76 77 78 79 / 174 184 185 186 4 5 6 18 / 19 44 49 50 61 62 27 28 / \
             33 34 39 40 41 42 55 56 / 67 68 1 84 85 87 100 101 / 102 103 9 13 92 / \
             8 10 11 12 88 89 90 91",
        ),
        vector: "//////",
        superseded: false,
        habits: CURRENT,
    },
    Release {
        name: "2026",
        family: &ASCEND_950,
        cube: Some(
            "1060 1061 1062 1063 1064 1065 1066 1067 1068 1069 / \
             1070 1071 512 513 768 789 790 1792 1813 / 52 53 772 774 776 778 1058 1059 / \
             1795 1797 1799 1801 1804 1806 1815 / 10 11 13 14 15 36 / \
             1 514 515 808 809 810 1794 1812",
        ),
        vector: "1060 1061 1062 1063 1064 1065 1066 1067 1068 1069 / \
             1070 1071 512 513 1344 1366 1376 1377 1378 1379 / \
             52 53 516 518 1058 1059 1391 1393 1394 / 1395 1396 1397 1398 1400 1404 1407 1408 / \
             10 12 14 15 / 1 514 515 1281 1282 1283 1284 1466 1467 1468",
        superseded: false,
        habits: CURRENT,
    },
];

/// The error names what was found and what is known.
pub(super) fn recognise(family: &Family, dump: &Dump) -> Result<Collection, String> {
    let count = dump.counters.len();
    if count <= 1 {
        // No counters arrived, or `BasicInfo` made its one pass.
        let passes = vec![Pass::default(); count];
        return Ok(Collection { groups: Some(Vec::new()), passes, ..Collection::default() });
    }
    let found = format!("{count} passes on a {}", family.name);
    if dump.info.pid.is_none() && family != &ASCEND_310P {
        return Err(format!(
            "its {found} are from msopprof's application replay (Pid=NA), whose pass layout depends \
             on options that it does not store; collect it again with kernel replay"
        ));
    }
    let releases = || RELEASES.iter().filter(|release| release.family == family);
    let Some(release) = releases().find(|release| release.passes().len() == count) else {
        let known = releases().map(|it| format!("{} ({} passes)", it.name, it.passes().len()));
        let known = known.reduce(|list, next| list + ", " + &next).unwrap_or("none".into());
        return Err(format!("msopprof's layout of {found} is not known; known ones: {known}"));
    };
    let mut last_pass = counter_records(family, &dump.counters[count - 1]);
    if release.superseded {
        // msopprof logs tasks in its last pass only.
        let timed = task_logs(family, &dump.task_log).filter(|log| log.is_kernel(family)).last();
        if !timed.is_some_and(|log| last_pass.any(|record| record.ids == Some(log.ids))) {
            return Err(format!(
                "its {found} would be msopprof's layout of {}, but duration.bin does not time the \
                 last of them: files are missing",
                release.name
            ));
        }
    }
    let mut blocks = counter_records(family, &dump.counters[0]).filter_map(|record| record.block);
    if release.cube.is_none() && blocks.any(|block| block.kind == CoreKind::Cube) {
        return Err(format!(
            "in msopprof's layout of {} ({found}) only the vector cores' events are known, and \
             this kernel uses cube cores",
            release.name
        ));
    }
    Ok(Collection { passes: release.passes(), habits: release.habits, ..Collection::default() })
}

impl Release {
    fn passes(&self) -> Vec<Pass> {
        let events = |pass: &str| {
            pass.split_whitespace().map(|id| id.parse().unwrap_or(UNKNOWN_EVENT)).collect()
        };
        let mut cube = self.cube.unwrap_or_default().split('/').map(events);
        let pass = |vector| Pass { cube: cube.next().unwrap_or_default(), vector, task: None };
        self.vector.split('/').map(events).map(pass).collect()
    }
}
