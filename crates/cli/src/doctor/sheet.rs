//! Prints each finding as it is made.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use analysis::Summary;

#[derive(Default)]
pub struct Sheet {
    can_trace: bool,
}

impl Sheet {
    pub fn heading(&self, text: impl Display) {
        let _ = writeln!(std::io::stdout(), "{text}");
    }

    fn row(&self, verdict: &str, subject: &str, detail: impl Display) {
        let detail = report::printable(&detail.to_string()).to_string();
        self.heading(format!("  {verdict:<8} {subject:<16} {detail}").trim_end());
    }

    pub fn found(&self, subject: &str, detail: impl Display) {
        self.row("found", subject, detail);
    }

    pub fn missing(&self, subject: &str, detail: impl Display) {
        self.row("missing", subject, detail);
    }

    pub fn failed(&self, subject: &str, detail: impl Display) {
        self.row("FAILED", subject, detail);
    }

    pub fn untried(&self, subject: &str, detail: impl Display) {
        self.row("untried", subject, detail);
    }

    /// Follows the finding that it is for.
    pub fn fix(&self, command: impl Display) {
        self.row("", "", format_args!("fix: {command}"));
    }

    /// `notes` say why it does not work.
    pub fn feature(&self, subject: &str, works: bool, notes: &[String]) {
        match works {
            true => self.row("works", subject, ""),
            false => self.failed(subject, notes.join(" ")),
        }
    }

    /// Lists a kind of device at a time, and has `try_device` try the first of each.
    pub fn devices(
        &mut self,
        names: &[String],
        mut try_device: impl FnMut(&mut Self, u32) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for (number, name) in names.iter().enumerate() {
            let first = names.iter().position(|it| it == name).unwrap_or(number);
            kinds.entry(first).or_default().push(number.to_string());
        }
        kinds.into_iter().try_for_each(|(first, numbers)| {
            let others = match numbers[1..].join(", ") {
                none if none.is_empty() => none,
                others => format!(" (alike, and not tried: {others})"),
            };
            self.found(&format!("device {first}"), format_args!("{}{others}", names[first]));
            try_device(self, first as u32)
        })
    }

    /// Gives whether it works.
    pub fn tracing(&mut self, outcome: Result<&Summary, &String>) -> bool {
        let is_timed = |it: &Summary| {
            let kernels = it.kernels.iter().map(|it| &it.stats.timing);
            let mut timings = kernels.chain(it.transfers.iter().map(|it| &it.timing));
            let has_gap = it.partial && !it.failed;
            !has_gap && it.lost == 0 && timings.any(|it| it.median_ns.is_some())
        };
        let works = outcome.is_ok_and(is_timed);
        let notes = outcome.map_or_else(std::slice::from_ref, |it| &it.notes);
        let gap = notes.iter().find(|it| it.starts_with(analysis::PARTIAL));
        self.feature("trace", works, gap.map_or(notes, std::slice::from_ref));
        self.can_trace |= works;
        works
    }

    /// Gives whether it works.
    pub fn replay(&self, summary: &Summary) -> bool {
        let works = summary.profiles.first().is_some_and(|it| it.replayed);
        let reasons = Vec::from_iter(summary.profiles.iter().filter_map(|it| it.reason.clone()));
        self.feature("replay", works, &[reasons, summary.notes.clone()].concat());
        works
    }

    /// Gives whether some device can be traced.
    pub fn conclude(self) -> bool {
        if !self.can_trace {
            self.heading("\nNo device can be traced. report, diff and --export need none.");
        }
        self.can_trace
    }
}

/// As a word of a shell's command.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into()
}
