//! A plugin's own process: loads it, and makes its calls.

use std::ffi::{CString, OsStr};
use std::path::{self, Path};
use std::{fs, ptr};

use anyhow::Result;
use libloading::Library;
use plugin::abi::{self, Descriptor, Setting, Text};
use plugin::{Kind, Probes};

use super::exchange::{self, ANSWER, Answer, QUESTION, Question, RECORDS, Site};
use super::sink;

pub fn main(folder: &Path) -> Result<()> {
    crate::child::end_with_parent()?;
    let question = exchange::read(&folder.join(QUESTION))?;
    let answer = answer(&question, fs::read(folder.join(RECORDS)).ok());
    Ok(exchange::write(&folder.join(ANSWER), &answer)?)
}

fn answer(question: &Question<Vec<Site>>, records: Option<Vec<u8>>) -> Result<Answer, String> {
    let (plugin, report) = (load(&question.plugin.source)?, sink::report());
    let options = question.plugin.options.iter();
    let options =
        Vec::from_iter(options.map(|it| Setting { key: text(&it.0), value: text(&it.1) }));
    let options = options.leak();
    let sites = &*Vec::from_iter((0..).zip(&question.sites).map(site)).leak();

    // SAFETY: here and below, the calls come in the interface's order, with the state from `open`
    // and with arguments that live as long as it promises.
    let state =
        plugin.open.map(|it| unsafe { it(options.as_ptr(), options.len() as u32, &report) });
    let state = state.unwrap_or(ptr::null_mut());
    sink::findings()?;
    // SAFETY: as above.
    let choose = |site| plugin.choose.map_or(Probes::NONE, |it| unsafe { it(state, site) });
    let probes: Vec<_> = sites.iter().map(choose).collect();
    if let Some(records) = records {
        for (site, record) in exchange::records(&records) {
            if probes[site].has(Probes(record.probe as u32)) {
                // SAFETY: as above.
                plugin.record.inspect(|it| unsafe { it(state, &sites[site], &record) });
            }
        }
        // SAFETY: as above.
        plugin.finish.inspect(|it| unsafe { it(state, &report) });
    }
    Ok(Answer { probes: probes.iter().map(|it| it.0).collect(), findings: sink::findings()? })
}

fn load(source: &OsStr) -> Result<Descriptor, String> {
    if let Some(descriptor) = source.to_str().and_then(builtin::named) {
        return Ok(descriptor);
    } else if !Path::new(source).exists() {
        let known = builtin::ALL.map(|it| it.0).join(", ");
        return Err(format!("there is no such file, and the built-in plugins are {known}"));
    }
    let library = open_library(source)?;
    // SAFETY: the symbol is a descriptor, whose first field is the version in every version.
    unsafe {
        let descriptor = library.get::<*const Descriptor>(abi::SYMBOL);
        let descriptor = *descriptor.map_err(|_| "it does not define kernscope_plugin")?;
        match descriptor.cast::<u32>().read() {
            abi::VERSION => Ok(descriptor.read()),
            other => {
                Err(format!("it is for version {other} of the interface, not {}", abi::VERSION))
            }
        }
    }
}

pub fn open_library(file: &OsStr) -> Result<&'static Library, String> {
    let path = path::absolute(file).map_err(|cause| cause.to_string())?;
    // SAFETY: this process exists to run the library's code.
    let library = unsafe { Library::new(path) };
    let library = library.map_err(|cause| format!("{:#}", anyhow::Error::new(cause)))?;
    Ok(Box::leak(Box::new(library)))
}

fn text(text: &str) -> Text<'static> {
    let text = CString::new(text.replace('\0', "")).expect("it has no NUL");
    Text::new(Box::leak(text.into_boxed_c_str()))
}

fn site((id, site): (u32, &Site)) -> plugin::Site {
    plugin::Site {
        id,
        kind: Kind(site.kind),
        line: site.line,
        lanes: site.lanes,
        flops: site.flops,
        instructions: site.instructions,
        target_bytes: site.target_bytes,
        operation: text(&site.operation),
        data_type: text(&site.data_type),
        space: text(&site.space),
        target: text(&site.target),
        function: text(&site.function),
        file: text(&site.file),
        text: text(&site.text),
    }
}
