//! The ring at its real size, in shared memory.

use kernscope_protocol::arena::Mapping;
use kernscope_protocol::ring::{Producer, RING_WORDS};

#[test]
fn words_cross_two_mappings_in_order_over_many_wraps() {
    let (consumer, memory) = Mapping::create().unwrap();
    let producer = Mapping::open(&memory).unwrap();
    let total = 7 * RING_WORDS as u64;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut producer = Producer::new(&producer.shared);
            for first in (0..total).step_by(7) {
                while !producer.try_push(&[0, 1, 2, 3, 4, 5, 6].map(|n| first + n)) {
                    std::thread::yield_now();
                }
            }
        });
        let (ring, mut next, mut words) = (&consumer.shared, 0, Vec::new());
        while next < total {
            ring.take(ring.published(), &mut words).unwrap();
            assert!(words.len() % 7 == 0);
            assert!(words.iter().copied().eq(next..next + words.len() as u64));
            next += words.len() as u64;
        }
    });
}

#[test]
fn a_full_ring_refuses_and_a_wild_index_is_noticed() {
    let (arena, _) = Mapping::create().unwrap();
    let mut producer = Producer::new(&arena.shared);
    assert!(producer.try_push(&vec![1; RING_WORDS - 1]));
    assert!(!producer.try_push(&[2, 3]));
    assert!(producer.try_push(&[2]));
    assert!(arena.shared.take(RING_WORDS as u64 + 1, &mut Vec::new()).is_err());
}
