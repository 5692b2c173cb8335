//! Tells the stand-in simulator, if the process has loaded it, of each kernel.

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use crate::bus::Address;
use crate::chip::Family;
use crate::kernel::Cores;
use crate::settings::SETTINGS;

type Simulate = extern "C" fn(chip: u32, code: u64, units: u32, blocks: u32, ns: u64);

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<Simulate>;
    safe fn dlerror() -> *const c_char;
}

static SIMULATE: LazyLock<Option<Simulate>> = LazyLock::new(|| {
    // SAFETY: a null handle means any library, and the one with this name has that signature.
    let found = unsafe { dlsym(std::ptr::null_mut(), c"softnpu_simulate".as_ptr()) };
    dlerror();
    found
});

pub fn is_loaded() -> bool {
    SIMULATE.is_some()
}

pub fn run(cores: Cores, code: Address, blocks: u64, ns: u64) {
    let Some(simulate) = *SIMULATE else { return };
    let units = match cores {
        Cores::Cube => 0b001,
        Cores::Vector => 0b010,
        Cores::CubeLed => 0b111,
        Cores::VectorLed => 0b011,
        Cores::Cpu => return,
    };
    let chip = match SETTINGS.chip.family {
        Family::Ascend910B => 910,
        Family::Ascend950 => 950,
        Family::Ascend310P => 310,
    };
    simulate(chip, code.0 as u64, units, blocks as u32, ns);
}
