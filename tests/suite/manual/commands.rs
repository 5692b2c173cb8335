//! Runs every block of the manual, page by page, with stand-ins for `./app` and for launchers.

use std::fs;
use std::os::unix::fs::symlink;

use super::pages::{self, Page};
use crate::harness::*;
use crate::msprof_op::Desk;
use crate::simulator::results::write_core;

/// The starts of the commands that are not run here, and why.
const NOT_RUN: &[(&str, &str)] = &[
    ("cargo xtask ", "it would run these tests; `names` checks that the task exists"),
    ("KERNSCOPE_TEST_CANN=/path/to/lib cargo xtask ", "the same"),
    ("cargo install ", "it takes minutes; `cargo xtask test-install` installs from git"),
    ("PARSER=runs cargo fuzz ", "it needs cargo-fuzz, and ten minutes"),
];

/// The same for the languages of blocks.
const LANGUAGES_NOT_RUN: [(&str, &str); 3] = [
    ("", "it is output or a picture"),
    ("sql", "`exports` runs the queries"),
    ("python", "it needs Spark"),
];

/// What has to be there before a block that has this word, as a shell's commands.
const PREPARATIONS: [(&str, &str); 5] = [
    ("RUN", "kernscope profile --output RUN ./app"),
    ("before", "kernscope trace --output before ./app"),
    ("after", "SOFTNPU_CORE_MHZ=1500 kernscope trace --output after ./app"),
    ("add.json", "head -c 32768 /dev/zero >x.bin; ./write_kernel add.o add"),
    (
        "control",
        "mkfifo orders; kernscope profile --output runs ./server <orders >ready & exec 3>orders
                 printf a >&3; until [ -s ready ]; do sleep 0.05; done",
    ),
];

/// For a page with a JSON block: the file to save it as, and a command that reads that.
const JSON_FILES: [(&str, &str, &str); 3] = [
    ("docs/ascend.md", "add.json", "kernscope op --config add.json"),
    ("docs/clusters.md", "shown.json", "kernscope trace --device-config shown.json ./app"),
    ("docs/plugins.md", "stamps.json", "kernscope profile --custom-input stamps.json ./app"),
];

/// What `./app`, `./worker` and `python` are on a page.
fn program_of(page: &Page) -> Program {
    match page.name.as_str() {
        "docs/capture.md" | "docs/plugins.md" => Program::opencl("saxpy"),
        "docs/watch.md" => Program::opencl("corrupts"),
        _ => crate::simulator::runs::program("named")
            .env("SOFTNPU_L2_BYTES", "1048576")
            .arg("10")
            .arg("add"),
    }
}

/// With the other files that pages mention.
fn desk_of(page: &Page) -> Desk {
    let program = program_of(page);
    let (desk, words) = (Desk::with(program.clone()), program.words());
    // Without variables of its own, which would replace those for the simulator.
    words[1..].iter().fold(Program::at(&words[0]), Program::arg).write_as_script(&desk.path("app"));
    let mentions = |name: &str| page.command_texts().any(|it| it.contains(name));
    let link = |name: &str, target| symlink(target, desk.path(name)).unwrap();
    link("worker", desk.path("app"));
    link("target", build_folder().with_file_name(""));
    ["examples", "crates"].into_iter().for_each(|it| link(it, workspace().join(it)));
    for (word, program) in [("add.json", "write_kernel"), ("kernscope control", "server")] {
        if mentions(word) {
            link(program, Program::ascend(program).words()[0].clone().into());
        }
    }
    if mentions("./blur") {
        link("blur", compile_c("examples/blur.c", "manual_blur", &["-lOpenCL"]));
    }
    if mentions("libalignment.so") {
        let include = format!("-I{}", workspace().join("include").display());
        link("libalignment.so", library("examples/c_plugin.c", "manual_plugin", &[&include]));
    }
    fs::create_dir(desk.path("DUMP_DIR")).unwrap();
    write_core(&desk.path("DUMP_DIR"), "core0.veccore0.", &[(0, 10, 0x1000, "MTE2", "MOV")]);
    desk
}

/// Each script of a page, with the output that is shown for it.
fn scripts_of(page: &Page, desk: &Desk) -> Vec<(String, String)> {
    let mut scripts = Vec::new();
    for (language, text) in &page.blocks {
        match language.as_str() {
            "sh" => scripts.push((text.clone(), String::new())),
            "console" => scripts.extend(format!("\n{text}").split("\n$ ").skip(1).map(|step| {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                (command.into(), shown.into())
            })),
            "json" => {
                let found = JSON_FILES.iter().find(|it| it.0 == page.name);
                let (_, file, command) =
                    found.unwrap_or_else(|| panic!("{}: add it to JSON_FILES", page.name));
                fs::write(desk.path(file), text).unwrap();
                scripts.push((command.to_string(), String::new()));
            }
            "c" => {
                let around = "#include <kernscope.h>\nvoid shown(void *memory, uint64_t offset, uint64_t bytes)";
                fs::write(desk.path("shown.c"), format!("{around} {{\n{text}}}\n")).unwrap();
                scripts.push((
                    "cc -c -Wall -Werror -Iexamples/../include shown.c".into(),
                    String::new(),
                ));
            }
            other => {
                assert!(LANGUAGES_NOT_RUN.iter().any(|it| it.0 == other), "{}: {other}", page.name)
            }
        }
    }
    scripts
}

/// Gives how many commands ran.
fn run(desk: &Desk, script: &str, shown: &str) -> Result<usize, String> {
    let is_run = |line: &&str| !NOT_RUN.iter().any(|it| line.starts_with(it.0));
    let lines = Vec::from_iter(script.lines().filter(is_run));
    let script = lines.join("\n").replace("/shared/", "shared/");
    let has = |word| script.split_whitespace().any(|it| it == word);
    let before = PREPARATIONS
        .iter()
        .filter(|it| has(it.0))
        .map(|it| format!("{{ {}\n}} >>log 2>&1\n", it.1));
    let finished = desk.shell(&format!("set -e\n{}{script}", String::from_iter(before)));

    // `after` is the slower run.
    let status = i32::from(has("--fail-above"));
    let output = finished.stdout + &finished.stderr;
    let words = |line: &str| Vec::from_iter(line.split_whitespace().map(String::from));
    // Those are the headers of tables, and whatever else does not vary.
    let mut fixed = shown
        .lines()
        .filter(|it| it.contains("  ") && !it.contains(|it: char| it.is_numeric() || it == ':'));
    match fixed.find(|&line| output.lines().all(|it| words(it) != words(line))) {
        _ if finished.status != status => {
            let log = fs::read_to_string(desk.path("log")).unwrap_or_default();
            Err(format!("{script}\nexited with {}:\n{log}{output}", finished.status))
        }
        Some(line) => Err(format!("{script}\ndid not print {line:?}:\n{output}")),
        None => Ok(lines.len()),
    }
}

#[test]
fn the_commands_that_the_manual_shows_work() {
    let (mut count, mut failures) = (0, String::new());
    for page in pages::all().iter().filter(|page| !page.blocks.is_empty()) {
        let desk = desk_of(page);
        for (script, shown) in scripts_of(page, &desk) {
            match run(&desk, &script, &shown) {
                Ok(commands) => count += commands,
                Err(failure) => failures += &format!("\n{}: {failure}", page.name),
            }
        }
    }
    eprintln!("{count} commands ran. Left out: {NOT_RUN:#?} {LANGUAGES_NOT_RUN:#?}");
    assert!(failures.is_empty() && count > 40, "{count} commands ran{failures}");
}
