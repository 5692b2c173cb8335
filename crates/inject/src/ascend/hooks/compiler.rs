//! CANN's run-time compiler, for build diagnostics.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use foldhash::HashMap;
use protocol::probes::{BuildCall, Job, RuntimeBuild, Unit};

use super::noting;
use crate::ascend::api::*;
use crate::host::fork::PerProcess;
use crate::host::lock;
use crate::probes;

/// The errors of a program that reached the compiler: its options, compiling, linking and names.
const FAILURES: std::ops::RangeInclusive<i32> = 176_002..=176_007;

#[derive(Clone)]
struct Program {
    source: Vec<u8>,
    name: OsString,
    name_expressions: Vec<OsString>,
}

fn programs() -> MutexGuard<'static, HashMap<Opaque, Program>> {
    static PROGRAMS: PerProcess<Mutex<HashMap<Opaque, Program>>> = PerProcess::new();
    lock(PROGRAMS.get())
}

mod real {
    use super::*;

    real_functions! {
        fn aclrtcGetCompileLogSize(program: Opaque, size: Out<usize>) -> Status;
        fn aclrtcGetCompileLog(program: Opaque, log: Out<u8>) -> Status;
        fn aclrtcGetBinDataSize(program: Opaque, size: Out<usize>) -> Status;
        fn aclrtcGetBinData(program: Opaque, data: Out<u8>) -> Status;
    }
}

status_hooks! {
    |real, forward|

    fn aclrtcCreateProg(program: Out<Opaque>, source: Text, name: Text, count: i32, headers: Opaque, names: Opaque) {
        noting(forward(), |_| {
            let created = Program { source: text(source).into(), name: owned(name), name_expressions: Vec::new() };
            programs().insert(program.get()?, created)
        })
    }
    fn aclrtcAddNameExpr(program: Opaque, expression: Text) {
        noting(forward(), |_| programs().get_mut(&program).map(|it| it.name_expressions.push(owned(expression))))
    }
    fn aclrtcDestroyProg(program: Out<Opaque>) {
        noting(OK, |_| programs().remove(&program.get()?));
        forward()
    }
    fn aclrtcCompileProg(program: Opaque, count: i32, options: In<Text>) {
        let (started, status) = (Instant::now(), forward());
        noting(OK, |session| {
            let elapsed = started.elapsed();
            (FAILURES.contains(&status.0) || status == OK && session.settings.probes.keep_builds).then_some(())?;
            let Program { source, name, name_expressions } = programs().get(&program)?.clone();
            let options = options.items(count.max(0) as usize).map(owned).collect();
            let unit = Unit { code: source.into(), options, directory: probes::directory(), ..Unit::default() };
            let mut log = fetched(program, real::aclrtcGetCompileLogSize, real::aclrtcGetCompileLog);
            log.retain(|&byte| byte != 0);
            let output = (status == OK).then(|| fetched(program, real::aclrtcGetBinDataSize, real::aclrtcGetBinData));
            probes::submit::<()>(session, &Job::Built(RuntimeBuild {
                call: BuildCall::Aclrtc { name, name_expressions },
                units: vec![unit],
                status: status.0,
                elapsed,
                log: log.into(),
                output: output.unwrap_or_default().into(),
                environment: probes::environment(&["ASCEND_HOME_PATH", "ASCEND_OPP_PATH"]),
            }))
        });
        status
    }
}

fn owned(pointer: Text) -> OsString {
    OsString::from_vec(text(pointer).into())
}

/// The getters take no length, and a log's size may leave out its terminator.
fn fetched(
    program: Opaque,
    size: fn(Opaque, Out<usize>) -> Status,
    get: fn(Opaque, Out<u8>) -> Status,
) -> Vec<u8> {
    let Ok(size) = ask(|it| size(program, it)) else { return Vec::new() };
    let mut bytes = vec![0; size + 1];
    let is_read = get(program, Out::of_slice(&mut bytes)) == OK;
    bytes.truncate(if is_read { size } else { 0 });
    bytes
}
