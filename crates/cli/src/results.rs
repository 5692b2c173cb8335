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
        let is_whole = match &folder.manifest().member {
            Some(member) => leave_job(folder, member.rank, &summary, program_succeeded)?,
            None => sum_up(&summary)?,
        };
        if has_launches(&summary) {
            print(&(console::saved_in(&std::path::absolute(folder.path())?) + "\n"));
        }
        if !summary.simulations.is_empty() {
            print(&format!("{}\n", console::PARSE_FINISHED));
        }
        anyhow::Ok(is_whole && written)
    };
    let succeeded = finish().inspect_err(|cause| say(cause)).unwrap_or(false);
    print(&format!("{}\n", console::GOODBYE));
    succeeded
}

/// Gives whether the run has what was asked for.
fn sum_up(summary: &Summary) -> anyhow::Result<bool> {
    let mut text = b"\n".to_vec();
    table::summary(summary, Length::Brief, terminal::screen(&stderr()), &mut text)?;
    let _ = stderr().write_all(&text);
    say(format_args!("saved in {}", summary.run));
    Ok((summary.mode == Mode::Trace || has_launches(summary)) && !summary.failed)
}

fn has_launches(summary: &Summary) -> bool {
    !(summary.profiles.is_empty() && summary.simulations.is_empty())
}

/// The last rank to end answers for all. Were an earlier one to fail, the launcher would kill the rest.
fn leave_job(
    folder: &RunFolder,
    rank: u32,
    own: &Summary,
    has_succeeded: bool,
) -> anyhow::Result<bool> {
    if folder.leave(!has_succeeded)? {
        return sum_up(&show::read(folder.whole())?.1);
    } else if rank == 0 || !has_succeeded || own.failed {
        // There may be no last one.
        say(format_args!("rank {rank} has added its part to {}", folder.whole().display()));
    }
    Ok(true)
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
struct Progress {
    shown: Instant,
}

impl Default for Progress {
    fn default() -> Self {
        Self { shown: Instant::now() }
    }
}

impl Progress {
    fn show(&mut self, done: usize, total: usize) {
        let pause = Duration::from_secs(if stderr().is_terminal() { 1 } else { 2 });
        if self.shown.elapsed() >= pause {
            say(format_args!("analysed {done} of {total} launches"));
            self.shown = Instant::now();
        }
    }
}
