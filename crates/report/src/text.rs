//! Numbers and users' text, as people read them.

use analysis::top::Choice;
use analysis::{Roofline, Variant};

use crate::shorten;

/// Escapes what a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            out.extend(character.escape_default());
        } else {
            out.push(character);
        }
    }
    out
}

/// The end of a metric's name gives its unit.
pub fn metric(name: &str, value: Option<f64>) -> String {
    match (value, name.rsplit('_').next()) {
        (None, _) => "-".into(),
        (Some(value), Some("bytes")) => bytes(value as u64),
        (Some(value), Some("ns")) => duration(value as u64),
        (Some(value), Some("pct")) => format!("{value:.1}%"),
        (Some(value), _) if value >= 1e4 => scaled(value as u64, 1000.0, &["", "k", "M", "G", "T"]),
        (Some(value), _) => format!("{value:.*}", if value.fract() == 0.0 { 0 } else { 2 }),
    }
}

pub fn verdict(roofline: &Roofline) -> String {
    let verdict = roofline.verdict();
    format!("{}{}.", verdict[..1].to_uppercase(), &verdict[1..])
}

/// Those that are not empty, with a blank line between them.
pub fn paragraphs(texts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(texts.into_iter().filter(|text| !text.is_empty())).join("\n")
}

/// Says which launch `--top` chose.
pub fn choice(choice: &Choice) -> String {
    let Choice { kernel, variant, launch, launches, variants, .. } = choice;
    let (name, share) =
        (shorten::name(&kernel.demangled, shorten::BRIEF), kernel.stats.share * 100.0);
    let build = variant.binary.as_ref().map(|id| format!(" in build {id:.8}")).unwrap_or_default();
    let settled = format!("{build}, the one of {variants} variants that the program settled on");
    format!(
        "Chose {name}, with {share:.1}% of kernel time: launch {launch} of the {launches} at {}{}.",
        work_sizes(variant),
        if *variants > 1 { &settled } else { "" },
    )
}

pub fn duration(nanoseconds: impl Into<Option<u64>>) -> String {
    nanoseconds.into().map_or("-".into(), |ns| scaled(ns, 1000.0, &["ns", "us", "ms", "s"]))
}

pub fn bytes(count: u64) -> String {
    scaled(count, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

fn scaled(count: u64, step: f64, units: &[&str]) -> String {
    let (mut value, mut unit) = (count as f64, 0);
    while value >= step && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    format!("{value:.*} {}", if unit == 0 { 0 } else { 2 }, units[unit])
}

/// `64x64`; empty where the runtime chose.
pub fn sizes(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join("x")
}

pub fn work_sizes(variant: &Variant) -> String {
    match (sizes(&variant.global_size), sizes(&variant.local_size)) {
        (global, local) if local.is_empty() => global,
        (global, local) => format!("{global} / {local}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_and_escapes() {
        assert_eq!([7, 5_100, 2_000_000_000_000].map(duration), ["7 ns", "5.10 us", "2000.00 s"]);
        let shown = [("a_pct", 2.25), ("a_bytes", 2048.0), ("flops", 3.5e9), ("ways", 4.0)];
        let shown = shown.map(|(name, value)| metric(name, Some(value)));
        assert_eq!(shown, ["2.2%", "2.00 KiB", "3.50 G", "4"]);
        assert_eq!(bytes(3 << 19), "1.50 MiB");
        assert_eq!(printable("é\x1b[2J\n"), "é\\u{1b}[2J\\n");
    }
}
