//! CANN's runtime, driver, simulators and probe tools.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use super::sheet::{Sheet, quoted};
use super::trial::Examiner;
use crate::simulator::Installation;

const CHECK_THE_DRIVER: &str = "install the NPU's driver and join its group (usermod -aG HwHiAiUser $USER), until npu-smi info runs";

pub fn examine(examiner: &Examiner, sheet: &mut Sheet) -> Result<()> {
    let has_runtime = runtime(examiner, sheet)?;
    let simulators = Installation::chips();
    if !has_runtime && simulators.is_empty() {
        return Ok(());
    } else if simulators.is_empty() {
        sheet.missing("simulators", "profile simulator and TimelineDetail need one");
        sheet.fix(set_up_cann());
    } else {
        sheet.found("simulators", Vec::from_iter(simulators).join(", "));
    }
    let tools = instrument::ascend_tools();
    for (name, file) in &tools {
        match file {
            Ok(file) => sheet.found(name, file.display()),
            Err(cause) => sheet.missing(name, format_args!("for instrumentation: {cause}")),
        }
    }
    if tools.iter().any(|it| it.1.is_err()) {
        sheet.fix(set_up_cann());
    }
    Ok(())
}

/// Gives whether CANN is there at all.
fn runtime(examiner: &Examiner, sheet: &mut Sheet) -> Result<bool> {
    let answer = match examiner.list(&[])? {
        Ok(answer) => answer,
        Err(ending) => {
            sheet.failed("runtime", format_args!("listing the devices {ending}"));
            sheet.fix(CHECK_THE_DRIVER);
            return Ok(true);
        }
    };
    let Some(runtime) = answer.library("libruntime.so") else {
        let error = answer.error.unwrap_or_default();
        let lacks_driver = error.contains("libascend_hal");
        let cause = error.split_once(": ").map_or(&*error, |(_advice, cause)| cause);
        sheet.missing(if lacks_driver { "driver" } else { "runtime" }, cause);
        sheet.fix(if lacks_driver { CHECK_THE_DRIVER.into() } else { set_up_cann() });
        return Ok(lacks_driver);
    };
    sheet.found("runtime", runtime.display());
    if let Some(driver) = answer.library("libascend_hal") {
        sheet.found("driver", driver.display());
    }
    if answer.devices.is_empty() {
        sheet.missing("devices", answer.error.as_deref().unwrap_or("the driver offers none"));
        sheet.fix(CHECK_THE_DRIVER);
    }
    sheet.devices(&answer.devices, |sheet, device| {
        let summary = examiner.profile(device, "BasicInfo", &[])?.summary;
        if summary.as_ref().is_ok_and(|it| it.simulated) {
            sheet.found("softnpu", "this is a software device, and no NPU");
        }
        if sheet.tracing(summary.as_ref()) {
            sheet.untried("replay, counters", "they take a kernel: kernscope profile ./app");
        } else if summary.is_ok() {
            sheet.fix("stop any other profiler of this device, such as msprof");
        }
        Ok(())
    })?;
    Ok(true)
}

/// Where CANN's installers put it, for root and for a user.
fn set_up_cann() -> String {
    let roots = env::home_dir().into_iter().chain([PathBuf::from("/usr/local")]);
    let mut scripts = roots.flat_map(|root| {
        ["cann", "ascend-toolkit"].map(|it| root.join("Ascend").join(it).join("set_env.sh"))
    });
    match scripts.find(|it| it.exists()).filter(|_| env::var_os("ASCEND_HOME_PATH").is_none()) {
        Some(script) => format!("source {}", quoted(&script)),
        None => "install CANN's toolkit, and source its set_env.sh".into(),
    }
}
