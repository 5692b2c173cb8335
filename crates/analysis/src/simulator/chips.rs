//! The chips that the simulator models, as rows of data.

use protocol::ascend::{ASCEND_310P, ASCEND_910B, Family};

/// Names of the simulator's folders, and the chip that each stands for.
const ALIASES: [(&str, &str); 3] =
    [("dav_2002", "Ascend310P1"), ("dav_2201", "Ascend910B1"), ("dav_3510", "Ascend950PR_9599")];

/// A part of the SoC's name, and MHz. The first row that fits wins.
const CLOCKS: [(&str, u32); 13] = [
    ("910B2", 1800),
    ("910B3", 1800),
    ("910B4", 1650),
    ("310P5", 800),
    ("310P7", 550),
    ("310P", 1060),
    ("310B4", 500),
    ("310B", 1224),
    ("_959", 1800),
    ("_95A", 1800),
    ("_95", 1650),
    ("950", 1650),
    ("", 1850),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub soc: String,
    pub mhz: u32,
    pub family: &'static Family,
}

impl Model {
    /// What msopprof assumes when nothing names the chip.
    pub const USUAL: &str = "Ascend910B1";

    pub fn of(name: &str) -> Result<Self, String> {
        let soc = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, soc)| soc);
        let is_word = soc.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
        let family = Family::of_soc(soc).filter(|_| is_word).ok_or_else(|| {
            format!(
                "'{name}' is no chip of the 910B, A3, 950, 310P or 310B. Names look like \
                 Ascend910B3, Ascend910_9391, Ascend310P3 and dav_3510"
            )
        })?;
        let (_, mhz) =
            CLOCKS.into_iter().find(|(part, _)| soc.contains(part)).expect("the last fits all");
        Ok(Self { soc: soc.into(), mhz, family })
    }

    /// What the folder of its simulator may be called, the likeliest first.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        let shared = ALIASES.iter().filter(|(_, soc)| Family::of_soc(soc) == Some(self.family));
        [self.soc.as_str()].into_iter().chain(shared.map(|(alias, _)| *alias))
    }

    /// Whether results name cores by the block that they ran.
    pub(super) fn has_logical_cores(&self) -> bool {
        *self.family == ASCEND_910B
    }

    /// Whether operands are written as on the 310P.
    pub(super) fn has_named_operands(&self) -> bool {
        *self.family == ASCEND_310P
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_are_those_that_msopprof_divides_by() {
        let names = "Ascend910B1 Ascend910B2C Ascend910B4 Ascend910_9391 Ascend310P3 Ascend310P7 \
                     Ascend310B4 Ascend950DT_95A1 Ascend950PR_9579 dav_3510";
        let clocks: Vec<_> = names.split(' ').map(|name| Model::of(name).unwrap().mhz).collect();
        assert_eq!(clocks, [1850, 1800, 1650, 1850, 1060, 550, 500, 1800, 1650, 1800]);
        assert!(Model::of("Ascend910B1/..").is_err() && Model::of("H100").is_err());
    }
}
