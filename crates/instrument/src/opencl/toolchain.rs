//! From OpenCL C to SPIR-V with clang and llvm-spirv, and from there to what a device takes.

use std::env;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use protocol::probes::{Form, OpenClDevice, Unit};

use super::options;
use crate::builds::runtime::may_include;
use crate::builds::{Builds, Recipe, Step, find_tool};
use crate::lines::source_name;

pub struct Toolchain<'a> {
    pub builds: &'a Builds,
    pub device: &'a OpenClDevice,
    /// Whether to count what an optimiser leaves, and not the source as written.
    pub optimise: bool,
}

impl Toolchain<'_> {
    /// What the device takes.
    pub fn form(&self) -> Result<Form> {
        ensure!(self.device.address_bits == 64, "the device does not have 64-bit addresses");
        if self.device.il_versions.contains("SPIR-V") {
            Ok(Form::SpirV)
        } else if self.device.features.split_whitespace().any(|it| it == "cl_khr_spir") {
            Ok(Form::Spir)
        } else {
            bail!("the driver takes neither SPIR-V nor SPIR")
        }
    }

    pub fn to_spirv(&self, units: &[Unit]) -> Result<Vec<u8>> {
        match units {
            [Unit { form: Form::SpirV, code, .. }] => return Ok(code.to_vec()),
            _ if units.iter().all(|unit| unit.form == Form::Source) => {}
            _ => bail!("its program came as a device binary, or was linked from other than source"),
        }
        let (clang, translator) = tools()?;
        let mut recipe =
            Recipe { kind: "spirv", outputs: vec!["program.spv"], ..Recipe::default() };
        // Each unit's step links the ones before it in.
        for (index, unit) in units.iter().enumerate() {
            let (source, headers) = (source_name(index), PathBuf::from(format!("headers{index}")));
            recipe.reads_other_files |= may_include(unit);
            recipe.inputs.push((source.clone().into(), unit.code.to_vec()));
            for (name, text) in &unit.headers {
                let stays_inside = |it| matches!(it, Component::Normal(_) | Component::CurDir);
                ensure!(
                    Path::new(name).components().all(stays_inside),
                    "a header's name leaves its folder"
                );
                recipe.inputs.push((headers.join(name), text.to_vec()));
            }
            let mut arguments = self.clang_arguments();
            arguments.extend(["-I".into(), headers.into()]);
            arguments.extend(options::for_clang(unit));
            if may_include(unit) {
                arguments.extend(["-I".into(), unit.directory.clone()]);
            }
            if let Some(before) = index.checked_sub(1) {
                let link =
                    ["-Xclang", "-mlink-bitcode-file", "-Xclang", &format!("unit{before}.bc")];
                arguments.extend(link.map(OsString::from));
            }
            arguments.extend([source, "-o".into(), format!("unit{index}.bc")].map(OsString::from));
            recipe.steps.push(Step::new(&clang, arguments));
        }
        // Line information needs 1.1.
        let version =
            ["1.4", "1.3", "1.2"].into_iter().find(|it| self.device.il_versions.contains(it));
        let version = format!("--spirv-max-version={}", version.unwrap_or("1.1"));
        let last = format!("unit{}.bc", units.len().saturating_sub(1));
        recipe.steps.push(Step::new(&translator, [&version, &last, "-o", "program.spv"]));
        Ok(self.builds.run(&recipe)?.remove(0))
    }

    pub fn for_device(&self, spirv: &[u8]) -> Result<Vec<u8>> {
        if self.form()? == Form::SpirV {
            return Ok(spirv.into());
        }
        let recipe = Recipe {
            kind: "spir",
            inputs: vec![("instrumented.spv".into(), spirv.into())],
            steps: vec![Step::new(
                &tools()?.1,
                ["-r", "instrumented.spv", "-o", "instrumented.bc"],
            )],
            outputs: vec!["instrumented.bc"],
            ..Recipe::default()
        };
        Ok(self.builds.run(&recipe)?.remove(0))
    }

    pub fn driver_options(&self, units: &[Unit]) -> Result<String> {
        let spir = (self.form()? == Form::Spir).then_some("-x spir -spir-std=1.2");
        Ok(Vec::from_iter(spir.into_iter().chain(options::for_driver(units))).join(" "))
    }

    fn clang_arguments(&self) -> Vec<OsString> {
        let fixed = "-c -x cl -target spir64 -emit-llvm -w -cl-std=CL1.2 -Dinline= \
                     -gline-tables-only -fdebug-compilation-dir=. -fno-discard-value-names";
        let level = match self.optimise {
            true => "-O2 -fno-unroll-loops -fno-vectorize -fno-slp-vectorize",
            false => "-O0 -Xclang -disable-O0-optnone",
        };
        let features = self.device.features.split_whitespace();
        let features: String = features.map(|it| format!(",+{it}")).collect();
        let version =
            self.device.version.split_whitespace().nth(1).unwrap_or("1.2").replace('.', "");
        let images = if self.device.has_images { "-D__IMAGE_SUPPORT__=1" } else { "" };
        let device =
            format!("-Xclang -cl-ext=-all{features} -D__OPENCL_VERSION__={version}0 {images}");
        [fixed, level, &device]
            .iter()
            .flat_map(|it| it.split_whitespace())
            .map(Into::into)
            .collect()
    }
}

/// clang and llvm-spirv of one version: the oldest, whose bitcode the most drivers can read.
pub fn tools() -> Result<(PathBuf, PathBuf)> {
    let find = |variable, name: String| {
        find_tool(env::var_os(variable).map_or(name.into(), PathBuf::from).as_ref(), &[])
    };
    let suffixes = (15..40).map(|it| format!("-{it}")).chain([String::new(), "-14".into()]);
    let mut pairs = suffixes.map(|suffix| {
        let translator = find("KERNSCOPE_LLVM_SPIRV", format!("llvm-spirv{suffix}"))?;
        Some((find("KERNSCOPE_CLANG", format!("clang{suffix}"))?, translator))
    });
    pairs.find_map(|pair| pair).context(
        "clang and llvm-spirv were not found (Debian: apt-get install clang-15 llvm-spirv-15; \
         KERNSCOPE_CLANG and KERNSCOPE_LLVM_SPIRV can name them)",
    )
}
