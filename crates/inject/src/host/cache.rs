//! What a thread remembers of handles, so that a launch asks neither the driver nor a shared map.

use std::cell::RefCell;
use std::hash::Hash;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::LocalKey;

use foldhash::HashMap;

use super::fork;

/// Advances whenever a handle may have come to mean something else.
pub struct Epoch(AtomicU64);

impl Epoch {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn advance(&self) {
        self.0.fetch_add(1, Release);
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.0.load(Acquire) + fork::generation()
    }
}

pub struct Cache<K, V>(RefCell<Option<(u64, HashMap<K, V>)>>);

impl<K: Copy + Eq + Hash, V> Cache<K, V> {
    pub const fn new() -> Self {
        Self(RefCell::new(None))
    }

    /// Lends the value for `key`, from `find` if it is not remembered.
    #[inline(always)]
    pub fn with<T>(
        cache: &'static LocalKey<Self>,
        epoch: &Epoch,
        key: K,
        find: impl FnOnce() -> Option<V>,
        mut act: impl FnMut(&V) -> T,
    ) -> Option<T> {
        let now = epoch.now();
        let hit = cache.try_with(|cache| {
            let cache = cache.0.try_borrow().ok()?;
            cache.as_ref().filter(|(epoch, _)| *epoch == now)?.1.get(&key).map(&mut act)
        });
        match hit {
            Ok(Some(result)) => Some(result),
            _ => Self::miss(cache, now, key, find, act),
        }
    }

    #[cold]
    #[inline(never)]
    fn miss<T>(
        cache: &'static LocalKey<Self>,
        now: u64,
        key: K,
        find: impl FnOnce() -> Option<V>,
        mut act: impl FnMut(&V) -> T,
    ) -> Option<T> {
        let value = find()?;
        let result = act(&value);
        // A thread that is being torn down goes without.
        let _ = cache.try_with(|cache| {
            let Ok(mut cache) = cache.0.try_borrow_mut() else { return };
            let (epoch, values) = cache.get_or_insert_default();
            if std::mem::replace(epoch, now) != now {
                values.clear();
            }
            values.insert(key, value);
        });
        Some(result)
    }
}
