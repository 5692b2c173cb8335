//! Keeps the page's data to its size, and its texts harmless.

use serde_json::{Value, json};

use crate::text::printable;

const LONGEST_TEXT: usize = 2000;

pub struct Room {
    bytes: usize,
}

impl Room {
    pub fn new(bytes: usize) -> Self {
        Self { bytes }
    }

    /// For what is small by itself.
    pub fn take(&mut self, mut value: Value) -> Value {
        clean(&mut value);
        self.bytes = self.bytes.saturating_sub(embedded(&value).len() + 1);
        value
    }

    /// The first entries that fit in a share of the room, and how many there are in all.
    pub fn list(&mut self, share: f64, entries: impl ExactSizeIterator<Item = Value>) -> Value {
        let (count, reserved) = (entries.len(), (self.bytes as f64 * (1.0 - share)) as usize);
        let fitting = entries.map_while(|entry| {
            let before = self.bytes;
            let entry = Some(self.take(entry)).filter(|_| self.bytes > reserved);
            self.bytes = if entry.is_some() { self.bytes } else { before };
            entry
        });
        json!({"shown": Vec::from_iter(fitting), "count": count})
    }
}

/// Without `<`, nothing in it can end the element that holds it.
pub fn embedded(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

fn clean(value: &mut Value) {
    match value {
        Value::String(text) => {
            let (kept, rest) = text.split_at(text.floor_char_boundary(LONGEST_TEXT));
            *text = printable(kept) + if rest.is_empty() { "" } else { "..." };
        }
        Value::Array(items) => items.iter_mut().for_each(clean),
        Value::Object(members) => members.values_mut().for_each(clean),
        _ => {}
    }
}
