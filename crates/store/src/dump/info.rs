//! `op_basic_info.txt`: lines of `key=value`.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use super::INFO_FILE;
use crate::error::{Result, cannot, damaged};

/// An absent number is `NA` in the file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BasicInfo {
    /// The raw symbol.
    pub name: String,
    pub soc: String,
    pub block_dim: Option<u32>,
    pub device: Option<u32>,
    pub pid: Option<u32>,
    pub current_mhz: Option<u32>,
    pub rated_mhz: Option<u32>,
    pub is_mc2: bool,
    pub is_lccl: bool,
    pub has_simt: bool,
}

impl BasicInfo {
    pub(super) fn read(dump: &Path) -> Result<Self> {
        let file = dump.join(INFO_FILE);
        let bytes = crate::file::read(&file).map_err(cannot("read", &file))?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Self::parse(&text).map_err(|cause| damaged(&file, cause))
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let pairs = text.split(['\n', '\r']).filter_map(|line| line.split_once('='));
        let values: HashMap<_, _> = pairs.map(|(key, value)| (key.trim(), value.trim())).collect();
        let text = |key| values.get(key).copied().ok_or_else(|| format!("it has no line '{key}='"));
        let number = |key| match values.get(key) {
            None | Some(&("NA" | "N/A" | "")) => Ok(None),
            Some(value) => match value.parse::<u32>() {
                Ok(number) => Ok(Some(number)),
                Err(_) => Err(format!("'{key}' is {value:?}, not a whole number or NA")),
            },
        };
        let megahertz = |key| number(key).map(|mhz| mhz.filter(|&mhz| mhz > 0));
        let flag = |key| number(key).map(|flag| flag == Some(1));
        let (name, soc) = (text("Op Name")?.into(), text("Run Soc Version")?.into());
        // Every known release writes this after the lines that formulas read.
        text("Rated Freq")
            .map_err(|cause| cause + ": it was cut short, or msopprof was too old")?;
        Ok(Self {
            name,
            soc,
            block_dim: number("Block Dim")?,
            device: number("Device Id")?,
            pid: number("Pid")?,
            current_mhz: megahertz("Current Freq")?,
            rated_mhz: megahertz("Rated Freq")?,
            is_mc2: flag("Is MC2")?,
            is_lccl: flag("Is Lccl")?,
            has_simt: flag("Has Simt")?,
        })
    }

    pub(super) fn to_text(&self) -> String {
        let number = |value: Option<u32>| value.map_or("NA".into(), |value| value.to_string());
        let flag = |flag: bool| number(Some(flag.into()));
        let mut text = String::new();
        for (key, value) in [
            ("Op Name", self.name.escape_debug().to_string()),
            ("Block Dim", number(self.block_dim)),
            ("Run Soc Version", self.soc.escape_debug().to_string()),
            ("Device Id", number(self.device)),
            ("Pid", number(self.pid)),
            ("Current Freq", number(self.current_mhz)),
            ("Rated Freq", number(self.rated_mhz)),
            ("Is MC2", flag(self.is_mc2)),
            ("Is Lccl", flag(self.is_lccl)),
            ("Has Simt", flag(self.has_simt)),
        ] {
            writeln!(text, "{key}={value}").expect("a string takes any text");
        }
        text
    }
}
