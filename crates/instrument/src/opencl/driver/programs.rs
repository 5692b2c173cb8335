//! Builds programs.

use std::ffi::{CString, c_void};
use std::ptr::null;

use anyhow::{Result, ensure};
use opencl_sys as cl;
use protocol::probes::Form;

use super::{Driver, Handle, Sizes, Status, Text, check, list, made};
use crate::foreign::{call, terminated};

impl Driver {
    pub fn program(&self, form: Form, code: &[u8]) -> Result<Handle> {
        let Self { library, device, context, .. } = *self;
        // SAFETY: see `Driver`.
        made("the program", |status| unsafe {
            Ok(match form {
                Form::Source => {
                    call!(library, clCreateProgramWithSource(context => Handle, 1 => u32,
                    &terminated(code).as_ptr() => *const Text, null() => Sizes, status => Status) -> Handle)
                }
                Form::SpirV => call!(library, clCreateProgramWithIL(context => Handle,
                    code.as_ptr() => *const u8, code.len() => usize, status => Status) -> Handle),
                _ => {
                    call!(library, clCreateProgramWithBinary(context => Handle, 1 => u32, &device => *const Handle,
                    &code.len() => Sizes, &code.as_ptr() => *const *const u8, 0 => usize, status => Status) -> Handle)
                }
            })
        })
    }

    pub fn build(&self, form: Form, code: &[u8], options: &[u8]) -> Result<Handle> {
        let (program, options) = (self.program(form, code)?, terminated(options));
        // SAFETY: see `Driver`.
        self.built(program, unsafe {
            call!(self.library, clBuildProgram(program => Handle, 0 => u32, 0 => usize,
                options.as_ptr() => Text, 0 => usize, 0 => usize) -> i32)
        })
    }

    pub fn compile(
        &self,
        program: Handle,
        options: &[u8],
        headers: &[(CString, Handle)],
    ) -> Result<Handle> {
        let (names, headers): (Vec<_>, Vec<_>) =
            headers.iter().map(|it| (it.0.as_ptr(), it.1)).unzip();
        // SAFETY: see `Driver`.
        self.built(program, unsafe {
            call!(self.library, clCompileProgram(program => Handle, 0 => u32, 0 => usize,
                terminated(options).as_ptr() => Text, headers.len() as u32 => u32, list(&headers) => *const Handle,
                list(&names) => *const Text, 0 => usize, 0 => usize) -> i32)
        })
    }

    pub fn link(&self, inputs: &[Handle], options: &[u8]) -> Result<Handle> {
        let mut status = 0;
        // SAFETY: see `Driver`.
        let program = unsafe {
            call!(self.library, clLinkProgram(self.context => Handle, 1 => u32, &self.device => *const Handle,
                terminated(options).as_ptr() => Text, inputs.len() as u32 => u32, list(inputs) => *const Handle,
                0 => usize, 0 => usize, &mut status => Status) -> Handle)
        };
        self.built(program, status)
    }

    fn built(&self, program: Handle, status: i32) -> Result<Handle> {
        let mut log = vec![0u8; 1 << 20];
        if status != 0 && !program.0.is_null() {
            // SAFETY: see `Driver`.
            unsafe {
                call!(self.library, clGetProgramBuildInfo(program => Handle, self.device => Handle,
                    cl::CL_PROGRAM_BUILD_LOG => u32, log.len() => usize, log.as_mut_ptr() => *mut u8, 0 => usize) -> i32)
            };
        }
        let log = terminated(log);
        ensure!(
            status == 0,
            "the driver's compiler returned {status}: {}",
            log.to_string_lossy().trim()
        );
        Ok(program)
    }

    pub fn binary(&self, program: Handle) -> Result<Vec<u8>> {
        let query = |what, value: *mut c_void| {
            // SAFETY: see `Driver`. With one device, each answer is one word.
            check("the binary", unsafe {
                call!(self.library, clGetProgramInfo(program => Handle, what => u32,
                    size_of::<usize>() => usize, value => *mut c_void, 0 => usize) -> i32)
            })
        };
        let mut size = 0usize;
        query(cl::CL_PROGRAM_BINARY_SIZES, (&raw mut size).cast())?;
        let mut binary = vec![0u8; size];
        query(cl::CL_PROGRAM_BINARIES, [binary.as_mut_ptr()].as_mut_ptr().cast())?;
        Ok(binary)
    }
}
