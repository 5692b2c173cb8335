//! The L2 cache: the bytes most recently used, as many as fit.

use std::collections::VecDeque;
use std::ops::Range;

pub struct Cache {
    capacity: usize,
    /// Disjoint, and the oldest first.
    held: VecDeque<Range<usize>>,
    size: usize,
}

impl Cache {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, held: VecDeque::new(), size: 0 }
    }

    /// Returns how many of the bytes were cold.
    pub fn touch(&mut self, bytes: Range<usize>) -> usize {
        if bytes.is_empty() {
            return 0;
        }
        let cold = bytes.len() - self.evict(&bytes);
        self.size += bytes.len();
        self.held.push_back(bytes);
        while self.size > self.capacity {
            let oldest = &mut self.held[0];
            let excess = oldest.len().min(self.size - self.capacity);
            oldest.start += excess;
            self.size -= excess;
            self.held.pop_front_if(|oldest| oldest.start == oldest.end);
        }
        cold
    }

    /// Returns how many of the bytes were warm.
    pub fn evict(&mut self, bytes: &Range<usize>) -> usize {
        let mut warm = 0;
        for index in (0..self.held.len()).rev() {
            let held = self.held[index].clone();
            let common = held.start.max(bytes.start)..held.end.min(bytes.end);
            if common.is_empty() {
                continue;
            }
            warm += common.len();
            self.held.remove(index);
            for rest in [common.end..held.end, held.start..common.start] {
                if !rest.is_empty() {
                    self.held.insert(index, rest);
                }
            }
        }
        self.size -= warm;
        warm
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn only_distinct_bytes_push_others_out() {
        let mut cache = Cache::new(100);
        assert_eq!(cache.touch(0..40), 40);
        assert_eq!([0; 3].map(|_| cache.touch(1000..1060)), [60, 0, 0]);
        assert_eq!(cache.touch(10..20), 0);
        assert_eq!(cache.touch(2000..2015), 15);
        assert_eq!(cache.touch(0..40), 15);
        assert_eq!(cache.touch(3000..3100), 100);
        assert_eq!(cache.touch(0..40), 40);
    }
}
