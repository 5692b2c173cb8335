//! Writes an Ascend capture as plain files, with a `--config` file in msopprof's own form.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use protocol::capture::{self, Launch};
use serde_json::{Value, json};
use store::capture::{Reader, private_file, private_folder};

use super::ascend::{addresses, parameter_bytes, pointers};
use super::outputs::{Pointer, extent};

/// What a word of the arguments points to.
enum Parameter {
    Ffts,
    Null,
    Data { input: Vec<u8>, output: Option<Vec<u8>> },
}

/// What is known of a parameter once its files are written.
struct Written {
    entry: Value,
    bytes: usize,
    starts_as_zeros: bool,
    changes: bool,
}

/// Gives the config file.
pub fn unpack(file: &Path, folder: &Path) -> Result<PathBuf> {
    let (reader, folder) = (Reader::open(file)?, std::path::absolute(folder)?);
    let Launch::Ascend(launch) = &reader.capture.launch else {
        bail!("--unpack needs an Ascend capture")
    };
    ensure!(!folder.exists(), "{} is there already", folder.display());
    private_folder(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    write(&reader, launch, &folder).inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))
}

fn write(reader: &Reader, launch: &capture::Ascend, folder: &Path) -> Result<PathBuf> {
    let save = |name: &str, bytes: &[u8]| {
        let path = folder.join(name);
        let written = private_file(&path).and_then(|mut it| it.write_all(bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        path.to_str().map(String::from).context("the folder's name is not UTF-8")
    };
    let mut all = Vec::new();
    for index in 0..parameter_bytes(launch).div_ceil(8) {
        let (name, plain) = (format!("argument{index}"), |entry| Written {
            entry,
            bytes: 0,
            starts_as_zeros: false,
            changes: false,
        });
        all.push(match parameter(reader, launch, index)? {
            Parameter::Ffts => plain(json!({"param_type": "fftsAddr"})),
            Parameter::Null => {
                plain(json!({"param_type": "input", "name": name, "data_path": "null"}))
            }
            Parameter::Data { input, output } => {
                output.as_ref().map(|it| save(&format!("{name}.expected.bin"), it)).transpose()?;
                let entry = json!({
                    "param_type": "input", "name": name, "type": "uint8", "shape": [input.len()],
                    "data_path": save(&format!("{name}.bin"), &input)?,
                });
                let starts_as_zeros = input.iter().all(|&it| it == 0);
                Written { entry, bytes: input.len(), starts_as_zeros, changes: output.is_some() }
            }
        });
    }
    assign_roles(&mut all);
    let config = json!({
        "mode": "onboard", "kernel_name": launch.kernel, "magic": launch.magic(),
        "kernel_path": save("kernel.o", &launch.binary)?, "blockdim": launch.blocks, "device_id": 0,
        "output_data_path": folder.join("results"),
        "test_cases": [{"case_name": "captured", "param_desc": Vec::from_iter(all.into_iter().map(|it| it.entry))}],
    });
    save("config.json", format!("{config:#}\n").as_bytes()).map(PathBuf::from)
}

/// Outputs start as zeros, and come after the inputs and before the tiling. What does not fit that
/// stays an input, which the kernel gets just the same.
fn assign_roles(mut all: &mut [Written]) {
    if let Some((last, rest)) = all.split_last_mut().filter(|it| it.0.bytes > 0 && !it.0.changes) {
        let (path, count) = (last.entry["data_path"].take(), rest.len());
        last.entry = json!({"param_type": "tiling", "tiling_data_size": last.bytes, "tiling_data_path": path});
        all = &mut all[..count];
    }
    let zeros = all.iter().rposition(|it| !it.starts_as_zeros).map_or(0, |it| it + 1);
    for output in all[zeros..].iter_mut().skip_while(|it| !it.changes) {
        output.entry["param_type"] = "output".into();
        output.entry.as_object_mut().map(|it| it.remove("data_path"));
    }
}

fn parameter(reader: &Reader, launch: &capture::Ascend, index: usize) -> Result<Parameter> {
    let (memories, at) = (&reader.capture.memories, index * 8);
    let inexpressible = |what| {
        format!(
            "argument {index} {what}, which msopprof's --config file cannot express; the capture's own config.json can"
        )
    };
    let word = launch.arguments[at..].first_chunk().copied().map(u64::from_ne_bytes);
    let pointers = pointers(launch, memories);
    let own = pointers.iter().find(|it| it.0 == at).map(|it| it.1);
    let (input, output) =
        if let Some(&[_, start]) = launch.placeholders.iter().find(|it| it[0] as usize == at) {
            let ends = launch.placeholders.iter().map(|it| it[1]).filter(|&it| it > start);
            let end = ends.min().map_or(launch.arguments.len(), |it| it as usize);
            (
                launch
                    .arguments
                    .get(start as usize..end)
                    .context("a placeholder has no data")?
                    .to_vec(),
                None,
            )
        } else if let Some(pointer) = own {
            contents(reader, &pointer, &Vec::from_iter(pointers.iter().map(|it| it.1)))?
        } else if index == 0 && word.is_some() && word == launch.ffts_address {
            return Ok(Parameter::Ffts);
        } else {
            ensure!(word == Some(0), inexpressible("is a plain value"));
            return Ok(Parameter::Null);
        };
    let is_address =
        |&word| memories.iter().any(|it| addresses(it).contains(&u64::from_ne_bytes(word)));
    ensure!(!input.as_chunks().0.iter().any(is_address), inexpressible("points to other pointers"));
    Ok(Parameter::Data { input, output })
}

/// Its input, and its output if that differs.
fn contents(
    reader: &Reader,
    pointer: &Pointer,
    all: &[Pointer],
) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    let memories = &reader.capture.memories;
    let (memory, wanted) = (&memories[pointer.memory], extent(pointer, all, memories));
    let [mut input, mut output] = [Vec::new(), Vec::new()];
    for (at, piece) in memory.pieces.iter().enumerate() {
        let bytes = memory.bytes_of(at);
        let (start, end) = (wanted.start.max(bytes.start), wanted.end.min(bytes.end));
        for (into, block) in [(&mut input, &piece.before), (&mut output, &piece.after)] {
            if start < end {
                into.extend(
                    &reader.piece(memory, at, block)?[start - bytes.start..end - bytes.start],
                );
            }
        }
    }
    let output = (output != input).then_some(output);
    Ok((input, output))
}
