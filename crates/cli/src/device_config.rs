//! `--device-config` applies the graph engine's documents, and `device-config` prints them.

use std::collections::BTreeSet;
use std::env;
use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use collect::device_settings::{DeviceSettings, Kind};
use protocol::rank::Placement;

use crate::say;

const KIND_NAMES: [&str; 3] = ["log", "dump", "profiling"];

#[derive(Args)]
pub struct Print {
    /// Documents that replace those from the environment
    #[arg(long, value_name = "FILE")]
    device_config: Vec<PathBuf>,

    /// Give an entry a value, such as ge.exec.dumpPath=/dumps or PROFILING_IS_EXECUTE_ON=0
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,

    /// The documents of this device, marked as being for it alone
    #[arg(long, value_name = "N")]
    device: Option<u32>,

    /// Only the document of this type
    #[arg(long = "type", value_name = "TYPE", value_parser = kind())]
    kind: Option<Kind>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("it has no '='")
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(KIND_NAMES)
        .map(|name| Kind::ALL[KIND_NAMES.iter().take_while(|it| **it != name).count()])
}

pub fn print(request: &Print) -> Result<()> {
    let master = std::os::unix::process::parent_id();
    let settings = DeviceSettings::of_master(master, |name| env::var(name).ok());
    let settings = read(&request.device_config, settings)?;
    let mut documents = Vec::from_iter(settings.in_force(request.device).cloned());
    for (key, value) in &request.set {
        let keys = documents.iter().flat_map(|it| &it.param_list).map(|it| it.key.clone());
        let keys = Vec::from_iter(keys).join(", ");
        let mut entries = documents.iter_mut().flat_map(|it| &mut it.param_list);
        let entry = entries.find(|it| it.key == *key);
        let entry = entry.with_context(|| format!("--set: there is no {key} among {keys}"))?;
        entry.value.clone_from(value);
        entry.check().map_err(|cause| anyhow!("--set: {cause}"))?;
    }
    documents.retain(|it| request.kind.is_none_or(|kind| kind == it.kind));
    for mut document in documents {
        document.device = request.device.filter(|_| document.kind != Kind::Log);
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&document)?)?;
    }
    Ok(())
}

/// Adds the files' documents to `settings`.
pub fn read(files: &[PathBuf], mut settings: DeviceSettings) -> Result<DeviceSettings> {
    for file in files {
        let text = store::read_input(file).map_err(|it| it.to_string());
        let warnings = text.and_then(|it| settings.read(&it)).map_err(|it| anyhow!(it));
        for warning in warnings.with_context(|| format!("--device-config {}", file.display()))? {
            say(format_args!("{}: {warning}", file.display()));
        }
    }
    Ok(settings)
}

/// The device whose `env` and `args` entries the program gets.
pub fn workers_device(settings: &DeviceSettings, placement: Option<&Placement>) -> Option<u32> {
    let visible = ["ASCEND_RT_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"].map(env::var);
    let visible = visible.into_iter().flatten().next();
    let visible: Vec<_> = visible.iter().flat_map(|it| it.split(',')).collect();
    let named = env::var("ASCEND_DEVICE_ID").ok().and_then(|it| it.parse().ok());
    let position = named.or(placement.and_then(|it| it.local_rank));
    let device = match visible[..] {
        [] => position,
        [only] => only.trim().parse().ok(),
        _ => position.and_then(|at| visible.get(at as usize)?.trim().parse().ok()),
    };
    let unserved = BTreeSet::from_iter(settings.devices_with_entries());
    if device.is_none() && !unserved.is_empty() {
        say(format_args!(
            "of the documents for devices {unserved:?}, only the switch applies: no variable such \
             as ASCEND_DEVICE_ID says which device is this program's"
        ));
    }
    device
}
