//! `--custom-input`: msopprof's file of names for a kernel's timestamps.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;

const MOST_BYTES: u64 = 10 << 20;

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
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|it| it.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read it: {error}"))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err("it is larger than 10 MiB".into());
    }
    let input: Input = serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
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
