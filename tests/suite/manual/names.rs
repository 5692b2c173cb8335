//! What the manual names must exist: pages, headings, commands, options and tasks.

use std::collections::BTreeSet;
use std::fs;

use super::pages::{self, Page};
use crate::harness::*;

/// As GitHub makes them.
fn anchors(page: &Page) -> Vec<String> {
    let is_kept = |it: &char| it.is_alphanumeric() || "-_".contains(*it);
    let anchor =
        |it: &String| it.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect();
    page.headings.iter().map(anchor).collect()
}

#[test]
fn links_resolve_and_the_readme_leads_to_every_page() {
    let (pages, mut broken) = (pages::all(), Vec::new());
    for page in &pages {
        for link in page.links.iter().filter(|it| !it.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.path() } else { page.path().with_file_name(file) };
            let target =
                pages.iter().find(|it| it.path().canonicalize().ok() == file.canonicalize().ok());
            let has_anchor = target.is_some_and(|it| anchors(it).contains(&anchor.into()));
            if !(file.exists() && (anchor.is_empty() || has_anchor)) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    let readme = Page::read("README.md");
    let unlinked =
        pages.iter().filter(|it| it.name != readme.name && !readme.links.contains(&it.name));
    broken.extend(unlinked.map(|it| format!("README.md lacks {}", it.name)));
    assert!(broken.is_empty(), "{broken:#?}");
}

fn help(command: &str) -> String {
    let finished = finish(start(kernscope().args(command.split_whitespace()).arg("--help")));
    assert_eq!(finished.status, 0, "{command}: {}", finished.stderr);
    finished.stdout
}

fn options_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '-');
    words.filter(|it| it.len() > 2 && it.starts_with("--"))
}

#[test]
fn the_manual_and_the_help_name_the_same_commands_and_options() {
    /// A stand-in for any option, one of xtask's, and torchrun's.
    const NOT_OURS: [&str; 4] = ["--name", "--quick", "--nproc-per-node", "--no-python"];
    let overview = help("");
    let listed = overview.lines().skip_while(|it| *it != "Commands:").skip(1);
    let commands = listed.map_while(|it| it.split_whitespace().next()).filter(|it| *it != "help");
    let commands = Vec::from_iter(commands);
    let helps = String::from_iter(commands.iter().chain(&["op simulator"]).map(|it| help(it)));
    let known = BTreeSet::from_iter(commands.iter().copied().chain(options_in(&helps)));

    let (pages, mut named) = (pages::all(), BTreeSet::from(["--help", "--version"]));
    for text in pages.iter().flat_map(Page::command_texts) {
        let words = Vec::from_iter(text.split(" #").next().unwrap().split([' ', '(']));
        let start = words.iter().position(|it| *it == "kernscope").filter(|_| words[0] != "cargo");
        let command =
            start.and_then(|at| words.get(at + 1)).filter(|it| it.starts_with(char::is_alphabetic));
        named.extend(command);
        if command.is_some() || text.starts_with("--") || commands.contains(&words[0]) {
            named.extend(options_in(text).filter(|it| !NOT_OURS.contains(it)));
        }
    }
    let (stale, missing) = (&named - &known, &known - &named);
    assert!(stale.is_empty() && missing.is_empty(), "stale: {stale:?}, missing: {missing:?}");
}

/// A test cannot run these, since they run the tests.
#[test]
fn xtask_has_the_tasks_and_benchmarks_that_are_shown() {
    let source = ["main.rs", "bench/mod.rs"]
        .map(|it| fs::read_to_string(workspace().join("xtask/src").join(it)).unwrap());
    let pages = pages::all();
    let shown =
        pages.iter().flat_map(Page::command_texts).filter_map(|it| it.split_once("cargo xtask "));
    let shown = Vec::from_iter(
        shown.map(|it| Vec::from_iter(it.1.split(" #").next().unwrap().split_whitespace())),
    );
    assert!(shown.len() > 5);
    for words in shown {
        assert!(source[0].contains(&format!("Some((\"{}\"", words[0])), "{words:?}");
        let groups = words[1..].iter().filter(|it| words[0] == "bench" && !it.starts_with('['));
        groups.for_each(|it| assert!(source[1].contains(&format!("(\"{it}\",")), "{words:?}"));
    }
}
