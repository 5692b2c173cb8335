//! One launch of a kernel that the driver compiles from PTX.

use std::ffi::{CStr, c_char};

use anyhow::{Result, bail};
use libloading::Library;

use super::{Answer, BYTES, FLOATS, check_floats};

const DRIVER: &str = "libcuda.so.1";
const PTX: &CStr = c"
.version 7.0
.target sm_60
.address_size 64
.visible .entry add_one(.param .u64 floats) {
    .reg .u32 %index;
    .reg .u64 %address;
    .reg .f32 %value;
    ld.param.u64 %address, [floats];
    cvta.to.global.u64 %address, %address;
    mov.u32 %index, %tid.x;
    mad.wide.u32 %address, %index, 4, %address;
    ld.global.f32 %value, [%address];
    add.f32 %value, %value, 0f3F800000;
    st.global.f32 [%address], %value;
    ret;
}";

/// Calls a function of the driver. Each use states the parameters' types.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: these are the function's parameters, and each pointer is to live memory of the
        // size that is passed with it.
        let function = unsafe { $driver.get::<extern "C" fn($($type),*) -> i32>(stringify!($name)) };
        check($driver, stringify!($name), function?($($argument),*))?
    }};
}

fn check(driver: &Library, function: &str, status: i32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let mut text = std::ptr::null();
    // SAFETY: this is the function's signature. It gives a static string, or null.
    let text = unsafe {
        driver.get::<extern "C" fn(i32, &mut *const c_char) -> i32>("cuGetErrorString")?(
            status, &mut text,
        );
        if text.is_null() { c"unknown" } else { CStr::from_ptr(text) }
    };
    bail!("{function} failed with error {status} ({})", text.to_string_lossy())
}

fn load() -> Result<&'static Library> {
    // SAFETY: the driver is made to be loaded. It is never unloaded.
    Ok(Box::leak(Box::new(unsafe { Library::new(DRIVER) }?)))
}

pub fn list(answer: &mut Answer) -> Result<()> {
    let (driver, mut count) = (load()?, 0);
    call!(driver, cuDriverGetVersion(&mut answer.version => &mut u32));
    call!(driver, cuInit(0 => u32));
    call!(driver, cuDeviceGetCount(&mut count => &mut u32));
    for device in 0..count {
        let mut name = [0; 256];
        call!(driver, cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => u32, device => u32));
        answer.devices.push(CStr::from_bytes_until_nul(&name)?.to_string_lossy().into());
    }
    Ok(())
}

pub fn work(device: u32) -> Result<()> {
    let (driver, mut context, mut module, mut function, mut address) = (load()?, 0, 0, 0, 0);
    call!(driver, cuInit(0 => u32));
    call!(driver, cuDevicePrimaryCtxRetain(&mut context => &mut usize, device => u32));
    call!(driver, cuCtxSetCurrent(context => usize));
    call!(driver, cuModuleLoadData(&mut module => &mut usize, PTX.as_ptr() => *const c_char));
    call!(driver, cuModuleGetFunction(&mut function => &mut usize, module => usize, c"add_one".as_ptr() => *const c_char));
    call!(driver, cuMemAlloc_v2(&mut address => &mut u64, BYTES => usize));
    let (mut floats, arguments) = ([0u8; BYTES], [&raw const address]);
    call!(driver, cuMemcpyHtoD_v2(address => u64, floats.as_ptr() => *const u8, BYTES => usize));
    call!(driver, cuLaunchKernel(function => usize, 1 => u32, 1 => u32, 1 => u32, FLOATS as u32 => u32, 1 => u32, 1 => u32,
        0 => u32, 0 => usize, arguments.as_ptr() => *const *const u64, 0 => usize));
    call!(driver, cuMemcpyDtoH_v2(floats.as_mut_ptr() => *mut u8, address => u64, BYTES => usize));
    check_floats(&floats)
}
