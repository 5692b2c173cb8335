//! msopprof's `--config` file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::fields::{Field, is_respelt};

const MAX_BUFFER_BYTES: u64 = 30 << 30;
pub(crate) const MAGICS: [(&str, u32); 3] = [
    ("RT_DEV_BINARY_MAGIC_ELF", 0x4355_4245),
    ("RT_DEV_BINARY_MAGIC_ELF_AIVEC", 0x4141_5246),
    ("RT_DEV_BINARY_MAGIC_ELF_AICUBE", 0x4149_4343),
];
#[rustfmt::skip]
const ELEMENT_BYTES: [(&str, u64); 13] = [
    ("bool", 1), ("int8", 1), ("int16", 2), ("int32", 4), ("int64", 8),
    ("uint8", 1), ("uint16", 2), ("uint32", 4), ("uint64", 8),
    ("bfloat16", 2), ("float16", 2), ("float32", 4), ("float64", 8),
];

const BUFFER_KEYS: [&str; 4] = ["data_path", "shape", "tiling_data_path", "user_workspace_size"];
const OPTIONAL_KEYS: [&str; 4] = ["blockdim", "device_id", "tiling_key", "output_data_path"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Device,
    Simulator,
}

#[derive(Debug, Default)]
pub struct Config {
    pub kernel_name: String,
    pub kernel_path: PathBuf,
    pub magic: u32,
    pub blocks: u32,
    pub device: i32,
    pub tiling_key: Option<u64>,
    /// It takes the place of all that follows.
    pub capture: Option<PathBuf>,
    pub wants_ffts_address: bool,
    /// `None` is a null pointer.
    pub inputs: Vec<Option<Data>>,
    pub outputs: Vec<Data>,
    pub workspace_bytes: Option<u64>,
    pub tiling: Option<Data>,
}

#[derive(Debug)]
pub struct Data {
    pub path: PathBuf,
    pub bytes: u64,
}

impl Config {
    /// Also checks that the files which it names are there, and large enough.
    pub fn read(path: &Path, mode: Mode) -> Result<Self> {
        let read = || Self::parse(&store::read_input(path)?, &path.with_file_name(""), mode);
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    /// The paths in a capture's file are relative to its `folder`, and all others to the user's.
    fn parse(text: &str, folder: &Path, mode: Mode) -> Result<Self> {
        let value = serde_json::from_str(text).context("it is not valid JSON")?;
        let root = Field::root(&value)?;
        OPTIONAL_KEYS.iter().try_for_each(|key| root.refuse_respelt(key))?;
        let stated = root.get("mode");
        let is_capture = root.get("capture").optional(|it| it.text())?.is_some();
        let folder = if is_capture { folder } else { Path::new("") };
        match stated.one_of(&[("onboard", Mode::Device), ("ca", Mode::Simulator)])? {
            found if found == mode || is_capture => {}
            Mode::Device => return Err(stated.wrong("\"onboard\" is not for `op simulator`")),
            Mode::Simulator => return Err(stated.wrong("\"ca\" needs `op simulator`")),
        }
        let mut config = Self {
            kernel_name: root
                .get("kernel_name")
                .read("a name", |it| it.as_str().filter(|it| !it.is_empty() && !it.contains('\0')))?
                .into(),
            kernel_path: data_in(folder, &root.get("kernel_path"), 1)?.path,
            magic: root.get("magic").one_of(&MAGICS)?,
            blocks: root.get("blockdim").optional(|it| it.number(1, u16::MAX.into()))?.unwrap_or(1)
                as u32,
            device: root.get("device_id").optional(|it| it.number(0, 1023))?.unwrap_or(0) as i32,
            tiling_key: root.get("tiling_key").optional(|it| it.number(0, u64::MAX))?,
            ..Self::default()
        };
        if is_capture {
            config.capture = Some(data_in(folder, &root.get("capture"), 1)?.path);
            return Ok(config);
        }
        let cases = root.get("test_cases");
        let [case] = &cases.items()?[..] else {
            return Err(cases.wrong("it must hold exactly one case"));
        };
        let results = root.get("output_data_path").optional(|it| it.text())?;
        let results = Path::new(results.unwrap_or("msopt_test_result"))
            .join(file_name(&case.get("case_name"))?);
        let parameters = case.get("param_desc");
        match &parameters.items()?[..] {
            [] => return Err(parameters.wrong("it must not be empty")),
            all => all.iter().try_for_each(|parameter| config.add(parameter, &results))?,
        }
        Ok(config)
    }

    fn add(&mut self, parameter: &Field, results: &Path) -> Result<()> {
        let kind = parameter.get("param_type");
        match kind.text()? {
            "input" => {
                let path = parameter.get("data_path");
                let is_null = path.text()? == "null";
                self.inputs
                    .push((!is_null).then(|| data(&path, tensor_bytes(parameter)?)).transpose()?);
            }
            "output" => {
                let name = parameter.get("name");
                let path = results.join(format!("{}.bin", file_name(&name)?));
                if self.outputs.iter().any(|other| other.path == path) {
                    return Err(name.wrong("an earlier output has this name"));
                }
                self.outputs.push(Data { path, bytes: tensor_bytes(parameter)? });
            }
            "tiling" => {
                let bytes = parameter.get("tiling_data_size").number(1, MAX_BUFFER_BYTES)?;
                self.tiling = Some(data(&parameter.get("tiling_data_path"), bytes)?);
            }
            "workspace" => {
                self.workspace_bytes =
                    Some(parameter.get("user_workspace_size").number(0, MAX_BUFFER_BYTES)?);
            }
            "fftsAddr" => self.wants_ffts_address = true,
            // Leaving an argument out would give the kernel the others in the wrong places.
            other
                if is_respelt(other, "fftsAddr")
                    || BUFFER_KEYS.iter().any(|key| parameter.get(key).is_present()) =>
            {
                let wanted = "input, output, tiling, workspace or fftsAddr";
                return Err(kind.wrong(format!("it must be {wanted}, not {other:?}")));
            }
            // msopprof passes over these too, such as the attributes that generators write.
            _ => {}
        }
        Ok(())
    }
}

fn file_name<'a>(field: &Field<'a>) -> Result<&'a str> {
    let is_plain =
        |name: &&str| Path::new(name).file_name() == Some(name.as_ref()) && name.len() <= 250;
    field.read("a file name without a folder", |value| value.as_str().filter(is_plain))
}

fn tensor_bytes(parameter: &Field) -> Result<u64> {
    let (shape, mut bytes) =
        (parameter.get("shape"), parameter.get("type").one_of(&ELEMENT_BYTES)?);
    for length in shape.items()? {
        bytes = bytes.saturating_mul(length.number(1, MAX_BUFFER_BYTES)?);
    }
    Some(bytes)
        .filter(|&it| it <= MAX_BUFFER_BYTES)
        .ok_or_else(|| shape.wrong("it comes to more than 30 GiB"))
}

fn data(field: &Field, bytes: u64) -> Result<Data> {
    data_in(Path::new(""), field, bytes)
}

fn data_in(folder: &Path, field: &Field, bytes: u64) -> Result<Data> {
    let path = folder.join(field.text()?);
    match std::fs::metadata(&path) {
        Err(cause) => Err(field.wrong(format!("{}: {cause}", path.display()))),
        Ok(found) if !found.is_file() => {
            Err(field.wrong(format!("{} is not a file", path.display())))
        }
        Ok(found) if found.len() < bytes => Err(field.wrong(format!(
            "{} holds {} bytes, and {bytes} are needed",
            path.display(),
            found.len()
        ))),
        Ok(_) => Ok(Data { path, bytes }),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    const FIELDS: [&str; 9] = [
        "/mode",
        "/kernel_name",
        "/kernel_path",
        "/magic",
        "/test_cases",
        "/test_cases/0/case_name",
        "/test_cases/0/param_desc/0/shape",
        "/test_cases/0/param_desc/0/type",
        "/test_cases/0/param_desc/0/name",
    ];

    fn good() -> Value {
        let output =
            json!({"param_type": "output", "name": "z", "type": "float16", "shape": [8, 4]});
        json!({
            "mode": "onboard", "kernel_name": "add", "kernel_path": "Cargo.toml", "magic": "RT_DEV_BINARY_MAGIC_ELF",
            "test_cases": [{"case_name": "one", "param_desc": [output]}],
        })
    }

    #[test]
    fn sizes_and_paths_follow_from_the_file() {
        let config =
            Config::parse(&good().to_string(), Path::new("elsewhere"), Mode::Device).unwrap();
        let Data { path, bytes } = &config.outputs[0];
        assert_eq!(
            (path.to_str(), *bytes, config.blocks),
            (Some("msopt_test_result/one/z.bin"), 64, 1)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_bad_value_is_refused_by_its_fields_name(
            field in prop::sample::select(&FIELDS[..]),
            bad in prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), Just(json!({})), Just(json!([0, -1]))],
        ) {
            let mut file = good();
            *file.pointer_mut(field).unwrap() = bad;
            let error = Config::parse(&file.to_string(), Path::new(""), Mode::Device).unwrap_err().to_string();
            prop_assert!(error.starts_with(&field[1..].replace("/0", "[0]").replace('/', ".")), "{error}");
        }
    }
}
