//! The folder that a build leaves.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::recipe::{Recipe, content_id};
use super::script;

/// What came of one step.
pub struct Logged {
    pub output: Vec<u8>,
    pub outcome: String,
    pub code: i32,
    pub elapsed: Duration,
}

#[derive(Default)]
pub struct Attempt {
    pub steps: Vec<Logged>,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    pub outputs: Vec<Vec<u8>>,
    /// Where the main output was to be published, if not in the folder, and whether it was.
    pub published: Option<(PathBuf, bool)>,
}

/// It appears whole or not at all. The same build with the same outcome has one folder.
pub fn write(parent: &Path, recipe: &Recipe, id: &str, attempt: &Attempt) -> io::Result<PathBuf> {
    let outcome = if attempt.failure.is_some() { "failed" } else { "built" };
    let folder = parent.join(format!("{}-{id:.16}-{outcome}", recipe.kind));
    DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    let draft = scratch.path();

    fs::create_dir(draft.join("sources"))?;
    recipe.write_inputs(&draft.join("sources"))?;
    for (name, bytes) in recipe.outputs.iter().zip(&attempt.outputs) {
        fs::write(draft.join(name), bytes)?;
    }
    write_json(&draft.join("manifest.json"), &manifest(recipe, id))?;
    fs::write(draft.join("build.log"), log(recipe, attempt))?;
    let here = (folder.join(recipe.outputs[0]), !attempt.outputs.is_empty());
    let (output, published) = attempt.published.clone().unwrap_or(here);
    let result = json!({
        "id": id,
        "succeeded": attempt.failure.is_none(),
        "failure": attempt.failure,
        "output": output.to_string_lossy(),
        "published": published,
    });
    write_json(&draft.join("result.json"), &result)?;
    let script = draft.join("replay.sh");
    let created = OpenOptions::new().write(true).create_new(true).mode(0o700).open(&script);
    if created.and_then(|mut file| file.write_all(&script::text(recipe))).is_err() {
        let _ = fs::remove_file(&script);
    }
    match fs::rename(draft, &folder) {
        Err(cause) if cause.kind() != io::ErrorKind::DirectoryNotEmpty => Err(cause),
        _ => Ok(folder),
    }
}

fn manifest(recipe: &Recipe, id: &str) -> Value {
    let inputs = recipe.inputs.iter().map(|(name, bytes)| {
        json!({"name": name.to_string_lossy(), "bytes": bytes.len(), "hash": content_id(bytes)})
    });
    let commands = recipe.steps.iter().map(|step| {
        let arguments = step.arguments.iter().map(|it| it.to_string_lossy());
        Vec::from_iter([step.program.to_string_lossy()].into_iter().chain(arguments))
    });
    let environment = recipe.environment.iter();
    let environment = environment.map(|it| (it.0.to_string_lossy(), it.1.to_string_lossy()));
    json!({
        "id": id,
        "kind": recipe.kind,
        "inputs": Vec::from_iter(inputs),
        "reads_other_files": recipe.reads_other_files,
        "environment": Value::from_iter(environment),
        "commands": Vec::from_iter(commands),
        "outputs": recipe.outputs,
    })
}

fn log(recipe: &Recipe, attempt: &Attempt) -> Vec<u8> {
    let entries = recipe.steps.iter().zip(&attempt.steps).map(|(step, logged)| {
        let Logged { output, outcome, code, elapsed } = logged;
        let end = format!("\n[{outcome}; code {code}; elapsed {:.3} s]\n\n", elapsed.as_secs_f64());
        [b"$ ", &script::command(step)[..], b"\n", output.trim_ascii_end(), end.as_bytes()].concat()
    });
    entries.flatten().collect()
}

fn write_json(path: &Path, value: &Value) -> io::Result<()> {
    fs::write(path, format!("{value:#}\n"))
}
