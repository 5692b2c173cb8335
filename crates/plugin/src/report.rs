//! How a plugin in Rust gives its results.

use std::ffi::CString;

use crate::abi::{Report, Text};

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(&'a str),
    Number(f64),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for Cell<'_> {
            fn from(number: $type) -> Self {
                Self::Number(number as f64)
            }
        }
    )*};
}

numbers!(u32, u64, i64, f64);

impl Report {
    /// A name that ends in `_bytes`, `_ns` or `_pct` is shown with that unit; so is a column's.
    pub fn metric(&self, name: &str, value: f64) {
        (self.metric)(self.host, Text::new(&terminated(name)), value);
    }

    pub fn table<'a, const N: usize>(
        &self,
        name: &str,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [Cell<'a>; N]>,
    ) {
        let columns = terminated(&columns.join(","));
        (self.table)(self.host, Text::new(&terminated(name)), Text::new(&columns));
        for cell in rows.into_iter().flatten() {
            match cell {
                Cell::Text(text) => (self.text)(self.host, Text::new(&terminated(text))),
                Cell::Number(number) => (self.number)(self.host, number),
            }
        }
    }

    pub fn note(&self, sentence: &str) {
        (self.note)(self.host, Text::new(&terminated(sentence)));
    }

    /// Gives up: nothing else of this plugin is reported.
    pub fn fail(&self, why: &str) {
        (self.fail)(self.host, Text::new(&terminated(why)));
    }
}

fn terminated(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("it has no NUL")
}
