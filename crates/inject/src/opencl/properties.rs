//! Lists of keys and values that end in a zero key.

use super::types::In;

/// With the terminator; empty for null.
pub fn read(list: In<u64>) -> Vec<u64> {
    let (mut items, mut copy) = (list.items(usize::MAX), Vec::new());
    while let Some(key) = items.next() {
        copy.push(key);
        if key == 0 {
            break;
        }
        copy.extend(items.next());
    }
    copy
}

/// 0 if the key is absent.
pub fn value(list: &[u64], key: u64) -> u64 {
    list.as_chunks().0.iter().find(|[found, _]| *found == key).map_or(0, |[_, value]| *value)
}

pub fn with_value(list: &[u64], key: u64, value: u64) -> Vec<u64> {
    let mut pairs = list.as_chunks().0.to_vec();
    match pairs.iter_mut().find(|[found, _]| *found == key) {
        Some(pair) => *pair = [key, value],
        None => pairs.push([key, value]),
    }
    pairs.into_flattened().into_iter().chain([0]).collect()
}
