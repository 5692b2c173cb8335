use proptest::prelude::*;
use protocol::ascend::ASCEND_910B;

use super::*;

const NUMBER: u32 = 5;
const APART_NS: u64 = 1000;

/// A stream whose launch `n` is made at `n` microseconds, starts 100 later, and lasts `n % 7 + 1`
/// ticks of 20 ns. Its site is `n`.
struct Model {
    join: TaskLogJoin,
    clock: DeviceClock,
}

impl Model {
    fn new() -> Self {
        let (mut join, mut clock) =
            (TaskLogJoin::new(&ASCEND_910B, 50_000), DeviceClock::default());
        join.add_stream(0, NUMBER);
        join.set_clock(&mut clock, 0, 0, 0);
        Self { join, clock }
    }

    fn launch(&mut self, n: u32, bytes: u64) {
        let key = TaskKey { stream: 0, task: (n / 65_535) << 16 | (n % 65_535) };
        let submission = Submission { site: n, host_ns: u64::from(n) * APART_NS, bytes };
        self.join.launched(key, None, submission).unwrap();
    }

    fn log(&mut self, n: u32, edge: Edge, read_at: u32) {
        let ids = u64::from(NUMBER) << 32 | u64::from(n % 65_535) << 48;
        let ticks = u64::from(n + 100) * APART_NS / 20 + edge as u64 * u64::from(n % 7 + 1);
        let read_ns = u64::from(read_at + 101) * APART_NS;
        self.join.logged(&[[ids | edge as u64, ticks, 0]], read_ns, &self.clock);
    }

    fn durations(mut self) -> Vec<(u32, Option<u64>)> {
        let mut all = std::mem::take(&mut self.join.joined);
        all.extend(self.join.into_untimed());
        all.sort_by_key(|(submission, _)| submission.site);
        all.iter().map(|(it, time)| (it.site, time.ok().map(|(start, end)| end - start))).collect()
    }
}

#[test]
fn a_record_may_come_before_its_launch() {
    let mut model = Model::new();
    model.log(0, Edge::Start, 0);
    model.log(0, Edge::End, 0);
    model.log(1, Edge::Start, 1);
    model.launch(0, 0);
    model.launch(1, 0);
    model.log(1, Edge::End, 1);
    assert_eq!(model.durations(), [(0, Some(20)), (1, Some(40))]);
}

#[test]
fn a_large_copy_lasts_from_its_first_piece() {
    let mut model = Model::new();
    let submission = Submission { site: 2, host_ns: 0, bytes: 2 * COPY_PIECE_BYTES };
    model.join.launched(TaskKey { stream: 0, task: 2 }, None, submission);
    for n in 0..3 {
        model.log(n, Edge::Start, n);
        model.log(n, Edge::End, n);
    }
    assert_eq!(model.durations(), [(2, Some(APART_NS + 60))]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// Records are numbered as the driver writes them, and all are read after the last launch.
    #[test]
    fn dropped_records_cost_only_their_own_launches(
        first in 0..20_000u32,
        count in prop_oneof![1..100u32, Just(2 * 65_535), 131_000..270_000u32],
    ) {
        const LAUNCHES: u32 = 150_000;
        let (mut model, dropped) = (Model::new(), first..first + count);
        (0..LAUNCHES).for_each(|n| model.launch(n, 0));
        for record in (0..2 * LAUNCHES).filter(|record| !dropped.contains(record)) {
            model.log(record / 2, [Edge::Start, Edge::End][record as usize % 2], LAUNCHES);
        }
        let is_whole = |n| !dropped.contains(&(2 * n)) && !dropped.contains(&(2 * n + 1));
        let expected = (0..LAUNCHES).map(|n| (n, is_whole(n).then_some(u64::from(n % 7 + 1) * 20)));
        prop_assert!(model.durations().into_iter().eq(expected));
    }
}
