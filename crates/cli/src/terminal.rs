//! Where a report goes, and what that place can show.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use report::Screen;
use rustix::fd::AsFd;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

pub fn screen(stream: &(impl RawStream + AsFd)) -> Screen {
    let size = rustix::termios::tcgetwinsize(stream).ok().map(|size| usize::from(size.ws_col));
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    Screen {
        width: stated.or(size).filter(|&columns| columns > 0),
        longest_name: None,
        colour: AutoStream::choice(stream) != ColorChoice::Never,
    }
}

/// A line on stderr, if that is a terminal, until this is dropped.
pub fn progress(activity: &'static str) -> ProgressBar {
    let line = move |state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| {
        if state.elapsed() >= PATIENCE {
            let written =
                (state.pos() > 0).then(|| format!(", {}", indicatif::HumanBytes(state.pos())));
            let seconds = state.elapsed().as_secs_f64();
            let _ =
                write!(out, "kernscope: {activity}, {seconds:.1} s{}", written.unwrap_or_default());
        }
    };
    let style = ProgressStyle::with_template("{line}").expect("it is valid").with_key("line", line);
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// To the file, or else to stdout. A reader that leaves early is no error.
pub fn deliver(
    file: Option<&Path>,
    write: impl FnOnce(Screen, &mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let send = |screen, out: &mut dyn Write, bar: ProgressBar| {
        let mut out = BufWriter::new(bar.wrap_write(out));
        match write(screen, &mut out).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    };
    match file {
        Some(path) => File::create(path)
            .and_then(|mut file| send(Screen::default(), &mut file, progress("writing")))
            .with_context(|| format!("cannot write {}", path.display())),
        None => {
            // As a file, stdout is not searched for line ends.
            let stdout = io::stdout();
            let mut file = File::from(stdout.as_fd().try_clone_to_owned()?);
            // A pipe's reader, such as a pager, may be using the terminal.
            let is_file = file.metadata()?.is_file();
            let bar = if is_file { progress("writing") } else { ProgressBar::hidden() };
            send(screen(&stdout), &mut file, bar).context("cannot write the report")
        }
    }
}

pub fn is_on_screen(file: Option<&Path>) -> bool {
    file.is_none() && io::stdout().is_terminal()
}
