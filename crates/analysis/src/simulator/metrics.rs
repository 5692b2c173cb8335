//! What `--aic-metrics` chooses from in simulator mode.

/// The instruction timeline, `PipeUtilization`, is always there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metrics {
    /// `ResourceConflictRatio`: the instructions that set and wait for flags.
    pub flags: bool,
    /// `PMSampling`
    pub throughput: bool,
    pub overhead: bool,
}

impl Default for Metrics {
    fn default() -> Self {
        Self { flags: true, throughput: false, overhead: false }
    }
}

const NAMES: [&str; 4] = ["PipeUtilization", "ResourceConflictRatio", "PMSampling", "Overhead"];

impl Metrics {
    /// A list split by commas, in any case.
    pub fn parse_list(list: &str) -> Result<Self, String> {
        let mut chosen = [false; NAMES.len()];
        for name in list.split(',').map(str::trim).filter(|it| !it.is_empty()) {
            let index = NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
            chosen
                [index.ok_or_else(|| format!("'{name}' is not one of {}", NAMES.join(", ")))?] =
                true;
        }
        let [_, flags, throughput, overhead] = chosen;
        Ok(if chosen.contains(&true) {
            Self { flags, throughput, overhead }
        } else {
            Self::default()
        })
    }

    pub fn list(self) -> String {
        let chosen = NAMES.into_iter().zip([true, self.flags, self.throughput, self.overhead]);
        chosen.filter_map(|(name, is_on)| is_on.then_some(name)).collect::<Vec<_>>().join(",")
    }
}
