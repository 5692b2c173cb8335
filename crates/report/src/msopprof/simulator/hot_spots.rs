//! The viewer's blocks of source text, and of figures for each line and instruction.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, BufWriter, Write};

use analysis::simulator::{Line, LineTally, Role, SiteTally, Tallies, flag_parts};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use store::simulator::Cost;

use crate::msopprof::viewer::{append, header};

const SOURCE_BLOCK: u8 = 1;
const LINES_BLOCK: u8 = 3;
const INSTRUCTIONS_BLOCK: u8 = 4;

const PATH_BYTES: usize = 4096;
const SOURCE_BYTES: u64 = 10 << 20;
const INSTRUCTION_BYTES: u64 = 4;

/// How the viewer shows a column.
const HIDDEN: u8 = 0;
const INTEGER: u8 = 1;
const TEXT: u8 = 3;
const PERCENTAGE: u8 = 4;

/// Its name, how it is shown, its value for a core that ran it if known, and for any other.
type Column<T> = (&'static str, u8, fn(&T) -> Option<f64>, f64);

const UNKNOWN: f64 = -1.0;

const LINE_COLUMNS: [Column<LineTally>; 4] = [
    ("Cycles", INTEGER, |it| Some(it.figures.cycles as f64), 0.0),
    ("GPR Count", INTEGER, |it| it.usage.registers.map(f64::from), 0.0),
    ("Instructions Executed", INTEGER, |it| Some(it.figures.calls as f64), 0.0),
    ("Process Bytes", INTEGER, |it| Some(it.figures.bytes as f64).filter(|&it| it > 0.0), UNKNOWN),
];

/// The last three are those of `Overhead`.
const SITE_COLUMNS: [Column<SiteTally>; 10] = [
    ("Cycles", INTEGER, |it| Some(it.figures.cycles as f64), 0.0),
    ("GPR Count", INTEGER, |it| it.usage.registers.map(f64::from), 0.0),
    ("Instructions Executed", INTEGER, |it| Some(it.figures.calls as f64), 0.0),
    ("Process Bytes", INTEGER, |it| Some(it.figures.bytes as f64).filter(|&it| it > 0.0), UNKNOWN),
    ("UB Read Conflict", INTEGER, |it| Some(it.usage.conflicts?[0].into()), UNKNOWN),
    ("UB Write Conflict", INTEGER, |it| Some(it.usage.conflicts?[1].into()), UNKNOWN),
    (
        "Vector Utilization Percentage",
        PERCENTAGE,
        |it| it.usage.vector_percent.map(f64::from),
        UNKNOWN,
    ),
    ("ICacheCycles", INTEGER, |it| Some(it.fetch_cycles as f64), 0.0),
    ("CcuCycles", INTEGER, |it| Some(it.issue_cycles as f64), 0.0),
    ("ScalarCycles", INTEGER, |it| Some(it.fetch_cycles as f64 + it.issue_cycles as f64), 0.0),
];

/// Returns a note if some source files could not be read.
pub fn write(cores: &[Tallies], out: &mut impl Write) -> io::Result<Option<String>> {
    let out = &mut BufWriter::new(out);
    let names = json!(Vec::from_iter(cores.iter().map(|it| &it.core.name)));
    let lines =
        Vec::from_iter(BTreeSet::from_iter(cores.iter().flat_map(|core| core.lines.keys())));
    let (mut files, mut unread) = (Vec::new(), Vec::new());
    for lines in lines.chunk_by(|a, b| a.file == b.file) {
        let path = &*lines[0].file;
        let Some(text) = source(path) else {
            unread.push(path);
            continue;
        };
        let (header, padded) = header(SOURCE_BLOCK, text.len() as u64);
        let mut block = [&header, path.as_bytes()].concat();
        block.resize(header.len() + PATH_BYTES, 0);
        block.extend(text);
        block.resize(header.len() + PATH_BYTES + padded as usize, 0);
        out.write_all(&block)?;
        files.push(json!({"Source": path, "Lines": Vec::from_iter(lines.iter().map(|it| line(it, cores)))}));
    }
    let mut blocks = Vec::new();
    if !files.is_empty() {
        let types = types(&LINE_COLUMNS, json!({"Address Range": HIDDEN, "Line": INTEGER}));
        append(
            &mut blocks,
            LINES_BLOCK,
            &json!({"Cores": names, "Files": files, "Files Dtype": {"Lines": types}}),
        )?;
    }
    instructions(cores, names, &mut blocks)?;
    out.write_all(&blocks)?;
    out.flush()?;
    Ok(unread.first().map(|first| {
        format!("The viewer's file lacks the source files that cannot be read here: {} in all, such as {first}.", unread.len())
    }))
}

/// Keeps each line's text in the run, for reports that are made elsewhere.
pub fn quote(costs: &mut [Cost]) {
    let mut files = BTreeMap::<String, Vec<String>>::new();
    for cost in costs {
        let Some((path, number)) = cost.line() else { continue };
        let lines = files.entry(path.into()).or_insert_with(|| {
            let text = source(path).unwrap_or_default();
            String::from_utf8_lossy(&text).lines().map(String::from).collect()
        });
        cost.text = lines.get((number as usize).wrapping_sub(1)).cloned().unwrap_or_default();
    }
}

fn source(path: &str) -> Option<Vec<u8>> {
    let fits =
        |it: fs::Metadata| it.is_file() && it.len() <= SOURCE_BYTES && path.len() < PATH_BYTES;
    fs::metadata(path).is_ok_and(fits).then(|| fs::read(path).ok())?.filter(|text| !text.is_empty())
}

fn line(line: &Line, cores: &[Tallies]) -> Value {
    let tallies: Vec<_> = cores.iter().map(|core| core.lines.get(line)).collect();
    let addresses =
        Vec::from_iter(BTreeSet::from_iter(tallies.iter().flatten().flat_map(|it| &it.addresses)));
    let ranges = addresses.chunk_by(|a, b| *b - *a <= INSTRUCTION_BYTES);
    let ranges: Vec<_> =
        ranges.map(|run| [run[0], run[run.len() - 1]].map(|it| format!("{it:#010x}"))).collect();
    row(&LINE_COLUMNS, &tallies, json!({"Line": line.number, "Address Range": ranges}))
}

fn instructions(cores: &[Tallies], names: Value, out: &mut Vec<u8>) -> io::Result<()> {
    #[derive(Serialize)]
    #[serde(rename_all = "PascalCase")]
    struct Document<I: Iterator<Item = Value> + Clone> {
        cores: Value,
        #[serde(serialize_with = "one_by_one")]
        instructions: I,
        #[serde(rename = "Instructions Dtype")]
        types: Value,
    }
    fn one_by_one<S: Serializer>(
        rows: &(impl Iterator<Item = Value> + Clone),
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.collect_seq(rows.clone())
    }

    let mut sites = BTreeMap::new();
    for (index, core) in cores.iter().enumerate() {
        for site in &core.sites {
            sites.entry(site.address).or_insert_with(|| (site, vec![None; cores.len()])).1[index] =
                Some(site);
        }
    }
    let has_overhead = cores.iter().flat_map(|core| &core.sites).any(|site| site.fetch_cycles > 0);
    let columns = &SITE_COLUMNS[..SITE_COLUMNS.len() - if has_overhead { 0 } else { 3 }];
    let instructions = sites.values().map(|(first, tallies)| {
        let described = json!({
            "Address": format!("{:#x}", first.address),
            "AscendC Inner Code": first.stack.home().map(Line::to_string).unwrap_or_default(),
            "Pipe": first.pipe.name(),
            "Source": assembly(first),
        });
        row(columns, tallies, described)
    });
    let types = types(
        columns,
        json!({"Address": TEXT, "AscendC Inner Code": TEXT, "Pipe": TEXT, "Source": TEXT}),
    );
    let start = out.len();
    append(
        out,
        INSTRUCTIONS_BLOCK,
        &Document { cores: names, instructions, types: json!({"Instructions": types}) },
    )?;
    // Version 0 tells the viewer to find lines through `AscendC Inner Code`.
    out[start + 10] = 0;
    Ok(())
}

fn types<T>(columns: &[Column<T>], mut others: Value) -> Value {
    columns.iter().for_each(|&(name, shown, ..)| others[name] = shown.into());
    others
}

fn row<T>(columns: &[Column<T>], cores: &[Option<&T>], mut others: Value) -> Value {
    for &(name, shown, value, idle) in columns {
        let values = cores.iter().map(|core| core.map_or(idle, |it| value(it).unwrap_or(UNKNOWN)));
        // The viewer reads 32 bits.
        others[name] =
            values.map(|it| if shown == INTEGER { json!(it as i32) } else { json!(it) }).collect();
    }
    others
}

/// The instruction without the values of one execution.
fn assembly(site: &SiteTally) -> String {
    let (name, role) = (&site.name, Role::of(site.name.as_bytes()));
    if let (true, Some([source, target, number])) = (role.is_flag(), flag_parts(&site.detail)) {
        return format!("{name} {} ID:{number}", if role == Role::Wait { source } else { target });
    }
    let fields = site.detail.split_terminator(',');
    let fields =
        fields.map(|it| it.split_once("=0x").or(it.split_once(":0x")).map_or(it, |(kept, _)| kept));
    format!("{name} {}", Vec::from_iter(fields).join(","))
}
