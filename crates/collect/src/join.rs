//! Pairs the launches of one stream with their device times, whichever comes first.

use std::collections::VecDeque;

use foldhash::HashMap;

/// Takes constant time a task. While times follow their launches in order, nothing is hashed.
pub struct Join<Launch, Time> {
    in_order: VecDeque<(u32, Launch)>,
    /// Launches that a later one overtook. All are older than those of `in_order`.
    overtaken: HashMap<u32, Launch>,
    early: HashMap<u32, Time>,
    /// Launches whose id came round again before their time did.
    displaced: Vec<Launch>,
}

impl<Launch, Time> Default for Join<Launch, Time> {
    fn default() -> Self {
        let (in_order, overtaken, early, displaced) = Default::default();
        Self { in_order, overtaken, early, displaced }
    }
}

impl<Launch, Time> Join<Launch, Time> {
    #[inline(always)]
    pub fn launched(&mut self, task: u32, launch: Launch) -> Option<(Launch, Time)> {
        if !self.early.is_empty()
            && let Some(time) = self.early.remove(&task)
        {
            return Some((launch, time));
        }
        self.in_order.push_back((task, launch));
        None
    }

    #[inline(always)]
    pub fn timed(&mut self, task: u32, time: Time) -> Option<(Launch, Time)> {
        if let Some((_, launch)) = self.in_order.pop_front_if(|(oldest, _)| *oldest == task) {
            return Some((launch, time));
        }
        if let Some(launch) = self.take_overtaken(task) {
            return Some((launch, time));
        }
        self.early.insert(task, time);
        None
    }

    #[inline(never)]
    fn take_overtaken(&mut self, task: u32) -> Option<Launch> {
        for (task, launch) in self.in_order.drain(..) {
            self.displaced.extend(self.overtaken.insert(task, launch));
        }
        self.overtaken.remove(&task)
    }

    /// The launches whose time never came.
    pub fn into_untimed(self) -> impl Iterator<Item = Launch> {
        let in_order = self.in_order.into_iter().map(|(_, launch)| launch);
        self.displaced.into_iter().chain(self.overtaken.into_values()).chain(in_order)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_reused_id_does_not_give_its_time_to_an_old_launch() {
        let mut join = Join::default();
        join.launched(7, "lost");
        join.launched(8, "second");
        assert_eq!(join.timed(8, ()), Some(("second", ())));
        join.launched(7, "wrapped");
        assert_eq!(join.timed(7, ()), Some(("wrapped", ())));
        assert_eq!(join.into_untimed().collect::<Vec<_>>(), ["lost"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_order_across_a_wrap_pairs_each_task_with_itself(
            order in Just((0..80u32).collect::<Vec<_>>()).prop_shuffle(),
        ) {
            let (mut join, mut paired) = (Join::default(), 0);
            for step in order {
                let (number, task) = (step / 2, (step / 2).wrapping_sub(20));
                let pair = match step % 2 {
                    0 => join.launched(task, number),
                    _ if number % 10 == 0 => None,
                    _ => join.timed(task, number),
                };
                prop_assert!(pair.is_none_or(|pair| pair == (number, number)));
                paired += usize::from(pair.is_some());
            }
            let mut untimed: Vec<_> = join.into_untimed().collect();
            untimed.sort();
            prop_assert_eq!((paired, untimed), (36, vec![0, 10, 20, 30]));
        }
    }
}
