//! Runs toolchains reproducibly: cached by content, and with a folder that repeats each build.

mod folder;
mod recipe;
pub mod recompile;
pub mod runtime;
mod script;

use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs, io};

use anyhow::{Result, anyhow};

use self::folder::{Attempt, Logged};
pub use self::recipe::{Recipe, Step, content_id};
use crate::child;

pub struct Builds {
    pub cache: PathBuf,
    /// The parent of the folders that builds leave.
    pub diagnostics: PathBuf,
    /// Whether those that succeed leave one too.
    pub keep: bool,
    pub say: fn(&str),
}

impl Builds {
    /// Gives the recipe's outputs.
    pub fn run(&self, recipe: &Recipe) -> Result<Vec<Vec<u8>>> {
        let id = recipe.id();
        let entry = self.cache.join(&id);
        if let Ok(outputs) = read_outputs(recipe, &entry)
            && !(self.keep || recipe.reads_other_files)
        {
            return Ok(outputs);
        }
        let mut attempt = attempt(recipe)?;
        if !recipe.reads_other_files {
            let is_published =
                attempt.failure.is_none() && self.publish(recipe, &attempt, &entry).is_ok();
            attempt.published = Some((entry.join(recipe.outputs[0]), is_published));
        }
        let folder = self.leave_folder(recipe, &id, &attempt);
        match (attempt.failure, folder) {
            (None, _) => Ok(attempt.outputs),
            (Some(failure), None) => Err(anyhow!(failure)),
            (Some(failure), Some(folder)) => Err(anyhow!("{failure} (see {})", folder.display())),
        }
    }

    /// Of two processes that publish the same entry, one wins, and that serves both.
    fn publish(&self, recipe: &Recipe, attempt: &Attempt, entry: &Path) -> io::Result<()> {
        if read_outputs(recipe, entry).is_ok() {
            return Ok(());
        }
        let _ = fs::remove_dir_all(entry);
        fs::create_dir_all(&self.cache)?;
        let draft = tempfile::tempdir_in(&self.cache)?;
        for (name, bytes) in recipe.outputs.iter().zip(&attempt.outputs) {
            fs::write(draft.path().join(name), bytes)?;
        }
        fs::rename(draft.path(), entry).or_else(|_| read_outputs(recipe, entry).map(drop))
    }

    /// A failure to write it fails nothing else.
    fn leave_folder(&self, recipe: &Recipe, id: &str, attempt: &Attempt) -> Option<PathBuf> {
        (self.keep || attempt.failure.is_some()).then_some(())?;
        let written = folder::write(&self.diagnostics, recipe, id, attempt);
        match (&written, &attempt.failure) {
            (Ok(_), None) => {}
            (Ok(it), Some(_)) => (self.say)(&format!("a failed build is kept in {}", it.display())),
            (Err(cause), _) => (self.say)(&format!(
                "a build could not be kept in {}: {cause}",
                self.diagnostics.display()
            )),
        }
        written.ok()
    }
}

/// Stops at the first step that fails.
fn attempt(recipe: &Recipe) -> io::Result<Attempt> {
    let (work, mut attempt) = (tempfile::tempdir()?, Attempt::default());
    recipe.write_inputs(work.path())?;
    for step in &recipe.steps {
        let (log, started) = (tempfile::NamedTempFile::new()?, Instant::now());
        let mut command = Command::new(&step.program);
        command.args(&step.arguments).envs(recipe.environment.clone()).current_dir(work.path());
        let ending = child::run(
            command.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?),
        );
        let (output, elapsed) = (fs::read(log.path())?, started.elapsed());
        if !ending.is_success() {
            let tool = step.program.file_name().unwrap_or_default().display();
            attempt.failure = Some(format!("{tool} {ending}{}", child::first_error(&output)));
        }
        attempt.steps.push(Logged {
            output,
            outcome: ending.to_string(),
            code: ending.code(),
            elapsed,
        });
        if attempt.failure.is_some() {
            return Ok(attempt);
        }
    }
    match read_outputs(recipe, work.path()) {
        Ok(outputs) => attempt.outputs = outputs,
        Err(_) => {
            attempt.failure =
                Some(format!("the tools did not write {}", recipe.outputs.join(" and ")))
        }
    }
    Ok(attempt)
}

/// An empty file is what a crash of the machine leaves.
fn read_outputs(recipe: &Recipe, folder: &Path) -> io::Result<Vec<Vec<u8>>> {
    let read = |name| match fs::read(folder.join(name))? {
        bytes if bytes.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
        bytes => Ok(bytes),
    };
    recipe.outputs.iter().map(read).collect()
}

/// A program in one of these folders, or else on the `PATH`.
pub fn find_tool(name: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let is_program = |it: &PathBuf| {
        fs::metadata(it).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    let mut folders = folders.to_vec();
    match name.components().count() {
        1 => folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
        _ => folders = vec![".".into()],
    }
    path::absolute(folders.iter().map(|it| it.join(name)).find(is_program)?).ok()
}
