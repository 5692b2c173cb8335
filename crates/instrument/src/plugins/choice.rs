//! `--plugin NAME_OR_PATH[:key=value,…]`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// A built-in plugin's name, or else a path.
    pub source: OsString,
    pub options: Vec<(String, String)>,
}

impl Choice {
    pub fn built_in(name: &str) -> Self {
        Self { source: name.into(), options: Vec::new() }
    }

    /// A colon in a folder's name starts no options.
    pub fn parse(text: &OsStr) -> Result<Self, String> {
        let bytes = text.as_bytes();
        let starts_options = |&at: &usize| {
            let key = bytes[at + 1..].split(|&it| it == b'=').next().unwrap_or_default();
            bytes[at] == b':' && !key.contains(&b'/')
        };
        let (source, options) =
            bytes.split_at((0..bytes.len()).find(starts_options).unwrap_or(bytes.len()));
        let options = String::from_utf8_lossy(options.get(1..).unwrap_or_default());
        let option = |text: &str| match text.split_once('=') {
            Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
            _ => Err(format!("'{text}' is not of the form key=value")),
        };
        if source.is_empty() {
            return Err("it names no plugin".into());
        }
        let options = options.split(',').filter(|it| !it.is_empty()).map(option);
        Ok(Self {
            source: OsStr::from_bytes(source).into(),
            options: options.collect::<Result<_, _>>()?,
        })
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        let stem = Path::new(&self.source).file_stem().unwrap_or(&self.source).to_string_lossy();
        stem.strip_prefix("lib").unwrap_or(&stem).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_options_are_told_apart() {
        let parse = |text: &str| Choice::parse(text.as_ref());
        let choice = parse("a:b/libx.so:out=/c:d,n=").unwrap();
        assert_eq!((choice.name(), choice.source.to_str()), ("x".into(), Some("a:b/libx.so")));
        assert_eq!(choice.options, [("out".into(), "/c:d".into()), ("n".into(), "".into())]);
        assert_eq!(parse("memory"), Ok(Choice::built_in("memory")));
        assert!(parse("memory:fast").unwrap_err().contains("'fast'") && parse(":a=b").is_err());
    }
}
