//! Runs the ring's own source under loom, which tries the interleavings and the stale reads that
//! weak memory, such as ARM's, allows.

use loom::thread;
use ring::{Producer, Ring};

#[path = "../src/ring.rs"]
mod ring;

mod ring_memory {
    use std::sync::atomic::Ordering;

    pub use loom::sync::atomic::AtomicU64;

    pub const RING_WORDS: usize = 3;

    /// Not an atomic, so that loom fails any two accesses that the indices do not order. With
    /// atomics it would miss a word that is overwritten before it is read.
    #[derive(Default)]
    pub struct Word(loom::cell::Cell<u64>);

    // SAFETY: loom runs one thread at a time, and panics at a race.
    unsafe impl Sync for Word {}

    impl Word {
        pub fn load(&self, _: Ordering) -> u64 {
            self.0.get()
        }

        pub fn store(&self, value: u64, _: Ordering) {
            self.0.set(value);
        }
    }
}

/// loom has no scoped threads.
fn new_ring() -> &'static Ring {
    Box::leak(Box::default())
}

fn take_published(ring: &Ring) -> Vec<u64> {
    let mut words = Vec::new();
    ring.take(ring.published(), &mut words).unwrap();
    words
}

/// Gives the words that found room.
fn push_all(ring: &Ring, records: &[&[u64]]) -> Vec<u64> {
    let mut producer = Producer::new(ring);
    let before = producer.written();
    let accepted = records.iter().filter(|record| producer.try_push(record));
    let words = Vec::from_iter(accepted.flat_map(|record| record.iter().copied()));
    assert_eq!(producer.written() - before, words.len() as u64);
    words
}

#[test]
fn records_arrive_whole_and_in_order_across_the_wrap() {
    loom::model(|| {
        let ring = new_ring();
        let producer = thread::spawn(|| push_all(ring, &[&[1, 2], &[3, 4], &[5, 6]]));
        let mut taken = vec![take_published(ring), take_published(ring)];
        let pushed = producer.join().unwrap();
        taken.push(take_published(ring));
        assert!(taken.iter().all(|words| words.len() % 2 == 0), "{taken:?}");
        assert_eq!(taken.concat(), pushed);
    });
}

#[test]
fn a_ring_passes_to_the_next_thread_while_it_is_drained() {
    loom::model(|| {
        let ring = new_ring();
        let first = push_all(ring, &[&[1, 2, 3]]);
        let next = thread::spawn(|| push_all(ring, &[&[4], &[5, 6]]));
        let mut taken = [take_published(ring), take_published(ring)].concat();
        let pushed = [first, next.join().unwrap()].concat();
        taken.extend(take_published(ring));
        assert_eq!(taken, pushed);
    });
}

/// The controller relies on this to see a name's definition before the launch that uses it.
#[test]
fn a_record_in_one_ring_brings_the_earlier_ones_of_another() {
    loom::model(|| {
        let (shared, private) = (new_ring(), new_ring());
        let producer = thread::spawn(|| [push_all(shared, &[&[1]]), push_all(private, &[&[2]])]);
        let (launches, definitions) = (take_published(private), take_published(shared));
        assert!(launches.is_empty() || definitions == [1]);
        producer.join().unwrap();
    });
}
