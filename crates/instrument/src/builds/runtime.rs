//! Keeps what the program itself compiles, with a [`recompile`](super::recompile) that repeats it.

use std::ffi::{OsStr, OsString};

use protocol::probes::{BuildCall, Form, RuntimeBuild, Unit};

use super::folder::{Attempt, Logged};
use super::{Builds, Recipe, Step};
use crate::child::{self, first_error};

const OUTPUT: &str = "program.bin";

pub fn keep(builds: &Builds, build: RuntimeBuild) {
    let RuntimeBuild { call, units, status, elapsed, log, output, environment } = build;
    let mut words = Words(vec!["recompile".into()]);
    let (kind, extension) = words.call(&call);
    let mut recipe = Recipe { kind, environment, outputs: vec![OUTPUT], ..Recipe::default() };
    for (index, unit) in units.into_iter().enumerate() {
        recipe.reads_other_files |= may_include(&unit);
        let (key, extension) = match unit.form {
            Form::Source => ("source", extension),
            Form::SpirV => ("spirv", "spv"),
            Form::Spir | Form::Binary => ("binary", "bin"),
        };
        let mut add = |key, file: String, bytes| {
            recipe.inputs.push((file.clone().into(), bytes));
            (key, OsString::from(file))
        };
        words.add(add(key, format!("unit{index}.{extension}"), unit.code.into_vec()));
        words.add(("directory", unit.directory));
        unit.options.into_iter().for_each(|option| words.add(("option", option)));
        for (number, (name, text)) in unit.headers.into_iter().enumerate() {
            words.add(add("header", format!("unit{index}-header{number}.h"), text.into_vec()));
            words.add(("as", name));
        }
    }
    words.add(("output", OUTPUT));
    recipe.steps.push(Step::new(&child::own_program(), words.0));

    let failure = (status != 0).then(|| format!("{kind} returned {status}{}", first_error(&log)));
    let outcome =
        format!("the program's {kind} {}", if status == 0 { "succeeded" } else { "failed" });
    let steps = vec![Logged { output: log.into_vec(), outcome, code: status, elapsed }];
    let outputs = Vec::from_iter(Some(output.into_vec()).filter(|it| !it.is_empty()));
    builds.leave_folder(
        &recipe,
        &recipe.id(),
        &Attempt { steps, failure, outputs, published: None },
    );
}

/// Whether the compiler may read files beyond the unit's own.
pub fn may_include(unit: &Unit) -> bool {
    let options = unit.options.iter().map(|it| it.as_encoded_bytes());
    let mut texts = options.chain(unit.headers.iter().map(|it| &it.1[..])).chain([&unit.code[..]]);
    texts.any(|text| memchr::memmem::find(text, b"include").is_some())
}

struct Words(Vec<OsString>);

impl Words {
    fn add(&mut self, (key, value): (&str, impl AsRef<OsStr>)) {
        self.0.push([key.as_ref(), value.as_ref()].join("=".as_ref()));
    }

    /// Gives the function's name, and the extension of its sources.
    fn call(&mut self, call: &BuildCall) -> (&'static str, &'static str) {
        let (function, device) = match *call {
            BuildCall::Build(device) => ("clBuildProgram", Some(device)),
            BuildCall::Compile(device) => ("clCompileProgram", Some(device)),
            BuildCall::Link(device, _) => ("clLinkProgram", Some(device)),
            BuildCall::Aclrtc { .. } => ("aclrtcCompileProg", None),
        };
        self.add(("call", function));
        device.into_iter().for_each(|it| self.add(("device", it.to_string())));
        match call {
            BuildCall::Link(_, options) => self.add(("link-options", options)),
            BuildCall::Aclrtc { name, name_expressions } => {
                self.add(("name", name));
                name_expressions.iter().for_each(|it| self.add(("name-expression", it)));
            }
            _ => {}
        }
        (function, if device.is_some() { "cl" } else { "asc" })
    }
}
