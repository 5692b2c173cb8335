//! Numbers and users' text, as people read them.

use analysis::Variant;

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
        assert_eq!(bytes(3 << 19), "1.50 MiB");
        assert_eq!(printable("é\x1b[2J\n"), "é\\u{1b}[2J\\n");
    }
}
