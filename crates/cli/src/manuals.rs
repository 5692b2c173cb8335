//! Shell completions and man pages, made from the command line's grammar.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
pub use clap_complete::Shell;

pub fn print_completions(shell: Shell) -> Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_grammar(), "kernscope", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

/// One for kernscope, and one for each of its commands.
pub fn write_man_pages(folder: &Path) -> Result<()> {
    clap_mangen::generate_to(public_grammar(), folder)
        .with_context(|| format!("cannot write in {}", folder.display()))
}

/// Completions would offer the hidden commands too.
fn public_grammar() -> Command {
    let whole = crate::args::Command::command();
    Command::new("kernscope")
        .version(env!("CARGO_PKG_VERSION"))
        .about(whole.get_about().cloned().unwrap_or_default())
        .subcommand_required(true)
        .subcommands(whole.get_subcommands().filter(|it| !it.is_hide_set()).cloned())
}
