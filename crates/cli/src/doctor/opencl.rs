//! OpenCL's loader and drivers, and the compilers of instrumentation.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;
use runner::trial::FLOATS;

use super::sheet::{Sheet, quoted};
use super::trial::Examiner;

const VENDORS_VARIABLE: &str = "OCL_ICD_VENDORS";

pub fn examine(examiner: &Examiner, sheet: &mut Sheet) -> Result<()> {
    let answer = match examiner.list(&[])? {
        Ok(answer) => answer,
        Err(ending) => {
            sheet.failed("drivers", format_args!("listing the devices {ending}"));
            return try_each_driver(examiner, sheet);
        }
    };
    let Some(loader) = answer.library("libOpenCL") else {
        sheet.missing("loader", answer.error.unwrap_or_default());
        sheet.fix("apt-get install ocl-icd-libopencl1");
        return Ok(());
    };
    sheet.found("loader", loader.display());
    if answer.devices.is_empty() {
        sheet.missing("devices", answer.error.as_deref().unwrap_or("no driver offers one"));
        sheet.fix("install the device's driver, or for the CPU: apt-get install pocl-opencl-icd");
        return Ok(());
    }

    let compilers = instrument::opencl_compilers();
    if let Ok((clang, translator)) = &compilers {
        sheet.found("clang", clang.display());
        sheet.found("llvm-spirv", translator.display());
    } else {
        sheet.missing("compilers", "instrumentation needs clang and llvm-spirv of one version");
        sheet.fix("apt-get install clang-15 llvm-spirv-15, or set KERNSCOPE_CLANG and KERNSCOPE_LLVM_SPIRV");
    }
    sheet.devices(&answer.devices, |sheet, device| {
        let groups = if compilers.is_ok() { "MemoryDetail" } else { "BasicInfo" };
        let summary = examiner.profile(device, groups, &[])?.summary;
        if sheet.tracing(summary.as_ref())
            && let Ok(summary) = summary
            && sheet.replay(&summary)
            && compilers.is_ok()
        {
            let profile = &summary.profiles[0];
            let is_right = profile.metrics.get("flops") == Some(&(FLOATS as f64));
            sheet.feature(
                "instrumentation",
                is_right,
                &[&profile.notes[..], &summary.notes].concat(),
            );
        }
        Ok(())
    })
}

/// The loader opens them all, so one bad driver takes the others with it.
fn try_each_driver(examiner: &Examiner, sheet: &Sheet) -> Result<()> {
    let folder = env::var_os(VENDORS_VARIABLE).unwrap_or("/etc/OpenCL/vendors".into());
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut files: Vec<PathBuf> =
        files.filter(|it| it.extension() == Some("icd".as_ref())).collect();
    files.sort();
    let mut sound = None;
    for file in &files {
        match examiner.list(&[(VENDORS_VARIABLE, file.as_ref())])? {
            Ok(answer) if answer.devices.is_empty() => {}
            Ok(_) => sound = sound.or(Some(file)),
            Err(ending) => sheet.failed("driver", format_args!("{} {ending}", file.display())),
        }
    }
    match sound {
        Some(file) => sheet.fix(format_args!("export {VENDORS_VARIABLE}={}", quoted(file))),
        None => sheet.fix("reinstall the driver, until clinfo runs"),
    }
    Ok(())
}
