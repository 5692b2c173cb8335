//! The groups of metrics that `--aic-metrics` chooses from, on every runtime.

use std::collections::BTreeSet;

use strum::VariantArray;

/// Named as msopprof names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
pub enum MetricGroup {
    ArithmeticUtilization,
    L2Cache,
    Memory,
    MemoryL0,
    MemoryUB,
    PipeUtilization,
    ResourceConflictRatio,
    Occupancy,
    Roofline,
    /// Counts only between the marks that a kernel sets.
    KernelScale,
    /// Runs the launch again on Ascend's simulator.
    TimelineDetail,
    /// This and the following take instrumented passes.
    MemoryDetail,
    Source,
    PipeTimeline,
    InstrTimeline,
    PcSampling,
}

use MetricGroup::*;

/// Empty for `BasicInfo` alone.
pub type MetricGroups = BTreeSet<MetricGroup>;

impl MetricGroup {
    /// The seven that each have a CSV file.
    pub const DEFAULT: &[Self] = Self::VARIANTS.split_at(7).0;

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    /// All that a list may name.
    pub fn known_names() -> String {
        let names = Vec::from_iter(Self::VARIANTS.iter().map(|it| it.name()));
        format!("Default, BasicInfo, {}", names.join(", "))
    }

    /// A list split by commas, in any case. What a name implies is included.
    pub fn parse_list(list: &str) -> Result<MetricGroups, String> {
        let names: Vec<_> = list.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
        let (mut groups, mut default) = (MetricGroups::new(), names.is_empty());
        for name in names {
            let is = |known: &str| known.eq_ignore_ascii_case(name);
            match Self::VARIANTS.iter().copied().find(|group| is(&group.name())) {
                Some(group) => drop(groups.insert(group)),
                None if is("Default") => default = true,
                None if is("BasicInfo") => {}
                None => return Err(format!("'{name}' is not one of {}", Self::known_names())),
            }
        }
        if groups.contains(&PipeTimeline) && groups.contains(&InstrTimeline) {
            return Err("PipeTimeline and InstrTimeline exclude each other".into());
        }
        groups.extend(groups.contains(&PcSampling).then_some(Source));
        default |= groups.contains(&Roofline) || groups.contains(&MemoryDetail);
        if default || groups.iter().eq([&KernelScale]) {
            groups.extend(Self::DEFAULT);
        }
        Ok(groups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_any_case_bring_what_they_imply() {
        let count = |list| MetricGroup::parse_list(list).map(|groups| groups.len());
        let lists = ["", "BasicInfo", "basicinfo,,MEMORY", "Roofline", "KernelScale", "Occupancy"];
        assert_eq!(lists.map(count), [7, 0, 1, 8, 8, 1].map(Ok));
        assert_eq!(count("KernelScale,Memory"), Ok(2));
        assert!(count("Memory,Speed").unwrap_err().contains("'Speed'"));
    }
}
