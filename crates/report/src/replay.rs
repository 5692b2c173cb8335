//! The replay of a capture, for a terminal.

use std::io::{self, Write};

use analysis::agreement::Element;
use analysis::diff::Verdict;
use analysis::replay::{Output, Replay, Side};

use crate::screen::{Ink, Screen};
use crate::text::{bytes, duration, printable};

pub fn table(replay: &Replay, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let sides = [("captured", Some(&replay.captured)), ("edited", replay.edited.as_ref())];
    let sides = sides.into_iter().filter_map(|(name, side)| Some((name, side?)));
    let row = |(name, side): (&str, &Side)| {
        let output = if side.checked.right { "right" } else { "WRONG" };
        let times = [side.median_ns, side.min_ns, side.max_ns].map(duration);
        [[name.into(), output.into(), side.samples_ns.len().to_string()], times].concat()
    };
    writeln!(out, "{} on {}\n", printable(&replay.demangled), printable(&replay.device))?;
    let header = ["kernel", "output", "passes", "median", "min", "max"];
    writeln!(out, "{}", screen.table(&header, sides.clone().map(row).collect()))?;
    for (name, side) in sides {
        for output in side.checked.outputs.iter().filter(|it| it.disagreement.differing > 0) {
            writeln!(out, "{name}, {}", printable(&difference(output)))?;
        }
    }
    for note in &replay.notes {
        writeln!(out, "{}", screen.paint(&printable(note), Some(Ink::Yellow)))?;
    }
    writeln!(out, "{}", conclusion(replay))
}

fn difference(Output { argument, element, tolerance, disagreement: found, .. }: &Output) -> String {
    let place =
        argument.map_or("memory outside its arguments".into(), |it| format!("argument {it}"));
    let Some(first) = &found.first_wrong else {
        return format!(
            "{place}: {} values differ, by up to {:.1e}, within the tolerance of {tolerance:e}.",
            found.differing, found.largest_error
        );
    };
    let what = match element {
        None | Some(Element::Byte) => "bytes differ".into(),
        Some(it) => format!(
            "{} values are past the tolerance of {tolerance:e}, with finite errors up to {:.1e}",
            it.name(),
            found.largest_error
        ),
    };
    format!(
        "{place}: {} {what}. The first, at byte {}, is {} and should be {}.",
        found.wrong, first.byte, first.found, first.expected
    )
}

fn conclusion(replay: &Replay) -> String {
    let Some(verdict) = replay.verdict else {
        let size = bytes(replay.captured.checked.outputs.iter().map(|it| it.bytes).sum());
        return match replay.right {
            true => format!("Its {size} of output are as captured."),
            false => "Its output is WRONG.".into(),
        };
    };
    let speed = match (verdict, replay.speedup) {
        (Verdict::Faster, Some(it)) => format!("faster ({it:.2}x)"),
        (Verdict::Slower, Some(it)) => format!("slower ({:.2}x the time)", 1.0 / it),
        (Verdict::Same, _) => "as fast".into(),
        (Verdict::Noise, _) => "within noise of the captured one".into(),
        _ => "timed too rarely to compare".into(),
    };
    let output = if replay.right { "still right" } else { "its output is WRONG" };
    format!("The edited kernel is {speed}, and {output}.")
}
