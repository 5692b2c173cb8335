//! Builds, compiles or links through the OpenCL driver.

use std::ffi::{c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use protocol::probes::{Form, Unit};

use super::{Call, call, enter_directory, terminated};

type Handle = *mut c_void;
type Status = *mut i32;

const ALL_DEVICES: u64 = 0xffff_ffff;
const BINARY_SIZES: u32 = 0x1165;
const BINARIES: u32 = 0x1166;
const BUILD_LOG: u32 = 0x1183;

struct Driver {
    library: &'static Library,
    device: Handle,
    context: Handle,
}

pub fn compile(call: &Call) -> Result<Vec<u8>> {
    let driver = Driver::open(call.device)?;
    let first = call.units.first().context("there is nothing to compile")?;
    driver.binary(match call.function.as_str() {
        "clBuildProgram" => driver.build(first)?,
        "clCompileProgram" => driver.compile(first)?,
        _ => driver.link(call)?,
    })
}

impl Driver {
    /// Devices are numbered across platforms.
    fn open(index: usize) -> Result<Self> {
        const ROOM: u32 = 256;
        let (mut list, mut count, mut devices) = ([null_mut(); ROOM as usize], 0, Vec::new());
        // SAFETY: the loader is made for being loaded. Here and below, each call has OpenCL's
        // signature, and each pointer is null or has the room that is stated beside it.
        unsafe {
            let library = Box::leak(Box::new(Library::new("libOpenCL.so.1")?));
            call!(library, clGetPlatformIDs(ROOM => u32, list.as_mut_ptr() => *mut Handle, &mut count => *mut u32) -> i32);
            for platform in list.into_iter().take(std::mem::take(&mut count) as usize) {
                call!(library, clGetDeviceIDs(platform => Handle, ALL_DEVICES => u64, ROOM => u32,
                    list.as_mut_ptr() => *mut Handle, &mut count => *mut u32) -> i32);
                devices.extend(list.into_iter().take(std::mem::take(&mut count) as usize));
            }
            let device = *devices
                .get(index)
                .with_context(|| format!("there is no OpenCL device {index}"))?;
            let context = call!(library, clCreateContext(0 => usize, 1 => u32, &device => *const Handle,
                0 => usize, 0 => usize, null_mut() => Status) -> Handle);
            ensure!(!context.is_null(), "the driver made no context");
            Ok(Self { library, device, context })
        }
    }

    fn create(&self, form: Form, code: &[u8]) -> Result<Handle> {
        let Self { library, device, context } = *self;
        let (source, mut status) = (terminated(code), 0);
        // SAFETY: as in `open`.
        let program = unsafe {
            match form {
                Form::Source => {
                    call!(library, clCreateProgramWithSource(context => Handle, 1 => u32,
                    &source.as_ptr() => *const *const c_char, null() => *const usize, &mut status => Status) -> Handle)
                }
                Form::SpirV => call!(library, clCreateProgramWithIL(context => Handle,
                    code.as_ptr() => *const u8, code.len() => usize, &mut status => Status) -> Handle),
                _ => {
                    call!(library, clCreateProgramWithBinary(context => Handle, 1 => u32, &device => *const Handle,
                    &code.len() => *const usize, &code.as_ptr() => *const *const u8, null_mut() => Status,
                    &mut status => Status) -> Handle)
                }
            }
        };
        ensure!(status == 0, "the driver refused the program, with error {status}");
        Ok(program)
    }

    fn build(&self, unit: &Unit) -> Result<Handle> {
        enter_directory(unit);
        let (program, options) = (self.create(unit.form, &unit.code)?, options(unit));
        // SAFETY: as in `open`.
        let status = unsafe {
            call!(self.library, clBuildProgram(program => Handle, 0 => u32, 0 => usize,
                options.as_ptr() => *const c_char, 0 => usize, 0 => usize) -> i32)
        };
        self.checked(program, status)
    }

    fn compile(&self, unit: &Unit) -> Result<Handle> {
        enter_directory(unit);
        let (program, options) = (self.create(unit.form, &unit.code)?, options(unit));
        if unit.form == Form::Binary {
            return Ok(program);
        }
        let headers = unit.headers.iter().map(|it| self.create(Form::Source, &it.1));
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let texts: Vec<_> = unit.headers.iter().map(|it| terminated(it.0.as_bytes())).collect();
        let names: Vec<_> = texts.iter().map(|it| it.as_ptr()).collect();
        let lists =
            if headers.is_empty() { (null(), null()) } else { (headers.as_ptr(), names.as_ptr()) };
        // SAFETY: as in `open`.
        let status = unsafe {
            call!(self.library, clCompileProgram(program => Handle, 0 => u32, 0 => usize,
                options.as_ptr() => *const c_char, headers.len() as u32 => u32, lists.0 => *const Handle,
                lists.1 => *const *const c_char, 0 => usize, 0 => usize) -> i32)
        };
        self.checked(program, status)
    }

    fn link(&self, call: &Call) -> Result<Handle> {
        let inputs = call.units.iter().map(|it| self.compile(it)).collect::<Result<Vec<_>>>()?;
        let (options, mut status) = (terminated(call.link_options.as_bytes()), 0);
        // SAFETY: as in `open`.
        let program = unsafe {
            call!(self.library, clLinkProgram(self.context => Handle, 1 => u32, &self.device => *const Handle,
                options.as_ptr() => *const c_char, inputs.len() as u32 => u32, inputs.as_ptr() => *const Handle,
                0 => usize, 0 => usize, &mut status => Status) -> Handle)
        };
        self.checked(program, status)
    }

    /// Prints the compiler's log.
    fn checked(&self, program: Handle, status: i32) -> Result<Handle> {
        let (mut log, mut size) = (Vec::<u8>::new(), 0);
        for _query in ["size", "text"].iter().filter(|_| !program.is_null()) {
            log.resize(size, 0);
            let text = if size == 0 { null_mut() } else { log.as_mut_ptr() };
            // SAFETY: as in `open`.
            unsafe {
                call!(self.library, clGetProgramBuildInfo(program => Handle, self.device => Handle,
                    BUILD_LOG => u32, log.len() => usize, text => *mut u8, &mut size => *mut usize) -> i32)
            };
        }
        eprint!("{}", terminated(log).to_string_lossy());
        ensure!(status == 0, "the compiler returned {status}");
        Ok(program)
    }

    fn binary(&self, program: Handle) -> Result<Vec<u8>> {
        let query = |what, value: *mut c_void| {
            // SAFETY: as in `open`. With one device, each answer is one word.
            let status = unsafe {
                call!(self.library, clGetProgramInfo(program => Handle, what => u32,
                    size_of::<usize>() => usize, value => *mut c_void, 0 => usize) -> i32)
            };
            ensure!(status == 0, "the driver gave no binary, with error {status}");
            Ok(())
        };
        let mut size = 0usize;
        query(BINARY_SIZES, (&raw mut size).cast())?;
        let mut binary = vec![0u8; size];
        query(BINARIES, [binary.as_mut_ptr()].as_mut_ptr().cast())?;
        Ok(binary)
    }
}

fn options(unit: &Unit) -> std::ffi::CString {
    terminated(unit.options.join(" ".as_ref()).as_bytes())
}
