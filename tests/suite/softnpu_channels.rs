//! The software driver's channels and clocks, decoded here without the profiler's help.

use std::collections::HashMap;

use softnpu::Tally;

use crate::harness::Program;
use crate::softnpu::{runtimes, succeeds};

/// Tasks and FFTS+ contexts on.
const TASK_LOG: [u32; 11] = [1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0];
const TASKS_ONLY: [u32; 11] = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

struct Output {
    values: HashMap<String, String>,
    tally: Tally,
}

struct Record(Vec<u8>);

impl Record {
    fn at(&self, offset: usize, size: usize) -> u64 {
        self.0[offset..offset + size].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }

    fn kind(&self) -> u64 {
        self.at(0, 1) & 0x3f
    }

    fn rolling_count(&self) -> u64 {
        self.at(0, 2) >> 6 & 15
    }

    fn longs<const N: usize>(&self, offset: usize) -> [u64; N] {
        std::array::from_fn(|index| self.at(offset + index * 8, 8))
    }
}

impl Output {
    fn of(program: Program) -> Self {
        let (finished, tally) = succeeds(&program);
        let pairs = finished.stdout.lines().map(|line| line.split_once(' ').unwrap());
        Self { values: pairs.map(|(name, value)| (name.into(), value.into())).collect(), tally }
    }

    fn number(&self, name: &str) -> i128 {
        self.values[name].parse().unwrap()
    }

    fn records(&self, size: usize) -> Vec<Record> {
        let text = &self.values["records"];
        let byte = |at| u8::from_str_radix(&text[at..at + 2], 16).unwrap();
        let bytes: Vec<u8> = (0..text.len()).step_by(2).map(byte).collect();
        assert_eq!(bytes.len() % size, 0);
        bytes.chunks(size).map(|bytes| Record(bytes.into())).collect()
    }
}

fn channel(id: u32, config: &[u32]) -> Program {
    let hex: String = config.iter().map(|word| format!("{:08x}", word.swap_bytes())).collect();
    Program::ascend("channel").arg(id.to_string()).arg(hex)
}

fn each<T>(records: &[Record], field: impl Fn(&Record) -> T) -> Vec<T> {
    records.iter().map(field).collect()
}

fn ticks(pairs: &[Record]) -> Vec<u64> {
    pairs.chunks(2).map(|pair| pair[1].at(8, 8).wrapping_sub(pair[0].at(8, 8))).collect()
}

#[test]
fn a_mixed_kernels_ids_are_exchanged_as_the_firmware_claims() {
    // It is task 1 of stream 2.
    for (firmware, ids) in [("plain", (2, 1)), ("swapped", (0x2001, 2)), ("expanded", (0x8001, 2))]
    {
        let program = channel(50, &TASK_LOG).env("SOFTNPU_FIRMWARE", firmware);
        for runtime in runtimes() {
            let records = Output::of(program.clone().on(&runtime)).records(64);
            assert_eq!(each(&records, Record::kind), [0, 1, 0, 0x22, 0x23, 1]);
            assert_eq!(each(&records, Record::rolling_count), [0, 1, 2, 3, 4, 5]);
            let found = each(&records, |it| (it.at(4, 2), it.at(6, 2)));
            assert_eq!(found, [(2, 0), (2, 0), ids, ids, ids, ids], "{firmware} on {runtime:?}");
            assert_eq!([ticks(&records[..2]), ticks(&records[3..5])], [[500], [1000]]);
        }
    }
}

#[test]
fn the_950_and_the_310p_have_task_logs_of_their_own() {
    let records = Output::of(channel(50, &TASK_LOG).on_chip("950")).records(32);
    let serial = records[0].at(4, 4);
    assert_eq!(each(&records, |it| it.at(4, 4) - serial), [0, 0, 1, 1]);
    assert_eq!(each(&records, |it| it.at(0, 2) >> 10), [1, 1, 0, 0]);
    assert_eq!(ticks(&records), [10_000, 20_000]);

    let records = Output::of(channel(45, &[0]).on_chip("310P")).records(64);
    assert_eq!(each(&records, |it| it.at(0, 1)), [0x00, 0x11, 0x20, 0x31]);
    assert_eq!(each(&records, |it| (it.at(16, 4), it.at(6, 2))), [(2, 0), (2, 0), (2, 1), (2, 1)]);
    assert_eq!(ticks(&records), [384, 768]);
}

#[test]
fn records_are_dropped_by_choice_and_when_the_buffer_is_full() {
    let program = channel(50, &TASKS_ONLY).arg("2");
    let chosen = Output::of(program.clone().env("SOFTNPU_DROP", "1,4-5")).records(64);
    assert_eq!(each(&chosen, Record::rolling_count), [0, 2, 3, 6, 7]);
    let full = Output::of(program.env("SOFTNPU_BUFFER_BYTES", "200")).records(64);
    assert_eq!(each(&full, Record::rolling_count), [0, 1, 2]);
}

#[test]
fn a_flush_ends_a_delay() {
    let program = channel(50, &TASKS_ONLY);
    assert_eq!(Output::of(program.clone()).number("before_flush"), 256);
    let delayed = Output::of(program.env("SOFTNPU_DELAY_MS", "3600000"));
    assert_eq!((delayed.number("before_flush"), delayed.records(64).len()), (0, 4));
}

#[test]
fn a_channel_can_be_refused() {
    for (program, status) in [
        (channel(50, &TASK_LOG).env("SOFTNPU_CHANNEL", "refused"), -1),
        (channel(50, &TASK_LOG).env("SOFTNPU_CHANNEL", "held"), -3),
        (channel(50, &TASK_LOG[..9]).on_chip("950"), -1),
        (channel(45, &[0]), -1),
    ] {
        assert_eq!(Output::of(program).number("start"), status);
    }
}

#[test]
fn the_counter_drifts_and_overflows_while_a_poll_sleeps() {
    // Device 0 reaches the overflow after 0.8 s, and the poll lasts 1 s.
    let start = (u64::MAX - 60_000_000).to_string();
    let program = Program::ascend("clocks").env("SOFTNPU_COUNTER_START", start);
    let output =
        Output::of(program.env("SOFTNPU_DRIFT_PPM", "500000").env("SOFTNPU_CORE_MHZ", "925"));
    let [first, second, host_ns] = ["first", "second", "host_ns"].map(|name| output.number(name));
    assert!(second < 1 << 40);
    let counted_ns = i128::from((second as u64).wrapping_sub(first as u64)) * 20;
    assert!((1_500_000_000..=host_ns * 3 / 2 + 20).contains(&counted_ns), "{:?}", output.values);
    assert!(output.number("cpu_ns") < 10_000_000);
    let clocks = ["counter_khz", "rated_mhz", "current_mhz"].map(|name| output.number(name));
    assert_eq!(clocks, [50_000, 1850, 925]);
    assert_eq!(output.tally.kernels[0].duration_ns, 10_000);
}

/// The manual's formula.
fn count(cycles: u64, event: u64, on_vector: u64, block: u64, sub_block: u64) -> u64 {
    cycles / 8 + event + 2000 * on_vector + 3 * block + sub_block
}

/// Per task and per block: events 10 and `hit` on the cube, 8 and `hit` on the vector cores.
fn pmu_config(event_words: usize, hit: u32, tail_words: usize) -> Vec<u32> {
    let unit =
        |event| [&[5, 0, u32::MAX, 2, event | hit << 16], &vec![0; event_words - 1][..]].concat();
    [vec![3], unit(10), unit(8), vec![0; tail_words]].concat()
}

/// The rows of `plain` and then of `mixed`: microseconds, core type, block and sub-block.
const BLOCKS: [[u64; 4]; 8] = [
    [5, 1, 0, 0],
    [5, 1, 1, 0],
    [10, 0, 0, 0],
    [10, 0, 1, 0],
    [10, 1, 0, 0],
    [10, 1, 0, 1],
    [10, 1, 1, 0],
    [10, 1, 1, 1],
];

/// Core type, block, sub-block, cycles, the first counter and the L2 hits.
fn expected_blocks(mhz: u64) -> [[u64; 6]; 8] {
    BLOCKS.map(|[us, on_vector, block, sub_block]| {
        let count = count(us * mhz, 10 - 2 * on_vector, on_vector, block, sub_block);
        [on_vector, block, sub_block, us * mhz, count, 1024 / 128 / 2]
    })
}

#[test]
fn the_910b_counts_per_block_and_per_task() {
    for runtime in runtimes() {
        let output = Output::of(channel(53, &pmu_config(4, 1284, 1)).on(&runtime));
        let (blocks, tasks): (Vec<_>, Vec<_>) =
            output.records(128).into_iter().partition(|it| it.kind() == 0x29);
        let found = each(&blocks, |it| {
            [it.at(20, 1) & 1, it.at(30, 2), it.at(28, 2), it.at(32, 8), it.at(48, 8), it.at(56, 8)]
        });
        assert_eq!(found, expected_blocks(1850));
        let sums = [found[0][4] + found[1][4], found[2][4] + found[3][4]];
        let tasks = each(&tasks, |it| (it.kind(), it.at(4, 4), it.at(16, 1), it.at(48, 8)));
        assert_eq!(tasks, [(0x28, 2, 1, sums[0]), (0x28, 0x2_2001, 6, sums[1])]);
        let passes: Vec<_> =
            output.tally.pmu_passes().map(|it| [&it.events, &it.vector_events]).collect();
        assert_eq!(passes, [[&[10, 1284], &[8, 1284]]]);
    }
}

#[test]
fn the_950_and_the_310p_count_in_their_own_layouts() {
    let records = Output::of(channel(53, &pmu_config(5, 1060, 3)).on_chip("950")).records(128);
    let (blocks, tasks): (Vec<_>, Vec<_>) = records.into_iter().partition(|it| it.kind() == 0x29);
    let found = each(&blocks, |it| {
        [it.at(20, 1), it.at(26, 2), it.at(24, 2), it.at(8, 8), it.at(32, 8), it.at(40, 8)]
    });
    assert_eq!(found, expected_blocks(1650));
    assert_eq!(each(&tasks, |it| (it.kind(), it.at(17, 1))), [(0x2a, 1), (0x2a, 3), (0x2a, 2)]);

    let config = [0, 0, 0, u32::MAX, 2, 73, 0, 0, 0, 0, 0, 0, 0, 0];
    let records = Output::of(channel(43, &config).on_chip("310P")).records(128);
    let task = |cycles| (2 * cycles, [count(cycles, 73, 0, 0, 0) + count(cycles, 73, 0, 1, 0), 0]);
    assert_eq!(each(&records, |it| (it.at(16, 8), it.longs(32))), [task(5400), task(10_800)]);
}

#[test]
fn the_l2_channel_tells_warm_from_cold() {
    let program = channel(47, &[2, 0xfb, 0x9c]);
    for (l2_bytes, cold_lines) in [("1048576", 0), ("128", 7)] {
        let records = Output::of(program.clone().env("SOFTNPU_L2_BYTES", l2_bytes)).records(72);
        let expected = [9250, 18_500].map(|cycles| [count(cycles, 0xfb, 0, 0, 0), cold_lines, 0]);
        assert_eq!(each(&records, |it| it.longs(8)), expected);
    }
}
