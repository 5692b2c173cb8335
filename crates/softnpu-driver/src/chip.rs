//! The chips that the driver can pretend to be.

/// Decides the channels and the layout of their records.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Ascend910B,
    Ascend950,
    Ascend310P,
}

#[derive(Clone, Copy)]
pub struct Chip {
    pub name: &'static str,
    pub family: Family,
    pub number: u64,
    pub counter_khz: u64,
    pub rated_mhz: u64,
    pub cube_cores: u64,
    pub vector_cores: u64,
    pub l2_bytes: usize,
}

const ASCEND_910B: Chip = Chip {
    name: "Ascend910B1",
    family: Family::Ascend910B,
    number: 5,
    counter_khz: 50_000,
    rated_mhz: 1850,
    cube_cores: 24,
    vector_cores: 48,
    l2_bytes: 192 << 20,
};

const ASCEND_950: Chip = Chip {
    name: "Ascend950PR_9599",
    family: Family::Ascend950,
    number: 15,
    counter_khz: 1_000_000,
    rated_mhz: 1650,
    cube_cores: 32,
    vector_cores: 64,
    l2_bytes: 128 << 20,
};

const ASCEND_310P: Chip = Chip {
    name: "Ascend310P3",
    family: Family::Ascend310P,
    number: 4,
    counter_khz: 38_400,
    rated_mhz: 1080,
    cube_cores: 8,
    vector_cores: 7,
    l2_bytes: 16 << 20,
};

pub const CHIPS: [(&str, Chip); 4] = [
    ("910B", ASCEND_910B),
    ("A3", Chip { name: "Ascend910_9391", ..ASCEND_910B }),
    ("950", ASCEND_950),
    ("310P", ASCEND_310P),
];
