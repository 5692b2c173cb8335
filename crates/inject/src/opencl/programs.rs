//! What each program was built from, for instrumentation and for build diagnostics.

use std::ffi::{OsString, c_char};
use std::os::unix::ffi::OsStringExt;
use std::sync::Mutex;
use std::time::Instant;

use foldhash::HashMap;
use protocol::probes::{BuildCall, Bytes, Form, Job, OpenClPlace, RuntimeBuild, Unit};

use super::api::{self, BuildOf, Query};
use super::types::*;
use super::{devices, kernels};
use crate::host::fork::PerProcess;
use crate::host::guard::{lifted, shield};
use crate::host::{loader, lock};
use crate::probes;
use crate::session::{Session, session};

/// A built program's unit has no code here: the driver keeps that for as long as it matters.
static UNITS: PerProcess<Mutex<HashMap<Program, Vec<Unit>>>> = PerProcess::new();

const VARIABLES: &[&str] = &["OCL_ICD_", "OPENCL_", "POCL_"];

/// The parameters that the three build calls share.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub devices: In<'a, Device>,
    pub device_count: u32,
    pub options: In<'a, c_char>,
    /// It may release the program, and the build may go on after the call.
    pub callback: Address,
}

/// The headers of `clCompileProgram`.
pub type Headers<'a> = (u32, In<'a, Program>, In<'a, In<'a, c_char>>);

pub fn units(program: Program) -> Vec<Unit> {
    let mut units = lock(UNITS.get()).get(&program).cloned().unwrap_or(vec![Unit::default()]);
    if let [unit] = &mut units[..]
        && unit.code.is_empty()
    {
        (unit.form, unit.code) = code(program);
    }
    units
}

/// `clBuildProgram`, or with `headers`, `clCompileProgram`.
pub fn compile(
    program: Program,
    call: Call,
    headers: Option<Headers>,
    forward: impl FnOnce() -> Status,
) -> Status {
    let held = shield(|| {
        let session = session()?;
        kernels::rebuilt(program);
        let mut unit = Unit {
            options: vec![text(call.options)],
            directory: probes::directory(),
            ..Unit::default()
        };
        if let Some((count, programs, names)) = headers {
            let headers = names.items(count as usize).zip(programs.items(count as usize));
            unit.headers = headers.map(|(name, it)| (text(name), code(it).1)).collect();
            (unit.form, unit.code) = code(program);
        }
        let is_first = lock(UNITS.get()).is_empty();
        lock(UNITS.get()).insert(program, vec![unit]);
        if is_first && session.settings.probes.instrument {
            announce(session, program);
        }
        let retained = call.callback.0 != 0 && api::clRetainProgram(program) == OK;
        Some((session, retained.then(|| program.owned())))
    });
    let started = Instant::now();
    let status = lifted(forward);
    shield(|| {
        let (session, _retained) = held?;
        let kind = if headers.is_some() { BuildCall::Compile } else { BuildCall::Build };
        report(session, program, call, kind, || units(program), (status, started))
    });
    status
}

pub fn place(device: u32) -> OpenClPlace {
    let library = loader::file_of(c"clGetPlatformIDs").unwrap_or_default();
    OpenClPlace { library, environment: probes::environment(&[""]), device }
}

/// Lets the controller get ready for instrumented passes. Only on a CPU: elsewhere a second context
/// would hold device memory that the program may need.
fn announce(session: &Session, program: Program) -> Option<()> {
    let [device]: [Device; 1] = program.list(cl::CL_PROGRAM_DEVICES)?.try_into().ok()?;
    let is_cpu = device.get::<u64>(cl::CL_DEVICE_TYPE)? & cl::CL_DEVICE_TYPE_CPU != 0;
    let unit = units(program).pop().filter(|it| is_cpu && it.form != Form::Binary)?;
    let place = place(devices::define(session, device)?.index);
    probes::submit(session, &Job::BuildingOpenCl(place, unit))
}

pub fn link(
    (context, count, inputs): (Context, u32, In<Program>),
    call: Call,
    status: Out<Status>,
    real: impl FnOnce(Out<Status>) -> Program,
) -> Program {
    let (mut own_status, started) = (OK, Instant::now());
    let status = if status.is_null() { Out::of(&mut own_status) } else { status };
    let program = lifted(|| real(status));
    shield(|| {
        let (session, status) = (session()?, status.get().filter(|&it| reached_compiler(it))?);
        let (inputs, options) = (|| inputs.items(count as usize), text(call.options));
        let units: Vec<_> = inputs().flat_map(units).collect();
        if program.0 != 0 {
            kernels::linked(program, inputs(), options.as_encoded_bytes());
            lock(UNITS.get()).insert(program, units.clone());
        }
        let all = context.list(cl::CL_CONTEXT_DEVICES)?;
        let call = if call.device_count > 0 { call } else { call.on(&all) };
        let living = if call.callback.0 == 0 { program } else { Program(0) };
        let kind = |device| BuildCall::Link(device, options.clone());
        report(session, living, call, kind, || units.clone(), (status, started))
    });
    program
}

impl<'a> Call<'a> {
    fn on(self, devices: &'a [Device]) -> Self {
        Self { devices: In::of(devices), device_count: devices.len() as u32, ..self }
    }
}

fn reached_compiler(status: Status) -> bool {
    use cl::*;
    [OK, CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE]
        .into_iter()
        .chain([CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS])
        .any(|it| it == status)
}

/// One build for each device. `program` is null if it cannot be asked.
fn report(
    session: &Session,
    program: Program,
    call: Call,
    kind: impl Fn(u32) -> BuildCall,
    units: impl Fn() -> Vec<Unit>,
    (status, started): (Status, Instant),
) -> Option<()> {
    let elapsed = started.elapsed();
    let is_wanted = status != OK || session.settings.probes.keep_builds;
    (is_wanted && reached_compiler(status)).then_some(())?;
    let program = Some(program).filter(|it| it.0 != 0);
    let all: Vec<Device> =
        program.and_then(|it| it.list(cl::CL_PROGRAM_DEVICES)).unwrap_or_default();
    let call = if call.device_count > 0 { call } else { call.on(&all) };
    let devices: Vec<_> = call.devices.items(call.device_count as usize).collect();
    let is_built = |program: &Program| {
        let state = |&device| BuildOf(*program, device).get(cl::CL_PROGRAM_BUILD_STATUS);
        status == OK && devices.iter().all(|it| state(it) == Some(cl::CL_BUILD_SUCCESS))
    };
    let mut outputs =
        program.filter(is_built).map(kernels::binaries).unwrap_or_default().into_iter();
    for &device in if all.is_empty() { &devices } else { &all } {
        if !devices.contains(&device) {
            continue;
        }
        let log = program.and_then(|it| BuildOf(it, device).text(cl::CL_PROGRAM_BUILD_LOG));
        let build = RuntimeBuild {
            call: kind(devices::define(session, device)?.index),
            units: units(),
            status,
            elapsed,
            log: log.unwrap_or_default().into(),
            output: outputs.next().unwrap_or_default().into(),
            environment: probes::environment(VARIABLES),
        };
        probes::submit::<()>(session, &Job::Built(build));
    }
    Some(())
}

fn code(program: Program) -> (Form, Bytes) {
    let source = program.text(cl::CL_PROGRAM_SOURCE).filter(|it| !it.is_empty());
    let module = || program.list::<u8>(cl::CL_PROGRAM_IL).filter(|it| !it.is_empty());
    let (form, code) = (source.map(|it| (Form::Source, it)))
        .or_else(|| Some((Form::SpirV, module()?)))
        .unwrap_or_else(|| {
            (Form::Binary, kernels::binaries(program).into_iter().next().unwrap_or_default())
        });
    (form, code.into())
}

fn text(pointer: In<c_char>) -> OsString {
    OsString::from_vec(pointer.text().unwrap_or_default().to_bytes().into())
}
