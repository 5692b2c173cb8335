//! CANN's tools, which put the probes into a kernel.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::kernel::Kernel;
use super::probe::Probe;
use crate::builds::{Builds, Recipe, Step, content_id, find_tool};
use crate::child;

const KERNEL: &str = "kernel.o";
const OUTPUT: &str = "instrumented.o";
const BLOCK_MAP: &str = "instrumented.o.bbbmap";
const REGION_MAP: &str = "regions.txt";

pub struct Toolchain<'a> {
    pub builds: &'a Builds,
    pub kernel: &'a Kernel,
}

impl Toolchain<'_> {
    /// Gives the new binary, and the map of blocks or instructions if the probe has one.
    pub fn instrument(&self, probe: Probe, pipes: &str) -> Result<(Vec<u8>, String)> {
        let (launch, tuner) = (&self.kernel.launch, tool("bisheng-tune", None)?);
        let inputs = vec![(KERNEL.into(), launch.binary.to_vec())];
        let mut recipe =
            Recipe { kind: "bisheng", inputs, outputs: vec![OUTPUT], ..Recipe::default() };
        let offset = format!("--tune-argsize={}", launch.argument_offset);
        let mut words = match (probe.plugin(), self.kernel.is_950) {
            (Some(plugin), _) => {
                self.link_probes(&mut recipe, plugin, &tuner)?;
                format!(
                    "--action=instru-probe {offset} --instru-memprobe linked.o --dbi-config=ctrl.bin -o={OUTPUT}"
                )
            }
            (None, true) => {
                format!(
                    "--action=instru-probe --tune-bbbend-offset --instru-bbprobe {offset} {KERNEL} -o {OUTPUT}"
                )
            }
            (None, false) => format!(
                "--action=block-count-instr --tune-bbbend-offset {offset} {KERNEL} -o {OUTPUT}"
            ),
        };
        match probe {
            Probe::Samples => words += " --kernel-bounded-pcstb-mode",
            Probe::BlockCounts => recipe.outputs.push(BLOCK_MAP),
            Probe::Instructions => {
                words.extend(
                    (!pipes.is_empty()).then(|| format!(" --dfx-region-instr-pipe={pipes}")),
                );
                words += &format!(" --dfx-region-id-map={REGION_MAP}");
                recipe.outputs.push(REGION_MAP);
            }
            _ => {}
        }
        words.extend(launch.tiling_key.map(|key| format!(" --tiling-key={key}")));
        recipe.steps.push(Step::new(&tuner, words.split(' ')));
        let mut outputs = self.builds.run(&recipe)?;
        let map = String::from_utf8_lossy(outputs.get(1).map_or(&[], |it| it)).into();
        Ok((outputs.remove(0), map))
    }

    /// The probes are an object file inside the plugin.
    fn link_probes(&self, recipe: &mut Recipe, name: &str, tuner: &Path) -> Result<()> {
        let (plugin, architecture) = (plugin_file(name)?, self.kernel.architecture());
        let library =
            fs::read(&plugin).with_context(|| format!("cannot read {}", plugin.display()))?;
        let file = object::File::parse(&library[..]).ok();
        let probes =
            file.and_then(|it| it.section_by_name(&format!(".{architecture}"))?.data().ok());
        let probes = probes
            .with_context(|| format!("{} has no probes for {architecture}", plugin.display()))?;
        let kernel_first = first_function(&self.kernel.launch.binary, false)
            .context("the binary has no kernel")?;
        let probe_first =
            first_function(probes, true).context("the plugin's probes are unreadable")?;
        recipe.inputs.extend([
            ("probe.o".into(), probes.into()),
            ("order.txt".into(), [kernel_first, probe_first].join(&b'\n')),
            // So that the cache notices a new plugin.
            ("plugin.hash".into(), content_id(&library).into()),
        ]);
        let link = format!(
            "-m aicorelinux -Ttext=0 -execute-probe --symbol-ordering-file order.txt \
             -z separate-loadable-segments probe.o {KERNEL} -static -q -o linked.o"
        );
        let control: [OsString; 4] =
            ["probe-control".into(), plugin.into(), architecture.into(), "ctrl.bin".into()];
        recipe.steps.push(Step::new(&tool("ld.lld", tuner.parent())?, link.split(' ')));
        recipe.steps.push(Step::new(&child::own_program(), control));
        Ok(())
    }

    /// From the counters of a pass to a line for each block. Only the tool knows their layout.
    pub fn analyse_counts(&self, map: &str, counters: &[u8]) -> Result<String> {
        let without_ends =
            map.lines().map(|line| line.split(" end: ").next().unwrap_or(line).to_owned() + "\n");
        let numbers =
            counters.as_chunks().0.iter().map(|&it| format!("{}\n", u32::from_le_bytes(it)));
        let inputs =
            [("blocks.map", String::from_iter(without_ends)), ("counters.txt", numbers.collect())];
        let words =
            ["--action=analyze-profile", "--bbbmap=blocks.map", "counters.txt", "-o=counts.txt"];
        let recipe = Recipe {
            kind: "bisheng",
            inputs: inputs.map(|(name, text)| (name.into(), text.into())).into(),
            steps: vec![Step::new(&tool("bisheng-tune", None)?, words)],
            outputs: vec!["counts.txt"],
            ..Recipe::default()
        };
        Ok(String::from_utf8_lossy(&self.builds.run(&recipe)?[0]).into())
    }
}

/// What instrumentation would use, by name. The memory chart's probes stand for them all.
pub fn tools() -> [(&'static str, Result<PathBuf>); 3] {
    let tuner = tool("bisheng-tune", None);
    // Without the tuner, this would be a stock one.
    let linker = tuner.as_ref().ok().context("it comes with bisheng-tune");
    let linker = linker.and_then(|tuner| tool("ld.lld", tuner.parent()));
    let probes = plugin_file(Probe::MemoryChart.plugin().unwrap_or_default()).and_then(|file| {
        anyhow::ensure!(file.exists(), "there is no {}", file.display());
        Ok(file.with_file_name(""))
    });
    [("bisheng-tune", tuner), ("ld.lld", linker), ("probes", probes)]
}

fn first_function(binary: &[u8], is_weak: bool) -> Option<Vec<u8>> {
    let file = object::File::parse(binary).ok()?;
    let mut functions =
        file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.is_definition());
    Some(functions.find(|it| it.is_global() && it.is_weak() == is_weak)?.name_bytes().ok()?.into())
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from)
}

/// A stock `ld.lld` has no target for the chip, so CANN's folders come before the `PATH`.
fn tool(name: &str, beside: Option<&Path>) -> Result<PathBuf> {
    let in_cann = ["bin", "tools/bisheng_compiler/bin", "compiler/ccec_compiler/bin"];
    let in_cann =
        folder_in("ASCEND_HOME_PATH").into_iter().flat_map(|home| in_cann.map(|it| home.join(it)));
    let folders = Vec::from_iter(beside.map(PathBuf::from).into_iter().chain(in_cann));
    find_tool(name.as_ref(), &folders)
        .with_context(|| format!("CANN's {name} was not found (source its set_env.sh)"))
}

fn plugin_file(name: &str) -> Result<PathBuf> {
    let in_cann = || Some(folder_in("ASCEND_HOME_PATH")?.join("tools/msopt"));
    let folder = folder_in("MSOPPROF_EXE_PATH").or_else(in_cann);
    let folder = folder
        .context("neither MSOPPROF_EXE_PATH nor ASCEND_HOME_PATH says where the probes are")?;
    Ok(path::absolute(folder.join(format!("lib64/libprofplugin_{name}.so")))?)
}
