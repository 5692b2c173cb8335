//! Traces and profiles the examples.

use anyhow::Result;
use xshell::cmd;

use crate::install;
use crate::softnpu::Ascend;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    let (shell, kernscope) = (&workspace.shell, workspace.build_release()?);
    let runs = workspace.scratch.join("demo");
    match install::system_packages(workspace, install::OPENCL) {
        Err(cause) => eprintln!("Leaving OpenCL out: {cause:#}"),
        Ok(()) => {
            let blur = workspace.compile_c("examples/blur.c", "blur", &["-lOpenCL"])?;
            eprintln!("\n== OpenCL");
            cmd!(shell, "{kernscope} trace --output {runs} {blur}").run()?;
            eprintln!();
            cmd!(shell, "{kernscope} profile --output {runs} --kernel-name brighten {blur}")
                .run()?;
        }
    }

    let ascend = Ascend::build(workspace)?;
    let add = ascend.compile(workspace, "examples/ascend_add.c", "ascend_add")?;
    let _path = shell.push_env("LD_LIBRARY_PATH", &ascend.library_path);
    eprintln!("\n== Ascend, SIMULATED by softnpu");
    cmd!(shell, "{kernscope} trace --output {runs} {add}").run()?;
    eprintln!();
    cmd!(
        shell,
        "{kernscope} op --output {runs} --aic-metrics MemoryUB --kernel-name accumulate {add}"
    )
    .run()?;
    Ok(())
}
