//! libFuzzer on the target that `PARSER` names. `docs/formats.md` has the command.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use kernscope_fuzz::{TARGETS, Target, mutate};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let chosen = TARGETS.iter().find(|it| env::var("PARSER").is_ok_and(|name| name == it.name));
    chosen.unwrap_or_else(|| panic!("set PARSER to one of {:?}", TARGETS.map(|it| it.name)))
});

fn plant_seeds() {
    let corpus = env::args().skip(1).find(|it| fs::metadata(it).is_ok_and(|it| it.is_dir()));
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        corpus.iter().for_each(|it| fs::write(format!("{it}/seed{index}"), seed).unwrap());
    }
}

fuzz_target!(init: plant_seeds(), |input: &[u8]| (TARGET.check)(input));

fuzz_mutator!(|room: &mut [u8], size: usize, most: usize, seed: u32| {
    if seed.is_multiple_of(2) {
        return fuzzer_mutate(room, size, most);
    }
    let mut input = room[..size].to_vec();
    mutate(&mut input, &mut fastrand::Rng::with_seed(seed.into()));
    input.truncate(most);
    room[..input.len()].copy_from_slice(&input);
    input.len()
});
