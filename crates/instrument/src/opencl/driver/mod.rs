//! The OpenCL calls that our child processes make. Those are short-lived, so nothing is released.

mod memory;
mod programs;

use std::ffi::{CString, OsStr, c_char, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use opencl_sys as cl;

pub use self::memory::Allocation;
use crate::foreign::{call, terminated};

/// Of any kind. The driver checks that.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Handle(*mut c_void);

const NONE: Handle = Handle(null_mut());

type Status = *mut i32;
type Text = *const c_char;
type Sizes = *const usize;

/// In each unsafe block below, a call has OpenCL's signature, and each pointer is null or has the
/// room that is stated beside it. Copies block, and a kernel is waited for.
pub struct Driver {
    library: &'static Library,
    device: Handle,
    context: Handle,
    queue: Handle,
}

impl Handle {
    pub fn address(self) -> usize {
        self.0 as usize
    }
}

fn check(what: &str, status: i32) -> Result<()> {
    ensure!(status == 0, "the driver refused {what}, with error {status}");
    Ok(())
}

fn made(what: &str, make: impl FnOnce(Status) -> Result<Handle>) -> Result<Handle> {
    let mut status = 0;
    let handle = make(&mut status)?;
    check(what, status).map(|()| handle)
}

/// Null if empty.
fn list<T>(items: &[T]) -> *const T {
    if items.is_empty() { null() } else { items.as_ptr() }
}

/// The loader's library, and the devices of all platforms.
fn devices(loader: &OsStr) -> Result<(&'static Library, Vec<Handle>)> {
    const ROOM: u32 = 256;
    let (mut found, mut count, mut devices) = ([NONE; ROOM as usize], 0, Vec::new());
    // SAFETY: the loader is made for being loaded. For the calls, see `Driver`.
    unsafe {
        let library = &*Box::leak(Box::new(Library::new(loader)?));
        call!(library, clGetPlatformIDs(ROOM => u32, found.as_mut_ptr() => *mut Handle, &mut count => *mut u32) -> i32);
        for platform in found.into_iter().take(std::mem::take(&mut count) as usize) {
            call!(library, clGetDeviceIDs(platform => Handle, cl::CL_DEVICE_TYPE_ALL => u64, ROOM => u32,
                found.as_mut_ptr() => *mut Handle, &mut count => *mut u32) -> i32);
            devices.extend(found.into_iter().take(std::mem::take(&mut count) as usize));
        }
        Ok((library, devices))
    }
}

impl Driver {
    pub const LOADER: &str = "libOpenCL.so.1";

    /// The name and the driver of each device, which this does not open.
    pub fn describe_all() -> Result<Vec<String>> {
        let (library, devices) = devices(Self::LOADER.as_ref())?;
        let describe = |device| {
            let closed = Self { library, device, context: NONE, queue: NONE };
            let version = closed.text(cl::CL_DRIVER_VERSION).unwrap_or_default();
            let name = closed.name().unwrap_or_default();
            format!("{}, driver {}", name.to_string_lossy(), version.to_string_lossy())
        };
        Ok(devices.into_iter().map(describe).collect())
    }

    /// Devices are numbered across platforms.
    pub fn open(loader: &OsStr, index: usize) -> Result<Self> {
        let (library, devices) = devices(loader)?;
        let device =
            *devices.get(index).with_context(|| format!("there is no OpenCL device {index}"))?;
        // SAFETY: see `Driver`.
        unsafe {
            let context = made("a context", |status| {
                Ok(call!(library, clCreateContext(0 => usize, 1 => u32,
                &device => *const Handle, 0 => usize, 0 => usize, status => Status) -> Handle))
            })?;
            let queue = made("a queue", |status| {
                Ok(call!(library, clCreateCommandQueue(context => Handle,
                device => Handle, cl::CL_QUEUE_PROFILING_ENABLE => u64, status => Status) -> Handle))
            })?;
            Ok(Self { library, device, context, queue })
        }
    }

    /// A number of up to 8 bytes, or 0.
    pub fn number(&self, what: u32) -> usize {
        let mut bytes = [0; 8];
        let _ = self.device_info(what, &mut bytes);
        usize::from_le_bytes(bytes)
    }

    pub fn name(&self) -> Result<CString> {
        self.text(cl::CL_DEVICE_NAME)
    }

    fn text(&self, what: u32) -> Result<CString> {
        let mut bytes = [0; 1024];
        self.device_info(what, &mut bytes).map(|()| terminated(bytes))
    }

    fn device_info(&self, what: u32, value: &mut [u8]) -> Result<()> {
        // SAFETY: see `Driver`.
        check("a query", unsafe {
            call!(self.library, clGetDeviceInfo(self.device => Handle, what => u32, value.len() => usize,
                value.as_mut_ptr() => *mut u8, 0 => usize) -> i32)
        })
    }

    pub fn kernel(&self, program: Handle, name: &str) -> Result<Handle> {
        // SAFETY: see `Driver`.
        made("the kernel", |status| unsafe {
            Ok(
                call!(self.library, clCreateKernel(program => Handle, terminated(name).as_ptr() => Text, status => Status) -> Handle),
            )
        })
    }

    pub fn argument_count(&self, kernel: Handle) -> Result<u32> {
        let mut count = 0;
        // SAFETY: see `Driver`.
        let status = unsafe {
            call!(self.library, clGetKernelInfo(kernel => Handle, cl::CL_KERNEL_NUM_ARGS => u32, 4 => usize,
                &mut count => *mut u32, 0 => usize) -> i32)
        };
        check("a query", status).map(|()| count)
    }

    /// Drivers tell it for a source that was built with `-cl-kernel-arg-info`.
    pub fn argument_type(&self, kernel: Handle, index: u32) -> Result<String> {
        let mut name = [0; 256];
        // SAFETY: see `Driver`.
        let status = unsafe {
            call!(self.library, clGetKernelArgInfo(kernel => Handle, index => u32, cl::CL_KERNEL_ARG_TYPE_NAME => u32,
                name.len() => usize, name.as_mut_ptr() => *mut u8, 0 => usize) -> i32)
        };
        check("a query", status).map(|()| terminated(name).to_string_lossy().into())
    }

    /// Without a `value`, for local memory or a null buffer.
    pub fn set(&self, kernel: Handle, index: usize, size: usize, value: &[u8]) -> Result<()> {
        assert!(value.is_empty() || value.len() == size);
        // SAFETY: see `Driver`.
        check("an argument", unsafe {
            call!(self.library, clSetKernelArg(kernel => Handle, index as u32 => u32, size => usize, list(value) => *const u8) -> i32)
        })
    }

    pub fn set_handle(&self, kernel: Handle, index: usize, handle: Handle) -> Result<()> {
        self.set(kernel, index, size_of::<Handle>(), &handle.address().to_ne_bytes())
    }

    /// `all` are the allocations that it may reach from there.
    pub fn set_svm(
        &self,
        kernel: Handle,
        index: usize,
        address: usize,
        all: &[usize],
    ) -> Result<()> {
        // SAFETY: see `Driver`.
        check("an argument", unsafe {
            call!(self.library, clSetKernelExecInfo(kernel => Handle, cl::CL_KERNEL_EXEC_INFO_SVM_PTRS => u32,
                size_of_val(all) => usize, all.as_ptr() => Sizes) -> i32);
            call!(self.library, clSetKernelArgSVMPointer(kernel => Handle, index as u32 => u32, address => usize) -> i32)
        })
    }

    pub fn sampler(&self, [normalised, addressing, filter]: [u32; 3]) -> Result<Handle> {
        // SAFETY: see `Driver`.
        made("a sampler", |status| unsafe {
            Ok(
                call!(self.library, clCreateSampler(self.context => Handle, normalised => u32, addressing => u32,
                filter => u32, status => Status) -> Handle),
            )
        })
    }

    /// `offset` and `local` may be empty. Gives the device's duration.
    pub fn run(&self, kernel: Handle, [offset, global, local]: [&[usize]; 3]) -> Result<u64> {
        assert!([offset, local].iter().all(|it| it.is_empty() || it.len() == global.len()));
        let (Self { library, queue, .. }, mut event, mut times) = (self, NONE, [0u64; 2]);
        // SAFETY: see `Driver`.
        unsafe {
            check(
                "the launch",
                call!(library, clEnqueueNDRangeKernel(*queue => Handle, kernel => Handle,
                global.len() as u32 => u32, list(offset) => Sizes, list(global) => Sizes, list(local) => Sizes,
                0 => u32, 0 => usize, &mut event => *mut Handle) -> i32),
            )?;
            check(
                "to finish the launch",
                call!(library, clWaitForEvents(1 => u32, &event => *const Handle) -> i32),
            )?;
            for (what, time) in [cl::CL_PROFILING_COMMAND_START, cl::CL_PROFILING_COMMAND_END]
                .into_iter()
                .zip(&mut times)
            {
                check(
                    "the launch's time",
                    call!(library, clGetEventProfilingInfo(event => Handle, what => u32,
                    8 => usize, time => *mut u64, 0 => usize) -> i32),
                )?;
            }
        }
        Ok(times[1].saturating_sub(times[0]))
    }
}
