//! What `--watch` found, in the words that the terminal and the page share.

use analysis::counted;
use analysis::watch::{Change, Watch};
use store::watch::Cause;

use crate::text::bytes;

pub const HEADER: [&str; 7] =
    ["launch", "watched buffer", "first byte", "was", "is", "bytes changed", "cause"];

pub fn headline(watch: &Watch) -> String {
    let largest = watch.buffers.iter().map(|it| it.bytes).max().unwrap_or(0);
    let found = match (watch.changes.len() as u64, watch.strays()) {
        (0, _) => "no change".into(),
        (all, strays) => format!(
            "{}, {} by a launch that did not have the buffer among its arguments",
            counted(all, "change", "changes"),
            if strays == 0 { "none".into() } else { strays.to_string() },
        ),
    };
    format!(
        "Watched {} of up to {} over {}: {found}.",
        counted(watch.buffers.len() as u64, "buffer", "buffers"),
        bytes(largest),
        counted(watch.checked_launches, "launch", "launches"),
    )
}

pub fn row(watch: &Watch, change: &Change) -> Vec<String> {
    let Change { buffer, pid, launch, demangled, cause, difference, .. } = change;
    let (when, cause) = match cause {
        Cause::Argument => ("", "argument"),
        Cause::Stray => ("", "NOT AN ARGUMENT"),
        Cause::ArgumentsUnknown => ("", "arguments unknown"),
        Cause::Between => ("before ", "copy, host or graph"),
    };
    let ends = watch.buffers.first().zip(watch.buffers.last());
    let process = ends.filter(|(a, b)| a.pid != b.pid).map(|_| format!(", pid {pid}"));
    let device = (launch.device > 0).then(|| format!(", device {}", launch.device));
    let place = String::from_iter(process.into_iter().chain(device));
    vec![
        format!("{when}{demangled} #{}{place}", launch.number),
        buffer.clone(),
        difference.first_byte.to_string(),
        format!("{:#04x}", difference.old),
        format!("{:#04x}", difference.new),
        difference.changed_bytes.to_string(),
        cause.into(),
    ]
}
