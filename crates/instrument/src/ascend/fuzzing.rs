//! Runs the decoders on any bytes, for `fuzz/`.

use protocol::ascend::probes::Launch;

use super::chart::Chart;
use super::kernel::Kernel;
use super::{blocks, operands, samples, timelines};

/// A compiler's map, a NUL, and what a probe left.
pub fn probes(input: &[u8]) {
    let mut halves = input.splitn(2, |&it| it == 0);
    let [map, bytes] = [(); 2].map(|()| halves.next().unwrap_or_default());
    let (map, channels, line) = (String::from_utf8_lossy(map), [bytes.to_vec()], |_| String::new());
    let mut chart = Chart::new(None);
    chart.add_slot(0, bytes);
    let findings =
        [chart.findings(line), operands::findings(bytes, 1), samples::findings(&channels, 0, line)];
    let timelines = [
        timelines::warps(bytes, 2),
        timelines::pipes(&channels),
        timelines::instructions(&channels, &map),
    ];
    for table in findings.iter().flat_map(|it| &it.tables).chain(&timelines) {
        assert!(table.rows.iter().all(|row| row.len() == table.columns.len()));
    }
    assert!(findings.iter().flat_map(|it| it.metrics.values()).all(|it| it.is_finite()));
    let blocks = blocks::counted(&map, &String::from_utf8_lossy(bytes));
    assert!(blocks.iter().all(|(&first, block)| first <= block.last));
}

pub fn ascend_binary(binary: &[u8]) {
    let (binary, symbol) = (binary.to_vec().into(), b"add_7".into());
    Kernel::new(Launch { binary, symbol, ..Launch::default() });
}
