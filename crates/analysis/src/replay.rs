//! What the replay of a capture comes to. Serialised, this is `replay`'s JSON.

use serde::{Deserialize, Serialize};
use store::{Run, Work};

use crate::agreement::{Disagreement, Element};
use crate::diff::{Verdict, noise};
use crate::durations::Durations;
use crate::names::demangle;

#[derive(Serialize)]
pub struct Replay {
    pub kernel: String,
    pub demangled: String,
    pub device: String,
    pub simulated: bool,
    /// Of the edited kernel, if there is one.
    pub right: bool,
    pub captured: Side,
    pub edited: Option<Side>,
    /// The captured kernel's median over the edited one's.
    pub speedup: Option<f64>,
    pub verdict: Option<Verdict>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Side {
    #[serde(flatten)]
    pub checked: Checked,
    pub median_ns: Option<u64>,
    pub min_ns: Option<u64>,
    pub max_ns: Option<u64>,
    pub samples_ns: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Checked {
    pub right: bool,
    pub outputs: Vec<Output>,
}

/// Memory that the captured launch or this kernel changed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Output {
    /// Absent for memory that no argument points to.
    pub argument: Option<u32>,
    pub bytes: u64,
    /// Absent if it is unknown, so that bytes were compared.
    #[serde(rename = "type")]
    pub element: Option<Element>,
    pub tolerance: f64,
    /// By the captured launch.
    pub is_written: bool,
    #[serde(flatten)]
    pub disagreement: Disagreement,
}

impl Checked {
    pub fn of(outputs: Vec<Output>) -> Self {
        Self { right: outputs.iter().all(|it| it.disagreement.wrong == 0), outputs }
    }
}

impl Replay {
    /// `run` is the trace of the kernels' passes, which took turns. The first `unmeasured` of each
    /// do not count. `captured_on` is the name of a device.
    pub fn of(
        (kernel, captured_on): (&str, &str),
        (captured, edited): (Checked, Option<Checked>),
        run: &Run,
        unmeasured: usize,
    ) -> Self {
        let (durations, turns) = (durations(run), 1 + usize::from(edited.is_some()));
        let side = |turn, checked| {
            let own = durations.iter().skip(unmeasured * turns + turn).step_by(turns);
            let samples_ns = Vec::from_iter(own.flatten().copied());
            let distribution = Durations::from_iter(samples_ns.iter().copied()).sorted();
            let crate::Timing { median_ns, min_ns, max_ns, .. } = distribution.timing();
            (Side { checked, median_ns, min_ns, max_ns, samples_ns }, distribution)
        };
        let ((captured, before), edited) = (side(0, captured), edited.map(|it| side(1, it)));
        let verdict = edited.as_ref().map(|(_, after)| noise::of_samples(&before, after, 1));
        let edited = edited.map(|it| it.0);
        let medians = captured.median_ns.zip(edited.as_ref().and_then(|it| it.median_ns));
        let device = run.parts.iter().find_map(|part| Some(part.place_of(part.sites.last()?)?.0));
        let mut replay = Self {
            kernel: kernel.into(),
            demangled: demangle(kernel),
            device: device.map(|it| it.name.clone()).unwrap_or_default(),
            simulated: device.is_some_and(|it| it.simulated),
            right: edited.as_ref().unwrap_or(&captured).checked.right,
            speedup: medians.filter(|it| it.1 > 0).map(|(old, new)| old as f64 / new as f64),
            captured,
            edited,
            verdict,
            notes: Vec::new(),
        };
        replay.notes = replay.notes(captured_on);
        replay
    }

    fn notes(&self, captured_on: &str) -> Vec<String> {
        let outputs = &self.edited.as_ref().unwrap_or(&self.captured).checked.outputs;
        let is_untyped = |it: &Output| it.element.is_none() && it.disagreement.wrong > 0;
        let elsewhere = format!("It was captured on another device: {captured_on}.");
        let all = [
            (self.simulated, crate::explain::SIMULATED),
            (self.device != captured_on, &elsewhere),
            (self.captured.median_ns.is_none(), "The device gave no times."),
            (
                !self.captured.checked.right,
                "The captured kernel does not repeat its own output. That may depend on the order \
                 of its work, on the device, or on memory that was not found.",
            ),
            (
                !outputs.iter().any(|it| it.is_written),
                "The captured launch changed none of this memory, so a kernel that does nothing \
                 would pass. Capture a launch whose output is not there yet.",
            ),
            (
                outputs.iter().any(is_untyped),
                "Memory of unknown type is compared byte by byte. For floats, give --type.",
            ),
        ];
        all.into_iter().filter(|it| it.0).map(|it| it.1.into()).collect()
    }
}

/// Of each launch, in their order.
fn durations(run: &Run) -> Vec<Option<u64>> {
    let mut launches = Vec::new();
    for block in run.blocks() {
        let sites = &run.parts[block.part_index].sites;
        let _ = block.for_each_row(|row| {
            if matches!(sites[row.site as usize].work, Work::Kernel { .. }) {
                launches.push((row.launch_ns, row.time.ok().map(|it| it.duration_ns)));
            }
        });
    }
    launches.sort_unstable();
    launches.into_iter().map(|it| it.1).collect()
}
