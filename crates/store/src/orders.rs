//! Orders to the controllers of a run that is under way. They are files, so they reach every rank.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::file::{read_json, write_json};
use crate::folder::create_folder;
use crate::run::children;

const FOLDER: &str = "orders";
const ORDER: &str = "order";
const ANSWER: &str = "answer";

/// One that was given.
pub struct Order(PathBuf);

/// A controller's view.
pub struct Orders {
    folder: PathBuf,
    seen: HashSet<PathBuf>,
}

impl Order {
    pub fn give(run: &Path, order: &impl Serialize) -> Result<Self> {
        let name = format!("{:024}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let file = run.join(FOLDER).join(name).with_extension(ORDER);
        create_folder(&run.join(FOLDER))?;
        write_json(&file, order).map(|()| Self(file))
    }

    /// `None` until some controller has acted. The error is why it would not.
    pub fn answer(&self) -> Option<std::result::Result<(), String>> {
        read_json(&self.0.with_extension(ANSWER)).ok()
    }

    pub fn withdraw(self) {
        let _ = fs::remove_file(self.0);
    }
}

impl Orders {
    pub fn of(run: &Path) -> Self {
        Self { folder: run.join(FOLDER), seen: HashSet::new() }
    }

    /// Has `act` carry out each new one, oldest first.
    pub fn carry_out<T: DeserializeOwned>(
        &mut self,
        mut act: impl FnMut(T) -> std::result::Result<(), String>,
    ) {
        let files = children(&self.folder).unwrap_or_default().into_iter();
        for file in files
            .filter(|it| it.extension() == Some(ORDER.as_ref()) && self.seen.insert(it.clone()))
        {
            let answer = read_json(&file).map_err(|cause| cause.to_string()).and_then(&mut act);
            // Whoever gave it says so if no answer comes.
            let _ = write_json(&file.with_extension(ANSWER), &answer);
        }
    }
}
