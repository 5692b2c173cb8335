//! CUDA's driver, and CUPTI.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use instrument::child;
use protocol::cupti;

use super::sheet::{Sheet, quoted};
use super::trial::Examiner;

const CHECK_THE_DRIVER: &str = "reinstall NVIDIA's driver or reboot, until nvidia-smi runs";

pub fn examine(examiner: &Examiner, sheet: &mut Sheet) -> Result<()> {
    let answer = match examiner.list(&[])? {
        Ok(answer) => answer,
        Err(ending) => {
            sheet.failed("driver", format_args!("listing the devices {ending}"));
            sheet.fix(CHECK_THE_DRIVER);
            return Ok(());
        }
    };
    let Some(driver) = answer.library("libcuda.so") else {
        sheet.missing("driver", answer.error.unwrap_or_default());
        sheet.fix("install NVIDIA's driver; start a container with --gpus all");
        return Ok(());
    };
    let (major, minor) = (answer.version / 1000, answer.version % 1000 / 10);
    sheet.found("driver", format_args!("{}, for CUDA {major}.{minor}", driver.display()));
    if answer.devices.is_empty() {
        sheet.missing("devices", answer.error.as_deref().unwrap_or("the driver offers none"));
        match std::env::var_os("CUDA_VISIBLE_DEVICES") {
            Some(_) => sheet.fix("unset CUDA_VISIBLE_DEVICES"),
            None => sheet.fix(CHECK_THE_DRIVER),
        }
        return Ok(());
    }

    let of_python = cupti_of_python(examiner, major)?;
    if let Some(file) = &of_python {
        sheet.found("python3's CUPTI", file.display());
    }
    sheet.devices(&answer.devices, |sheet, device| {
        let mut trial = examiner.profile(device, "Default", &[])?;
        match (trial.answer.library("libcupti"), &of_python) {
            (Some(file), _) => sheet.found("CUPTI", file.display()),
            _ if trial.summary.is_err() => {}
            (None, Some(file)) => {
                sheet
                    .missing("CUPTI", "for programs other than Python's; python3's is tried below");
                sheet.fix(format_args!("export {}={}", cupti::VARIABLE, quoted(file)));
                trial = examiner.profile(device, "Default", &[(cupti::VARIABLE, file.as_ref())])?;
            }
            (None, None) => {
                sheet.missing("CUPTI", "no CUDA program can be traced without it");
                let package =
                    if major < 13 { "-cu12".into() } else { format!("=={major}.{minor}.*") };
                sheet.fix(format_args!("pip install 'nvidia-cuda-cupti{package}'"));
            }
        }
        if sheet.tracing(trial.summary.as_ref())
            && let Ok(summary) = trial.summary
            && sheet.replay(&summary)
        {
            let profile = &summary.profiles[0];
            let has_counters = !profile.counters.is_empty();
            sheet.feature("counters", has_counters, &[&profile.notes[..], &summary.notes].concat());
        }
        Ok(())
    })
}

/// The one that a program of the `python3` on the `PATH` would get from its own environment.
fn cupti_of_python(examiner: &Examiner, driver_major_version: u32) -> Result<Option<PathBuf>> {
    let output = tempfile::NamedTempFile::new()?;
    let mut python = Command::new("python3");
    python.args(["-c", "import sys; print(*filter(None, sys.path), sep='\\n')"]);
    python.stdout(output.reopen()?).stderr(Stdio::null());
    child::run_within(&mut python, examiner.limit);
    let folders = fs::read_to_string(output.path()).unwrap_or_default();
    let folders: Vec<_> = folders.lines().map(Path::new).collect();
    let mut files = cupti::candidates(&folders, driver_major_version).into_iter();
    Ok(files.find(|file| folders.iter().any(|it| file.starts_with(it)) && file.exists()))
}
