//! The calls of CANN's runtime that one launch needs.

use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use protocol::ascend::simulator::RUNTIME_LIBRARY;

use crate::config::Mode;

const LIBRARY: &str = "libruntime.so";
const HOST_TO_DEVICE: u32 = 1;
const DEVICE_TO_HOST: u32 = 2;
const DEVICE_TO_DEVICE: u32 = 3;

/// One device, and a stream on it.
pub struct Device {
    library: &'static Library,
    id: i32,
    stream: usize,
}

pub enum Kernel {
    ByKey { binary: usize, key: u64 },
    ByStub(*mut c_char),
}

#[repr(C)]
struct DevBinary(u32, u32, *const u8, usize);

/// Arguments, their size, and fields that stay 0.
#[repr(C)]
struct ArgsEx(*const u64, usize, u32, [u32; 5]);

/// Calls a function that returns a status. Each use states the parameters' types.
macro_rules! call {
    ($device:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: these are the function's parameters, and each pointer is to live memory of the
        // size that is passed with it.
        let function = unsafe { $device.library.get::<extern "C" fn($($type),*) -> i32>(stringify!($name)) };
        function.map_err(anyhow::Error::from).and_then(|function| {
            let status = function($($argument),*);
            ensure!(status == 0, "{} failed with error {status}", stringify!($name));
            Ok(())
        })
    }};
}

fn load(name: &str) -> Result<&'static Library> {
    let installed =
        std::env::var_os("ASCEND_HOME_PATH").map(|home| Path::new(&home).join("lib64").join(name));
    // SAFETY: this is the vendor's runtime, which is made to be loaded. It is never unloaded.
    let load = |path: PathBuf| unsafe { Library::new(path) };
    let library = load(name.into())
        .or_else(|cause| installed.filter(|it| it.exists()).map_or(Err(cause), load));
    let library =
        library.context("CANN's runtime cannot be loaded; source its set_env.sh first")?;
    Ok(Box::leak(Box::new(library)))
}

/// The chip of each device. The runtime has one name for them all.
pub fn chips() -> Result<Vec<String>> {
    struct Runtime {
        library: &'static Library,
    }
    let (runtime, mut count, mut name) = (Runtime { library: load(LIBRARY)? }, 0, [0; 256]);
    call!(runtime, rtGetDeviceCount(&raw mut count => *mut u32))?;
    call!(runtime, rtGetSocVersion(name.as_mut_ptr() => *mut u8, 255 => u32))?;
    Ok(vec![CStr::from_bytes_until_nul(&name)?.to_string_lossy().into(); count as usize])
}

impl Device {
    /// The simulator has only device 0.
    pub fn open(mode: Mode, id: i32) -> Result<Self> {
        let (name, id) = if mode == Mode::Simulator { (RUNTIME_LIBRARY, 0) } else { (LIBRARY, id) };
        let mut device = Self { library: load(name)?, id, stream: 0 };
        call!(device, rtSetDevice(id => i32)).with_context(|| format!("cannot use device {id}"))?;
        call!(device, rtStreamCreate(&raw mut device.stream => *mut usize, 0 => i32))?;
        Ok(device)
    }

    /// Zeros. Kernels work in units of 32 bytes, and may touch one more.
    pub fn padded(&self, bytes: u64) -> Result<u64> {
        let (mut address, bytes) = (0, (bytes / 32).saturating_add(2).saturating_mul(32));
        call!(self, rtMalloc(&raw mut address => *mut u64, bytes => u64, 0 => u32, 0 => u16))
            .with_context(|| format!("cannot allocate {bytes} bytes"))?;
        call!(self, rtMemset(address => u64, bytes => u64, 0 => u32, bytes => u64))
            .map(|()| address)
    }

    pub fn write(&self, to: u64, from: &[u8]) -> Result<()> {
        let size = from.len();
        call!(self, rtMemcpy(to => u64, size => usize, from.as_ptr() => *const u8, size => usize, HOST_TO_DEVICE => u32))
    }

    pub fn read(&self, to: &mut [u8], from: u64) -> Result<()> {
        let size = to.len();
        call!(self, rtMemcpy(to.as_mut_ptr() => *mut u8, size => usize, from => u64, size => usize, DEVICE_TO_HOST => u32))
    }

    pub fn copy_on_stream(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        call!(self, rtMemcpyAsync(to => u64, bytes => u64, from => u64, bytes => u64, DEVICE_TO_DEVICE => u32, self.stream => usize))?;
        call!(self, rtStreamSynchronize(self.stream => usize))
    }

    pub fn ffts_address(&self) -> Result<u64> {
        let (mut address, mut length) = (0, 0);
        call!(self, rtGetC2cCtrlAddr(&raw mut address => *mut u64, &raw mut length => *mut u32))
            .map(|()| address)
    }

    /// The runtime keeps pointers to the image, and to the name.
    pub fn load(&self, magic: u32, image: Vec<u8>, name: &str, key: Option<u64>) -> Result<Kernel> {
        let image = image.leak();
        let (binary, mut handle) = (DevBinary(magic, 0, image.as_ptr(), image.len()), 0);
        let (binary, found) = (&raw const binary, &raw mut handle);
        if let Some(key) = key {
            call!(self, rtRegisterAllKernel(binary => *const DevBinary, found => *mut usize))
                .context("the kernel object was refused")?;
            return Ok(Kernel::ByKey { binary: handle, key });
        }
        let stub = CString::new(name)?.into_raw();
        call!(self, rtDevBinaryRegister(binary => *const DevBinary, found => *mut usize))
            .context("the kernel object was refused")?;
        call!(self, rtFunctionRegister(handle => usize, stub => *mut c_char, stub => *mut c_char, stub => *mut c_char, 0 => u32))
            .with_context(|| format!("the kernel object has no kernel_name {name:?}"))?;
        Ok(Kernel::ByStub(stub))
    }

    pub fn run(&self, kernel: &Kernel, blocks: u32, arguments: &[u64]) -> Result<()> {
        let (words, size, stream) =
            (arguments.as_ptr(), size_of_val(arguments) as u32, self.stream);
        match *kernel {
            Kernel::ByKey { binary, key } => {
                let arguments = ArgsEx(words, 0, size, [0; 5]);
                call!(self, rtKernelLaunchWithHandleV2(binary => usize, key => u64, blocks => u32, &raw const arguments => *const ArgsEx, 0 => usize, stream => usize, 0 => usize))
                    .with_context(|| format!("cannot launch the kernel with tiling_key {key}"))?;
            }
            Kernel::ByStub(stub) => {
                call!(self, rtKernelLaunch(stub => *mut c_char, blocks => u32, words => *const u64, size => u32, 0 => usize, stream => usize))?;
            }
        }
        call!(self, rtStreamSynchronize(stream => usize)).context("the kernel failed")
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let _ = call!(self, rtStreamDestroy(self.stream => usize));
        let _ = call!(self, rtDeviceReset(self.id => i32));
    }
}
