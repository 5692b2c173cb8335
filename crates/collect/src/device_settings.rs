//! Log, dump and profiling settings, as the JSON documents of CANN's graph engine.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// `0` switches collection off for a device.
pub const SWITCH_KEY: &str = "PROFILING_IS_EXECUTE_ON";

const LOG_VARIABLES: [&str; 4] = [
    "ASCEND_GLOBAL_EVENT_ENABLE",
    "ASCEND_GLOBAL_LOG_LEVEL",
    "ASCEND_HOST_LOG_FILE_NUM",
    "ASCEND_MODULE_LOG_LEVEL",
];
const DUMP_OPTIONS: [&str; 5] =
    ["dumpMode", "dumpPath", "dumpStep", "enableDump", "enableDumpDebug"];
const COLLECT_PATH: &str = "NPU_COLLECT_PATH_EXE";
const ENV: &str = "env";
const ARGS: &str = "args";

/// In the order in which they are merged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Log,
    Dump,
    Profiling,
}

/// Members are in the order of their names, as the graph engine writes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a document with a `type` and a `param_list`")]
pub struct Document {
    /// Our addition, which the graph engine ignores. Absent: every device.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<u32>,
    pub param_list: Vec<Parameter>,
    #[serde(rename = "type")]
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "an entry with a `key`, a `param_type` and a `value`")]
pub struct Parameter {
    pub key: String,
    pub param_type: String,
    pub value: String,
}

#[derive(Clone, Debug, Default)]
pub struct DeviceSettings {
    documents: Vec<Document>,
}

/// What a worker gets.
#[derive(Debug, Default, PartialEq)]
pub struct Merged<'a> {
    pub env: BTreeMap<&'a str, &'a str>,
    pub args: BTreeMap<&'a str, &'a str>,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Log, Self::Dump, Self::Profiling];
}

impl DeviceSettings {
    /// What a master with this process id and these variables would hand out.
    pub fn of_master(pid: u32, variable: impl Fn(&str) -> Option<String>) -> Self {
        let entry = |param_type: &str, key: &str, value: &str| Parameter {
            key: key.into(),
            param_type: param_type.into(),
            value: value.into(),
        };
        let log = LOG_VARIABLES.iter().filter_map(|key| Some(entry(ENV, key, &variable(key)?)));
        let path = variable(COLLECT_PATH).or_else(|| variable("NPU_COLLECT_PATH"));
        let mut dump = vec![entry(ARGS, "HOST_MASTER_PID", &pid.to_string())];
        dump.extend(path.map(|path| entry(ENV, COLLECT_PATH, &path)));
        dump.extend(DUMP_OPTIONS.map(|name| entry(ARGS, &format!("ge.exec.{name}"), "")));
        let profiling =
            vec![entry(ARGS, "PROFILING_DEVICE_CONFIG_DATA", ""), entry(ARGS, SWITCH_KEY, "1")];
        let lists = Kind::ALL.into_iter().zip([log.collect(), dump, profiling]);
        let documents = lists.map(|(kind, param_list)| Document { device: None, param_list, kind });
        Self { documents: documents.collect() }
    }

    /// `text` is documents one after another, or an array of them. Gives warnings.
    pub fn read(&mut self, text: &str) -> Result<Vec<String>, String> {
        let documents: Result<Vec<Document>, _> = match text.trim_start().starts_with('[') {
            true => serde_json::from_str(text),
            false => serde_json::Deserializer::from_str(text).into_iter().collect(),
        };
        let documents = documents.map_err(|cause| match cause.is_data() {
            true => cause.to_string(),
            false => format!("invalid JSON: {cause}"),
        })?;
        if documents.is_empty() {
            return Err("it holds no document".into());
        }
        let mut warnings = Vec::new();
        for (number, document) in (1..).zip(&documents) {
            if document.kind == Kind::Log && document.device.is_some() {
                return Err(format!(
                    "document {number}: `log` is for the whole process, and takes no `device`"
                ));
            }
            for (index, entry) in document.param_list.iter().enumerate() {
                let place = || format!("document {number}, param_list[{index}]");
                entry.check().map_err(|cause| format!("{}: {cause}", place()))?;
                if ![ENV, ARGS].contains(&&*entry.param_type) {
                    let kind = &entry.param_type;
                    warnings.push(format!(
                        "{} is ignored: its param_type '{kind}' is neither env nor args",
                        place()
                    ));
                }
            }
        }
        self.documents.extend(documents);
        Ok(warnings)
    }

    /// Of each type, the last that is for all devices or for this one.
    pub fn in_force(&self, device: Option<u32>) -> impl Iterator<Item = &Document> {
        Kind::ALL.into_iter().filter_map(move |kind| {
            let applies = |it: &&Document| it.device.is_none() || it.device == device;
            self.documents.iter().filter(applies).rfind(|it| it.kind == kind)
        })
    }

    pub fn merged(&self, device: Option<u32>) -> Merged<'_> {
        let mut merged = Merged::default();
        for entry in self.in_force(device).flat_map(|it| &it.param_list) {
            let map = match &*entry.param_type {
                ENV => &mut merged.env,
                ARGS => &mut merged.args,
                _ => continue,
            };
            map.entry(&entry.key).or_insert(&entry.value);
        }
        merged
    }

    pub fn collects(&self, device: u32) -> bool {
        let Merged { env, args } = self.merged(Some(device));
        args.get(SWITCH_KEY).or(env.get(SWITCH_KEY)) != Some(&"0")
    }

    /// The devices that have a document of their own, with more in it than the switch.
    pub fn devices_with_entries(&self) -> impl Iterator<Item = u32> {
        let has_more = |it: &&Document| it.param_list.iter().any(|it| it.key != SWITCH_KEY);
        self.documents.iter().filter(has_more).filter_map(|it| it.device)
    }
}

impl Parameter {
    pub fn check(&self) -> Result<(), String> {
        let Self { key, value, param_type } = self;
        let is_ours = ["LD_PRELOAD", protocol::SOCKET_VARIABLE].contains(&&**key);
        Err(if key.is_empty() || key.contains(['=', '\0']) {
            format!("the key '{key}' is empty, or holds '=' or a NUL")
        } else if value.contains('\0') {
            format!("the value of {key} holds a NUL")
        } else if key == SWITCH_KEY && value != "0" && value != "1" {
            format!("{key} is '{value}', and must be 0 or 1")
        } else if param_type == ENV && is_ours {
            format!("{key} would keep kernscope out of the program")
        } else {
            return Ok(());
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn document(kind: &str, device: Option<u32>, entries: &[[&str; 3]]) -> String {
        let entry = |[param_type, key, value]: &[&str; 3]| json!({"key": key, "param_type": param_type, "value": value});
        let param_list = Vec::from_iter(entries.iter().map(entry));
        json!({"type": kind, "device": device, "param_list": param_list}).to_string()
    }

    #[test]
    fn a_later_document_replaces_and_the_first_key_wins() {
        let text = [
            document("profiling", None, &[[ENV, "A", "profiling"], [ARGS, SWITCH_KEY, "0"]]),
            document("dump", None, &[[ENV, "GONE", "1"]]),
            document("dump", None, &[[ENV, "A", "dump"], [ENV, "A", "again"], ["x", "B", ""]]),
            document("profiling", Some(2), &[[ARGS, "A", "own"]]),
        ];
        let mut settings = DeviceSettings::default();
        assert!(settings.read(&text.concat()).unwrap()[0].starts_with("document 3, param_list[2]"));
        let env = BTreeMap::from([("A", "dump")]);
        assert_eq!(
            settings.merged(None),
            Merged { env: env.clone(), args: [(SWITCH_KEY, "0")].into() }
        );
        assert_eq!(settings.merged(Some(2)), Merged { env, args: [("A", "own")].into() });
        assert_eq!([1, 2].map(|device| settings.collects(device)), [false, true]);
        assert!(DeviceSettings::default().collects(0));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_a_master_writes_is_read_back_and_a_cut_document_is_not(value in "[^\0]*", cut: prop::sample::Index) {
            let master = DeviceSettings::of_master(7, |_| Some(value.clone()));
            let (text, mut worker) = (serde_json::to_string(&master.documents).unwrap(), DeviceSettings::default());
            prop_assert!(worker.read(&text[..text.floor_char_boundary(cut.index(text.len()))]).is_err());
            prop_assert_eq!(worker.read(&text), Ok(Vec::new()));
            prop_assert_eq!(worker.documents, master.documents);
        }
    }
}
