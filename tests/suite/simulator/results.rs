//! Writes logs, has them analysed, and reads the results back as a script would.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Finished, finish, kernscope, report, start};

pub const CORE: &str = "core0.veccore0";

pub type Row = BTreeMap<String, String>;

/// The logs of [`CORE`], from each instruction's start, end, address, pipe and text.
pub fn logs(instructions: &[(u64, u64, u64, &str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    write_core(folder.path(), &format!("{CORE}."), instructions);
    folder
}

pub fn write_core(folder: &Path, prefix: &str, instructions: &[(u64, u64, u64, &str, &str)]) {
    for (kind, is_end) in [("instr_popped_log", false), ("instr_log", true)] {
        let line = |&(start, end, pc, pipe, text): &(u64, u64, u64, &str, &str)| {
            let tick = if is_end { end } else { start };
            format!("[info] [{tick:08}] (PC: {pc:#x}) {pipe:<9}: (Binary: 0x00000000) {text}\n")
        };
        let mut lines: Vec<_> = instructions.iter().map(line).collect();
        lines.sort_by_key(|line| line[..17].to_owned());
        fs::write(folder.join(format!("{prefix}{kind}.dump")), lines.concat()).unwrap();
    }
}

pub struct Exported {
    pub finished: Finished,
    pub output: TempDir,
}

pub fn try_export(logs: &Path, options: &[&str]) -> Exported {
    let (output, mut command) = (TempDir::new().unwrap(), kernscope());
    command.args(["op", "simulator", "--export"]).arg(logs).arg("--output").arg(output.path());
    Exported {
        finished: finish(start(command.args(options).env_remove("ASCEND_HOME_PATH"))),
        output,
    }
}

#[track_caller]
pub fn export(logs: &Path, options: &[&str]) -> Exported {
    let exported = try_export(logs, options);
    assert_eq!(exported.finished.status, 0, "{:?}", exported.finished);
    exported
}

impl Exported {
    pub fn files(&self) -> Files {
        Files(only_run(self.output.path()).join("simulator"))
    }

    pub fn simulation(&self) -> Value {
        report(self.output.path())["simulations"][0].take()
    }

    pub fn notes(&self) -> String {
        self.simulation()["notes"].to_string()
    }
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap_or_else(|cause| panic!("{folder:?}: {cause}"));
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub fn only_run(parent: &Path) -> PathBuf {
    let runs: Vec<_> =
        names_in(parent).into_iter().filter(|it| it.starts_with("OPPROF_")).collect();
    assert_eq!(runs.len(), 1, "{runs:?}");
    parent.join(&runs[0])
}

/// A `simulator/` folder.
pub struct Files(pub PathBuf);

impl Files {
    pub fn cores(&self) -> Vec<String> {
        names_in(&self.0).into_iter().filter(|name| name.starts_with("core")).collect()
    }

    /// `kind` is `instr` or `code`.
    pub fn csv(&self, core: &str, kind: &str) -> PathBuf {
        let (folder, start) = (self.0.join(core), format!("{core}_{kind}_exe"));
        folder.join(names_in(&folder).iter().find(|name| name.starts_with(&start)).unwrap())
    }

    pub fn rows(&self, core: &str, kind: &str) -> Vec<Row> {
        csv::Reader::from_path(self.csv(core, kind))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    /// Of each instruction of [`CORE`], in the order of their addresses.
    pub fn column(&self, name: &str) -> Vec<String> {
        let mut rows = self.rows(CORE, "instr");
        rows.sort_by_key(|row| row["addr"].parse::<u64>().unwrap());
        rows.into_iter().map(|row| row[name].clone()).collect()
    }

    /// Of one core, or of all for an empty name.
    pub fn trace(&self, core: &str) -> Value {
        serde_json::from_slice(&fs::read(self.0.join(core).join("trace.json")).unwrap()).unwrap()
    }

    pub fn events(&self, core: &str, name: &str) -> Vec<Value> {
        let trace = self.trace(core);
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["name"] == name)
            .cloned()
            .collect()
    }

    /// Each block's type, version and content. That of a source file is its path and text.
    pub fn viewer(&self) -> Vec<(u8, u8, Value)> {
        let bytes = fs::read(self.0.join("visualize_data.bin")).unwrap();
        let (mut rest, mut blocks) = (&bytes[..], Vec::new());
        while let Some(([length @ .., kind, padding, version, 0x5a], after)) =
            rest.split_first_chunk::<12>()
        {
            let (path, after) = after.split_at(if *kind == 1 { 4096 } else { 0 });
            let payload;
            (payload, rest) = after.split_at(u64::from_le_bytes(*length) as usize);
            assert!(payload.len().is_multiple_of(4) && *padding < 4);
            let texts = [path, &payload[..payload.len() - usize::from(*padding)]]
                .map(|it| str::from_utf8(it).unwrap());
            let content = match kind {
                1 => [texts[0].trim_end_matches('\0'), texts[1]].into(),
                _ => serde_json::from_str(texts[1]).unwrap(),
            };
            blocks.push((*kind, *version, content));
        }
        assert!(rest.is_empty());
        blocks
    }

    /// A column of the viewer's instructions, for the first core.
    pub fn viewer_column(&self, name: &str) -> Vec<f64> {
        let (_, _, block) = self.viewer().pop().unwrap();
        block["Instructions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[name][0].as_f64().unwrap())
            .collect()
    }
}
