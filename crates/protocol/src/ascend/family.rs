//! The chip families, as rows of data.

/// How a family lays out its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The STARS scheduler, with a stream and a 16-bit task id.
    Stars,
    /// The STARS scheduler, with one 32-bit serial for the whole process.
    StarsSerial,
    /// The HWTS scheduler, which gives one set of counters for a whole task.
    Hwts,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Family {
    pub name: &'static str,
    /// Bits 8 to 15 of the driver's version word.
    pub chip_code: u8,
    /// How the SoC names of its members start.
    pub soc_prefixes: &'static [&'static str],
    /// The rate of the system counter, where the driver does not say.
    pub counter_khz: u32,
    pub format: Format,
    pub task_log_channel: u32,
    pub task_log_bytes: usize,
    /// The SQE types of AI Core work.
    pub kernel_sqe_types: &'static [u8],
    pub pmu_channel: u32,
    /// Counters that one pass programs on each kind of core.
    pub slots: usize,
    pub l2_channel: Option<u32>,
    /// The events of the L2 channel, in slot order.
    pub l2_events: &'static [u16],
}

/// Atlas A2 and A3.
pub const ASCEND_910B: Family = Family {
    name: "910B",
    chip_code: 5,
    soc_prefixes: &["Ascend910B", "Ascend910_93"],
    counter_khz: 50_000,
    format: Format::Stars,
    task_log_channel: 50,
    task_log_bytes: 64,
    kernel_sqe_types: &[0],
    pmu_channel: 53,
    slots: 8,
    l2_channel: Some(47),
    l2_events: &[0xfb, 0xfc, 0xf6, 0xfd, 0x9c, 0x9d, 0x4f, 0x07],
};

pub const ASCEND_310B: Family = Family {
    name: "310B",
    chip_code: 7,
    soc_prefixes: &["Ascend310B"],
    counter_khz: 48_000,
    l2_channel: None,
    l2_events: &[],
    ..ASCEND_910B
};

pub const ASCEND_950: Family = Family {
    name: "950",
    chip_code: 15,
    soc_prefixes: &["Ascend950", "Ascend910_95"],
    counter_khz: 1_000_000,
    format: Format::StarsSerial,
    task_log_channel: 50,
    task_log_bytes: 32,
    kernel_sqe_types: &[0, 1, 2],
    pmu_channel: 53,
    slots: 10,
    l2_channel: None,
    l2_events: &[],
};

pub const ASCEND_310P: Family = Family {
    name: "310P",
    chip_code: 4,
    soc_prefixes: &["Ascend310P"],
    counter_khz: 38_400,
    format: Format::Hwts,
    task_log_channel: 45,
    task_log_bytes: 64,
    kernel_sqe_types: &[0],
    pmu_channel: 43,
    slots: 8,
    l2_channel: Some(47),
    l2_events: &[106, 120, 121],
};

pub const FAMILIES: [&Family; 4] = [&ASCEND_910B, &ASCEND_950, &ASCEND_310P, &ASCEND_310B];

impl Family {
    pub fn of_chip_code(code: u8) -> Option<&'static Self> {
        FAMILIES.into_iter().find(|family| family.chip_code == code)
    }

    /// From a name such as `Ascend910B3`.
    pub fn of_soc(soc: &str) -> Option<&'static Self> {
        FAMILIES.into_iter().find(|family| family.soc_prefixes.iter().any(|p| soc.starts_with(p)))
    }
}
