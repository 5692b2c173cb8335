//! The end of a run: msopprof's files and console lines, and our summary.

use std::io::{IsTerminal, Write, stderr, stdout};
use std::time::{Duration, Instant};

use analysis::{Mode, Summary};
use report::msopprof::{self, console};
use report::table::{self, Length};
use store::{Run, RunFolder};

use crate::{say, show, terminal};

/// Gives whether the run has what was asked for. With `console`, scripts get msopprof's lines.
pub fn finish(folder: &RunFolder, console: bool, program_succeeded: bool) -> bool {
    let print = |text: &str| drop(console.then(|| stdout().write_all(text.as_bytes())));
    if program_succeeded {
        print(&format!("{}\n", console::RUN_FINISHED));
    }
    let finish = || {
        let (mut run, mut summary) = show::read(folder.path())?;
        let written = write_files(&mut run, &mut summary, &print);
        run.simulations.iter().for_each(|(_, it)| print(&console::simulation(it)));
        let mut text = b"\n".to_vec();
        table::summary(&summary, Length::Brief, terminal::screen(&stderr()), &mut text)?;
        let _ = stderr().write_all(&text);
        say(format_args!("saved in {}", folder.path().display()));
        let has_launches = !(summary.profiles.is_empty() && summary.simulations.is_empty());
        if has_launches {
            print(&(console::saved_in(&std::path::absolute(folder.path())?) + "\n"));
        }
        if !summary.simulations.is_empty() {
            print(&format!("{}\n", console::PARSE_FINISHED));
        }
        let has_results = summary.mode == Mode::Trace || has_launches;
        anyhow::Ok(has_results && !summary.failed && written)
    };
    let succeeded = finish().inspect_err(|cause| say(cause)).unwrap_or(false);
    print(&format!("{}\n", console::GOODBYE));
    succeeded
}

/// Gives whether every launch has its files.
fn write_files(run: &mut Run, summary: &mut Summary, print: &dyn Fn(&str)) -> bool {
    let (total, mut done, mut whole) = (summary.profiles.len(), 0, true);
    let mut progress = Progress::default();
    msopprof::write_results(run, summary, &mut |outcome| {
        match &outcome {
            Ok(lines) => print(lines),
            Err(cause) => say(cause),
        }
        (done, whole) = (done + 1, whole && outcome.is_ok());
        progress.show(done, total);
    });
    whole
}

/// Stays silent about work that is soon over.
pub struct Progress {
    shown: Instant,
}

impl Default for Progress {
    fn default() -> Self {
        Self { shown: Instant::now() }
    }
}

impl Progress {
    pub fn show(&mut self, done: usize, total: usize) {
        let pause = Duration::from_secs(if stderr().is_terminal() { 1 } else { 2 });
        if self.shown.elapsed() >= pause {
            say(format_args!("analysed {done} of {total} launches"));
            self.shown = Instant::now();
        }
    }
}
