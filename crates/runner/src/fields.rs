//! Reads JSON so that each error names its field.

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

#[derive(Clone)]
pub struct Field<'a> {
    path: String,
    value: &'a Value,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Result<Self> {
        ensure!(value.is_object(), "it must hold one JSON object");
        Ok(Self { path: String::new(), value })
    }

    pub fn get(&self, key: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { path: format!("{}{dot}{key}", self.path), value: &self.value[key] }
    }

    pub fn optional<T>(self, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        self.is_present().then(|| read(self)).transpose()
    }

    pub fn is_present(&self) -> bool {
        !self.value.is_null()
    }

    /// For a key whose default would silently take the place of what the user meant.
    pub fn refuse_respelt(&self, key: &str) -> Result<()> {
        let mut keys = self.value.as_object().into_iter().flat_map(|it| it.keys());
        let found = keys.find(|it| is_respelt(it, key) && self.value.get(key).is_none());
        found.map_or(Ok(()), |it| Err(self.get(it).wrong(format!("it must be spelt {key}"))))
    }

    pub fn wrong(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.path)
    }

    /// `wanted` is worded to follow "must be".
    pub fn read<T>(&self, wanted: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        read(self.value).ok_or_else(|| match self.value {
            Value::Null => self.wrong(format!("it is missing, and must be {wanted}")),
            found => self.wrong(format!("it must be {wanted}, not {:.80}", found.to_string())),
        })
    }

    pub fn text(&self) -> Result<&'a str> {
        self.read("a string", Value::as_str)
    }

    pub fn number(&self, least: u64, most: u64) -> Result<u64> {
        let wanted = format!("a whole number from {least} to {most}");
        self.read(&wanted, |value| value.as_u64().filter(|it| (least..=most).contains(it)))
    }

    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let names = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
        let find = |value: &Value| choices.iter().find(|it| value == it.0).map(|it| it.1);
        self.read(&format!("one of {names}"), find)
    }

    pub fn items(&self) -> Result<Vec<Self>> {
        let items = self.read("a list", Value::as_array)?.iter().enumerate();
        Ok(items.map(|(at, value)| Self { path: format!("{}[{at}]", self.path), value }).collect())
    }
}

/// Whether they are the same but for case, blanks and punctuation.
pub fn is_respelt(found: &str, known: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    letters(found) == letters(known)
}
