//! Which kernel or variant of one run is which of the other.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use crate::{KernelResult, VariantResult};

pub struct Matching<'a, T> {
    pub pairs: Vec<[&'a T; 2]>,
    /// What is left on each side, costliest first.
    pub rest: [Vec<&'a T>; 2],
}

/// By symbol, then by ever barer names, which also differ less between runtimes.
pub fn kernels(sides: [&[KernelResult]; 2]) -> Matching<'_, KernelResult> {
    let mut matching = Matching::new(sides);
    matching.pair_by(|kernel| &kernel.name, Ambiguous::Leave);
    matching.pair_by(|kernel| stripped(&kernel.demangled, "("), Ambiguous::Leave);
    let bare = |kernel: &KernelResult| {
        let name = stripped(&kernel.demangled, "(<");
        name.trim_end().rsplit([':', ' ']).next().unwrap_or_default().to_owned()
    };
    matching.pair_by(bare, Ambiguous::Leave);
    matching
}

/// Exactly, then across builds, then across work-group sizes. If none of that pairs any, the
/// costliest of each side are taken for the same.
pub fn variants(sides: [&[VariantResult]; 2]) -> Matching<'_, VariantResult> {
    let mut matching = Matching::new(sides);
    matching.pair_by(|it| (&it.variant.binary, sizes(it)), Ambiguous::Leave);
    matching.pair_by(sizes, Ambiguous::PairByCost);
    matching.pair_by(|it| &it.variant.global_size, Ambiguous::PairByCost);
    if matching.pairs.is_empty() && matching.rest.iter().all(|side| !side.is_empty()) {
        matching.pairs.push(matching.rest.each_mut().map(|side| side.remove(0)));
    }
    matching
}

fn sizes(result: &VariantResult) -> (&[u64], &[u64]) {
    (&result.variant.global_size, &result.variant.local_size)
}

/// Without what is between the brackets that `openers` names.
fn stripped(name: &str, openers: &str) -> String {
    let mut depth = 0usize;
    let is_closer =
        |it| (it == ')' && openers.contains('(')) || (it == '>' && openers.contains('<'));
    let kept = name.trim_start_matches("void ").chars().filter(|&character| {
        depth += usize::from(openers.contains(character));
        let is_kept = depth == 0;
        depth = depth.saturating_sub(usize::from(is_closer(character)));
        is_kept
    });
    kept.collect()
}

/// What to do where one side has several of a key.
#[derive(PartialEq)]
enum Ambiguous {
    Leave,
    PairByCost,
}

impl<'a, T> Matching<'a, T> {
    fn new(sides: [&'a [T]; 2]) -> Self {
        Self { pairs: Vec::new(), rest: sides.map(|side| side.iter().collect()) }
    }

    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a T) -> K, ambiguous: Ambiguous) {
        let mut groups = HashMap::<K, (usize, VecDeque<usize>)>::default();
        let [before, after] = &mut self.rest;
        before.iter().for_each(|it| groups.entry(key(it)).or_default().0 += 1);
        for (index, it) in after.iter().enumerate() {
            groups.entry(key(it)).or_default().1.push_back(index);
        }
        groups.retain(|_, it| ambiguous == Ambiguous::PairByCost || (it.0, it.1.len()) == (1, 1));
        let mut unpaired: Vec<_> = after.iter().copied().map(Some).collect();
        before.retain(|&old| {
            let index = groups.get_mut(&key(old)).and_then(|group| group.1.pop_front());
            let new = index.and_then(|index| unpaired[index].take());
            self.pairs.extend(new.map(|new| [old, new]));
            new.is_none()
        });
        *after = unpaired.into_iter().flatten().collect();
    }
}
