//! Captures, users' JSON and patterns, and kernels' binaries and sources.

use std::fs;

use analysis::source_map::SourceMap;
use collect::device_settings::DeviceSettings;
use protocol::capture::Capture;
use protocol::pattern::NamePatterns;
use protocol::rank::RankSet;
use runner::{Config, Mode};
use serde_json::json;
use store::capture::{Reader, Writer};

use crate::borrowed::{cubin, custom_input, elf, source};
use crate::{halves, sample, sample_path};

fn fixture(name: &str) -> Vec<u8> {
    sample(&format!("../../tests/fixtures/{name}"))
}

/// A capture's file, and its description, which would not survive a mutation inside the file.
pub fn capture_seeds() -> Vec<Vec<u8>> {
    let mut capture = Reader::open(&sample_path("ascend.capture")).unwrap().capture;
    if let protocol::capture::Launch::Ascend(launch) = &mut capture.launch {
        launch.binary.truncate(4);
    }
    vec![sample("ascend.capture"), serde_json::to_vec(&capture).unwrap()]
}

pub fn check_capture(input: &[u8]) {
    let run = tempfile::tempdir().unwrap();
    let mut file = run.path().join("given");
    fs::write(&file, input).unwrap();
    if let Ok(mut capture) = serde_json::from_slice::<Capture>(input) {
        let mut writer = Writer::create(run.path(), 1, "k").unwrap();
        for memory in &mut capture.memories {
            let block = writer.add(&vec![1; memory.bytes.min(1 << 12)]).unwrap();
            memory
                .pieces
                .iter_mut()
                .for_each(|it| (it.before, it.after) = (block.clone(), block.clone()));
        }
        writer.finish(&capture).unwrap();
        file = Reader::find(run.path()).unwrap();
    }
    let folder = run.path().join("unpacked");
    let unpacked = runner::replay::unpack(&file, &folder);
    assert_eq!(unpacked.is_ok(), folder.exists());
}

pub fn config_seeds() -> Vec<Vec<u8>> {
    let file = sample_path("ascend.o");
    let parameters = json!([
        {"param_type": "input", "type": "float16", "shape": [8, 4], "data_path": file},
        {"param_type": "output", "name": "z", "type": "int8", "shape": [3]},
        {"param_type": "tiling", "tiling_data_size": 8, "tiling_data_path": file},
        {"param_type": "workspace", "user_workspace_size": 64},
    ]);
    let seeds = [
        json!({
            "mode": "onboard", "kernel_name": "k", "kernel_path": file, "blockdim": 2,
            "magic": "RT_DEV_BINARY_MAGIC_ELF",
            "test_cases": [{"case_name": "one", "param_desc": parameters}],
        }),
        json!({"type": "dump", "device": 1, "param_list": [{"key": "A", "param_type": "env", "value": "1"}]}),
        json!({"mc2_trace_config": {"descid_display": {"0x10001": "copy in", "7": ""}}}),
    ];
    seeds.map(|it| format!("{it:#}").into()).into()
}

pub fn check_config(input: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    if let Ok(config) = Config::read(file.path(), Mode::Device) {
        assert!(config.blocks > 0 && config.outputs.iter().all(|it| it.bytes <= 30 << 30));
    }
    _ = custom_input::read(file.path().into());
    let mut settings = DeviceSettings::default();
    if settings.read(&String::from_utf8_lossy(input)).is_ok() {
        assert!(!settings.merged(Some(1)).env.contains_key("LD_PRELOAD"));
    }
}

/// A pattern or a set of ranks, a NUL, and a symbol.
pub fn name_seeds() -> Vec<Vec<u8>> {
    vec![b"*fill<4, *>|a\\*b\0_ZN2at6native4fillILi4EfEEvPT0_".into(), b"0,2-5,9".into()]
}

pub fn check_names(input: &[u8]) {
    let (text, symbol) = halves(input);
    // cpp_demangle adds 1 to such a number, which wraps in a release build and panics in this one.
    let overflows = symbol.windows(19).any(|it| it == b"9223372036854775807");
    if !overflows && let Ok(patterns) = NamePatterns::parse(text) {
        assert!(patterns.matches_symbol(symbol) || !patterns.matches(symbol));
    }
    if let Ok(ranks) = String::from_utf8_lossy(text).parse::<RankSet>() {
        assert_eq!(ranks.to_string().parse().as_ref(), Ok(&ranks));
    }
}

pub fn binary_seeds() -> Vec<Vec<u8>> {
    vec![sample("ascend.o"), sample("lines.o"), fixture("cuda/system_calls.cubin")]
}

pub fn check_binary(input: &[u8]) {
    const SYMBOL_BYTES: usize = 24;
    let kernels =
        [elf::Contents::of(input).kernels.len(), cubin::read(input).unwrap_or_default().len()];
    assert!(kernels.iter().all(|&it| it <= input.len() / SYMBOL_BYTES));
    if let Ok(map) = SourceMap::of(input) {
        (0..16).for_each(|offset| _ = map.stack(offset).home());
    }
    instrument::fuzzing::ascend_binary(input);
}

/// The source, a NUL, and build options.
pub fn check_source(input: &[u8]) {
    let (text, options) = halves(input);
    source::rules_out_printf(text, options, b"k");
    let printing = [b"kernel void loud() { printf(\"\"); }\n", text].concat();
    assert!(!source::rules_out_printf(&printing, options, b"loud"));
    instrument::fuzzing::build_options(options);
}

/// A compiler's map, a NUL, and what a probe left.
pub fn probe_seeds() -> Vec<Vec<u8>> {
    let first_line_of = |name| {
        let text = String::from_utf8(fixture(name)).unwrap();
        let digits = text.split_whitespace().nth(2).unwrap().as_bytes().chunks(2);
        Vec::from_iter(
            digits.map(|it| u8::from_str_radix(str::from_utf8(it).unwrap(), 16).unwrap()),
        )
    };
    let mut warps = first_line_of("ascend/warps.txt");
    warps.resize(1200, 0);
    let mut chart = fixture("ascend/memory_chart.bin");
    chart.truncate(4096);
    let blocks = b"function: k start addr: 0x10\nBBB id 0 Offset: 0x4 end: 0x20\0 0 k 4 9";
    vec![
        [fixture("ascend/regions.txt"), first_line_of("ascend/instruction_channels.txt")].join(&0),
        [Vec::new(), warps].join(&0),
        [Vec::new(), chart].join(&0),
        blocks.into(),
    ]
}
