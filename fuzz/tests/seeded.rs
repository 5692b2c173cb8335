//! Each parser on its seeds, and on the same mutations of them every time.

use kernscope_fuzz::{TARGETS, mutate};

const MUTATIONS: u64 = 300;
/// These write every report each time.
const SLOW: [&str; 2] = ["runs", "dumps"];

#[test]
fn damaged_inputs_break_no_parser() {
    std::thread::scope(|scope| {
        for target in &TARGETS {
            scope.spawn(|| {
                let seeds = (target.seeds)();
                seeds.iter().for_each(|it| (target.check)(it));
                let count = if SLOW.contains(&target.name) { MUTATIONS / 5 } else { MUTATIONS };
                for (number, seed) in (0..count).zip(seeds.iter().cycle()) {
                    let (mut input, random) = (seed.clone(), &mut fastrand::Rng::with_seed(number));
                    (0..random.u8(1..5)).for_each(|_| mutate(&mut input, random));
                    let checked = std::panic::catch_unwind(|| (target.check)(&input));
                    assert!(checked.is_ok(), "mutation {number} of {}", target.name);
                }
            });
        }
    });
}
