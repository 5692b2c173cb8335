//! Properties of reading the simulator's logs.

use std::collections::BTreeSet;

use kernscope_analysis::simulator::{CoreReader, Log, Metrics, Model, Stack, Tallies};
use proptest::collection::vec;
use proptest::prelude::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_pipes_cycles_equal_painting_each_tick(spans in vec((any::<bool>(), 0..200u64, 0..40u64), 1..30)) {
        let model = Model::of(Model::USUAL).unwrap();
        let mut reader = CoreReader::new(&model, Metrics::default(), false);
        let [mut busy, mut waiting] = [BTreeSet::new(), BTreeSet::new()];
        for (index, &(is_wait, start, length)) in spans.iter().enumerate() {
            let what = if is_wait { "WAIT_FLAG  PIPE:VEC, TRIGGER PIPE:MTE3, FLAG ID:0," } else { "MOV" };
            for (log, tick) in [(Log::Starts, start), (Log::Ends, start + length)] {
                let line = format!("[{tick}] (PC: {index:#x}) MTE3 : (Binary: 0x00000000) {what}");
                prop_assert!(reader.line(log, line.as_bytes()));
            }
            if is_wait { &mut waiting } else { &mut busy }.extend(start..start + length);
        }
        let core = Tallies::of(String::new(), &reader.finish(), &|_| Stack::default()).core;
        let waited = core.pipes[0].waits.get("VECTOR").copied().unwrap_or(0);
        let painted = [busy.len(), waiting.difference(&busy).count(), busy.union(&waiting).count()];
        prop_assert_eq!([core.pipes[0].busy_cycles, waited, core.running_cycles], painted.map(|it| it as u64));
    }
}
