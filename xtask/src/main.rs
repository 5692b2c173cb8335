//! The tasks of `cargo xtask`. Each installs what it needs, and says so first.

mod bench;
mod check_npu;
mod demo;
mod install;
mod release;
mod softnpu;
mod workspace;

use anyhow::{Result, bail};
use xshell::cmd;

use release::dist::Build;
use workspace::Workspace;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let workspace = Workspace::enter()?;
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("demo", [])) => demo::run(&workspace),
        Some(("test", filters)) => test(&workspace, filters),
        Some(("lint", [])) => lint(&workspace),
        Some(("bench", groups)) => bench::run(&workspace, groups),
        Some(("check-npu", program @ [_, ..])) => check_npu::run(&workspace, program),
        Some(("dist", [])) => release::dist::run(&workspace, std::env::consts::ARCH),
        Some(("dist", [architecture])) => release::dist::run(&workspace, architecture),
        Some(("test-install", words)) if Build::from_words(words).1.is_empty() => {
            release::install_test::run(&workspace, Build::from_words(words).0)
        }
        Some(("test-arm", words)) => {
            let (build, filters) = Build::from_words(words);
            release::arm_test::run(&workspace, build, filters)
        }
        _ => bail!(
            "usage: cargo xtask demo | test [FILTER] | lint | bench [GROUP]... | check-npu APP... \
             | dist [ARCHITECTURE] | test-install [--quick] | test-arm [--quick] [FILTER]..."
        ),
    }
}

fn test(workspace: &Workspace, filters: &[String]) -> Result<()> {
    install::system_packages(
        workspace,
        &[install::OPENCL, install::TESTS, install::COUNTING].concat(),
    )?;
    install::new_pocl(workspace)?;
    install::python_packages(workspace, &["pyopencl", "mako", "perfetto", "duckdb", "playwright"])?;
    cmd!(workspace.shell, "cargo test --workspace --locked {filters...}").run()?;
    release::audit::exports(&workspace.target.join("debug/kernscope"))
}

fn lint(workspace: &Workspace) -> Result<()> {
    let (shell, python) =
        (&workspace.shell, install::python_packages(workspace, &["ruff", "mypy"])?);
    cmd!(shell, "cargo fmt --all --check").run()?;
    // Clippy does not need the embedded library's bytes.
    cmd!(shell, "cargo clippy --workspace --all-targets --locked -- --deny warnings")
        .env("KERNSCOPE_PREBUILT_LIBRARY", "/dev/null")
        .run()?;
    cmd!(shell, "{python} -m ruff check .").run()?;
    cmd!(shell, "{python} -m ruff format --check .").run()?;
    let scripts = cmd!(shell, "git ls-files *.py :!tests").read()?;
    if !scripts.is_empty() {
        let scripts = scripts.lines();
        cmd!(shell, "{python} -m mypy --strict --ignore-missing-imports {scripts...}").run()?;
    }
    Ok(())
}
