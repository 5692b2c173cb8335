//! A queue of 64-bit words from one producer to one consumer in another process.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub use super::ring_memory::RING_WORDS;
use super::ring_memory::{AtomicU64, Word};

const PREFETCH_WORDS: usize = 256;

/// Each side's index has a cache line (and its prefetched twin) to itself.
#[repr(C, align(128))]
struct Index(AtomicU64);

/// All zeros is an empty ring. The indices count words and never wrap.
#[repr(C)]
pub struct Ring {
    written: Index,
    read: Index,
    words: [Word; RING_WORDS],
}

/// The writing end. A ring has one at a time.
pub struct Producer<'a> {
    ring: &'a Ring,
    written: u64,
    /// The consumer's index when last looked at, so that a push rarely touches its cache line.
    read: u64,
}

impl<'a> Producer<'a> {
    pub fn new(ring: &'a Ring) -> Self {
        Self { ring, written: ring.written.0.load(Relaxed), read: ring.read.0.load(Acquire) }
    }

    /// Publishes all of `words`, or nothing if they do not fit.
    #[inline(always)]
    pub fn try_push(&mut self, words: &[u64]) -> bool {
        let end = self.written + words.len() as u64;
        if end.wrapping_sub(self.read) > RING_WORDS as u64 {
            self.read = self.ring.read.0.load(Acquire);
            if end.wrapping_sub(self.read) > RING_WORDS as u64 {
                return false;
            }
        }
        for (offset, &word) in words.iter().enumerate() {
            self.ring.words[(self.written as usize + offset) % RING_WORDS].store(word, Relaxed);
        }
        prefetch_for_write(&self.ring.words[(end as usize + PREFETCH_WORDS) % RING_WORDS]);
        self.written = end;
        self.ring.written.0.store(end, Release);
        true
    }

    pub fn written(&self) -> u64 {
        self.written
    }
}

/// The consumer's core had each line last. Without this, the next atomic operation of the program
/// or its driver would wait for the line to come back.
#[inline(always)]
fn prefetch_for_write(word: &Word) {
    // SAFETY: a prefetch has no effect but on the cache.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("prefetchw [{}]", in(reg) word, options(nostack, preserves_flags, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) word, options(nostack, preserves_flags, readonly));
    }
}

/// The program overwrote a ring's indices.
#[derive(Debug)]
pub struct Overwritten;

impl Ring {
    /// The end of what has been published. It always lies between two pushes.
    pub fn published(&self) -> u64 {
        self.written.0.load(Acquire)
    }

    /// Moves the words up to `end`, a result of [`Ring::published`], into `out`.
    pub fn take(&self, end: u64, out: &mut Vec<u64>) -> Result<(), Overwritten> {
        let read = self.read.0.load(Relaxed);
        let count = end.wrapping_sub(read) as usize;
        if count > RING_WORDS {
            return Err(Overwritten);
        }
        let (wrapped, first) = self.words.split_at(read as usize % RING_WORDS);
        let first = &first[..count.min(first.len())];
        out.clear();
        for words in [first, &wrapped[..count - first.len()]] {
            out.extend(words.iter().map(|word| word.load(Relaxed)));
        }
        self.read.0.store(end, Release);
        Ok(())
    }
}

/// For the model checker, whose atomics cannot be mapped.
#[cfg(test)]
impl Default for Ring {
    fn default() -> Self {
        let [written, read] = [0, 0].map(|it| Index(AtomicU64::new(it)));
        Self { written, read, words: std::array::from_fn(|_| Word::default()) }
    }
}
