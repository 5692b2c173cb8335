//! Finds the variant that a program settled on, from the order of one kernel's launches.
//!
//! An autotuner tries each variant for a spell and then stays with one, so the last is the answer.
//! The exceptions: a program may take turns between variants for good, or end on a remainder.

use foldhash::HashMap;
use protocol::record::Grid;

/// A variant that came back this often is in use, if it has not stayed away longer than before.
const REGULAR_SPELLS: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub binary: u64,
    pub global: [u64; 3],
    pub local: [u32; 3],
}

#[derive(Default)]
pub struct History {
    variants: HashMap<Shape, Seen>,
    launches: u64,
    /// The last spell and the one before it, each with its length.
    spells: [Option<(Shape, u64)>; 2],
    pub total_ns: u64,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    launches: u64,
    spells: u64,
    /// The length of its latest spell, and of the longest before that.
    spell: u64,
    longest_spell: u64,
    /// Positions among the kernel's launches.
    last_at: u64,
    longest_absence: u64,
    /// Without its first spell, which may have been a trial.
    later_ns: u64,
    /// The launches of the spell before its latest, whichever variant's that was.
    spell_before: u64,
}

/// `launch` counts the variant's launches from 1.
#[derive(Debug, PartialEq)]
pub struct Settled {
    pub shape: Shape,
    pub launch: u64,
    pub launches: u64,
    pub variants: usize,
}

impl History {
    pub fn add(&mut self, shape: Shape, duration_ns: u64) {
        self.launches += 1;
        self.total_ns = self.total_ns.saturating_add(duration_ns);
        let seen = self.variants.entry(shape).or_default();
        if self.spells[0].is_none_or(|(last, _)| last != shape) {
            let absence = if seen.spells == 0 { 0 } else { self.launches - seen.last_at };
            seen.longest_absence = seen.longest_absence.max(absence);
            seen.longest_spell = seen.longest_spell.max(seen.spell);
            seen.spell_before = self.spells[0].map_or(0, |(_, length)| length);
            (seen.spells, seen.spell, self.spells[1]) = (seen.spells + 1, 0, self.spells[0]);
        }
        (seen.launches, seen.spell, seen.last_at) =
            (seen.launches + 1, seen.spell + 1, self.launches);
        seen.later_ns = seen.later_ns.saturating_add(if seen.spells > 1 { duration_ns } else { 0 });
        self.spells[0] = Some((shape, seen.spell));
    }

    pub fn settled(&self) -> Option<Settled> {
        let (last, _) = self.spells[0]?;
        let regular = self.costliest_regular(last);
        let shape = regular.or(self.before_remainder()).unwrap_or(last);
        let seen = self.variants[&shape];
        let launch = if regular.is_some() {
            seen.launches - (seen.launches - seen.longest_spell.min(seen.launches / 2)) / 2
        } else {
            // A winner that was tried last goes on without a break, after a trial like the others.
            let may_be_trial = if seen.spells == 1 { seen.spell_before % seen.spell } else { 0 };
            seen.launches - (seen.spell - may_be_trial - 1) / 2
        };
        Some(Settled { shape, launch, launches: seen.launches, variants: self.variants.len() })
    }

    fn costliest_regular(&self, last: Shape) -> Option<Shape> {
        let is_regular = |seen: &Seen| {
            seen.spells >= REGULAR_SPELLS && self.launches - seen.last_at <= seen.longest_absence
        };
        // After rounds of trials, the winner's last spell is not like its others.
        let ending = &self.variants[&last];
        let goes_on = ending.spell == ending.longest_spell
            || (ending.spell < ending.longest_spell && ending.spells > 4 * REGULAR_SPELLS);
        let regular = self.variants.iter().filter(|(_, seen)| goes_on && is_regular(seen));
        regular.max_by_key(|(_, seen)| (seen.later_ns, seen.last_at)).map(|(&shape, _)| shape)
    }

    /// A lone, smaller launch at the end is what was left of the data.
    fn before_remainder(&self) -> Option<Shape> {
        let [Some((last, 1)), Some((before, 2..))] = self.spells else { return None };
        let is_alike = (last.binary, last.local) == (before.binary, before.local);
        let is_smaller = last.global.iter().zip(before.global).all(|(&it, other)| it <= other);
        (is_alike && is_smaller && self.variants[&last].longest_spell <= 1).then_some(before)
    }
}

impl Shape {
    pub fn grid(self) -> Grid {
        Grid { global: self.global, local: self.local }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Letters are builds, `a` the slowest. `r` is `a` on less data.
    fn settled(spells: &[(&str, usize)]) -> (char, u64) {
        let mut history = History::default();
        for letter in spells.iter().flat_map(|&(text, times)| text.repeat(times).into_bytes()) {
            let (binary, size) = if letter == b'r' { (b'a', 1) } else { (letter, 8) };
            let shape = Shape { binary: binary.into(), global: [size, 0, 0], local: [0; 3] };
            history.add(shape, u64::from(b'z' - letter));
        }
        let Settled { shape, launch, .. } = history.settled().unwrap();
        (if shape.global[0] == 1 { 'r' } else { shape.binary as u8 as char }, launch)
    }

    #[test]
    fn trials_are_passed_over_however_many_they_are() {
        assert_eq!(settled(&[("a", 100), ("b", 100), ("c", 100), ("b", 5)]), ('b', 103));
        assert_eq!(settled(&[("a", 100), ("b", 100), ("c", 105)]), ('c', 103));
        assert_eq!(settled(&[("abc", 1), ("a", 50), ("b", 50), ("c", 50), ("b", 1)]), ('b', 52));
        assert_eq!(settled(&[("abc", 30), ("b", 5)]), ('b', 33));
        assert_eq!(settled(&[("aaaabbbbcccc", 3), ("b", 3)]), ('b', 14));
    }

    #[test]
    fn steady_programs_give_their_costliest_variant() {
        assert_eq!(settled(&[("a", 1)]), ('a', 1));
        assert_eq!(settled(&[("a", 20)]), ('a', 11));
        assert_eq!(settled(&[("a", 90), ("bc", 10)]), ('b', 6));
        assert_eq!(settled(&[("a", 9), ("r", 1)]), ('a', 5));
        assert_eq!(settled(&[("aaaar", 5)]), ('a', 12));
    }
}
