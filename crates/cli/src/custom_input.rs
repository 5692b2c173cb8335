//! `--custom-input`: msopprof's file of names for a kernel's timestamps.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

#[derive(Clone)]
pub struct StampNames(pub BTreeMap<u32, String>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    mc2_trace_config: Config,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    descid_display: BTreeMap<String, String>,
}

pub fn read(file: PathBuf) -> Result<StampNames, String> {
    let text = store::read_input(&file).map_err(|error| format!("cannot read it: {error}"))?;
    let input: Input = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    let named = |(key, name): (String, String)| {
        let id = match key.to_lowercase().strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => key.parse(),
        };
        Ok((id.map_err(|_| format!("{key:?} in descid_display is not an id"))?, name))
    };
    let names = input.mc2_trace_config.descid_display.into_iter().map(named);
    names.collect::<Result<_, _>>().map(StampNames)
}
