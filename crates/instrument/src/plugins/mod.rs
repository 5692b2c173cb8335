//! Uses plugins, each time in a new child process, so that a bad one hurts nothing else.

mod choice;
mod exchange;
pub mod host;
mod sink;

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, anyhow, ensure};
use plugin::{Probes, Record};
use store::Findings;

pub use self::choice::Choice;
pub use self::exchange::Site;
use self::exchange::{ANSWER, Answer, QUESTION, Question, RECORDS};
use crate::child::{self, Ending};

pub struct Plugin {
    pub choice: Choice,
    /// One that hung is not waited for again.
    hung: AtomicBool,
}

impl Plugin {
    pub fn new(choice: Choice) -> Self {
        Self { choice, hung: AtomicBool::new(false) }
    }

    /// For each site.
    pub fn choose(&self, sites: &[Site]) -> Result<Vec<Probes>> {
        Ok(self.ask(sites, None::<std::iter::Empty<_>>)?.probes.into_iter().map(Probes).collect())
    }

    pub fn report<'a>(
        &self,
        sites: &[Site],
        records: impl Iterator<Item = &'a (u32, Record)>,
    ) -> Result<Findings> {
        Ok(Findings { plugin: self.choice.name(), ..self.ask(sites, Some(records))?.findings })
    }

    fn ask<'a>(
        &self,
        sites: &[Site],
        records: Option<impl Iterator<Item = &'a (u32, Record)>>,
    ) -> Result<Answer> {
        let exchange = || {
            ensure!(!self.hung.load(Relaxed), "it hung earlier");
            let folder = tempfile::tempdir()?;
            let file = |name| folder.path().join(name);
            exchange::write(&file(QUESTION), &Question { plugin: self.choice.clone(), sites })?;
            records.map_or(Ok(()), |it| exchange::write_records(&file(RECORDS), it))?;
            // Our stdout is the program's.
            let ending = child::run(
                child::own_command("plugin-host").arg(folder.path()).stdout(io::stderr()),
            );
            self.hung.fetch_or(matches!(ending, Ending::TimedOut(_)), Relaxed);
            ensure!(ending.is_success(), "its process {ending}");
            let answer: Result<Answer, String> =
                exchange::read(&file(ANSWER)).map_err(|_| anyhow!("it ended its process"))?;
            answer.map_err(|why| anyhow!(why))
        };
        exchange()
            .with_context(|| format!("plugin {} cannot be used", self.choice.source.display()))
    }
}
