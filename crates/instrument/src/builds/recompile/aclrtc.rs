//! Compiles through CANN's run-time compiler.

use std::ffi::{c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use libloading::Library;

use super::{Call, enter_directory};
use crate::foreign::{call, terminated};

type Program = *mut c_void;
type Text = *const c_char;

pub fn compile(call: &Call) -> Result<Vec<u8>> {
    let unit = call.units.first().context("there is nothing to compile")?;
    enter_directory(unit);
    let (source, name) = (terminated(&unit.code), terminated(call.name.as_bytes()));
    let texts: Vec<_> = unit.options.iter().map(|it| terminated(it.as_bytes())).collect();
    let options: Vec<_> = texts.iter().map(|it| it.as_ptr()).collect();
    let expressions =
        Vec::from_iter(call.name_expressions.iter().map(|it| terminated(it.as_bytes())));
    let (mut program, mut size) = (null_mut(), 0);
    // SAFETY: the library is made for being loaded. Each call has aclrtc's signature, and each
    // buffer the size that was asked for just before, with a byte more for the log's terminator.
    unsafe {
        let library = Box::leak(Box::new(Library::new("libacl_rtc.so")?));
        let status = call!(library, aclrtcCreateProg(&mut program => *mut Program, source.as_ptr() => Text,
            name.as_ptr() => Text, 0 => i32, 0 => usize, 0 => usize) -> i32);
        ensure!(status == 0, "aclrtcCreateProg returned {status}");
        for expression in &expressions {
            call!(library, aclrtcAddNameExpr(program => Program, expression.as_ptr() => Text) -> i32);
        }
        let status = call!(library, aclrtcCompileProg(program => Program, options.len() as i32 => i32,
            options.as_ptr() => *const Text) -> i32);
        call!(library, aclrtcGetCompileLogSize(program => Program, &mut size => *mut usize) -> i32);
        let mut log = vec![0u8; size + 1];
        call!(library, aclrtcGetCompileLog(program => Program, log.as_mut_ptr() => *mut u8) -> i32);
        eprint!("{}", terminated(log).to_string_lossy());
        ensure!(status == 0, "aclrtcCompileProg returned {status}");

        let status = call!(library, aclrtcGetBinDataSize(program => Program, &mut size => *mut usize) -> i32);
        ensure!(status == 0, "aclrtcGetBinDataSize returned {status}");
        let mut binary = vec![0u8; size];
        let status = call!(library, aclrtcGetBinData(program => Program, binary.as_mut_ptr() => *mut u8) -> i32);
        ensure!(status == 0, "aclrtcGetBinData returned {status}");
        Ok(binary)
    }
}
