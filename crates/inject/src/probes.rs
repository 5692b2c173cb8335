//! Hands instrumentation, build diagnostics and memory to the controller, for every runtime.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsFd;

use protocol::bulk::Block;
use protocol::keep::Keep;
use protocol::packet::Request;
use protocol::probes::Job;
use protocol::socket::Answer;
use protocol::{DeserializeOwned, bulk};

use crate::session::Session;

/// `None` if the controller is gone or stalled.
pub fn submit<T: DeserializeOwned>(session: &Session, job: &Job) -> Option<T> {
    submit_with(session, bulk::Writer::in_memory().ok()?, job)
}

/// For a job that refers to these blocks.
pub fn submit_with<T: DeserializeOwned>(
    session: &Session,
    blocks: bulk::Writer,
    job: &Job,
) -> Option<T> {
    exchange(session, &Request::Probe, blocks.finish(job).ok()?)
}

pub fn keep<T: DeserializeOwned>(session: &Session, what: &Keep) -> Option<T> {
    exchange(session, &Request::Keep, bulk::write(what).ok()?)
}

pub fn keep_bytes<T: DeserializeOwned>(
    session: &Session,
    bytes: &[u8],
    what: impl FnOnce(Block) -> Keep,
) -> Option<T> {
    let mut blocks = bulk::Writer::in_memory().ok()?;
    let what = what(blocks.add(bytes).ok()?);
    exchange(session, &Request::Keep, blocks.finish(&what).ok()?)
}

/// Does `meanwhile` while the controller works.
pub fn submit_and<T: DeserializeOwned>(
    session: &Session,
    job: &Job,
    meanwhile: impl FnOnce(),
) -> Option<T> {
    let job = bulk::write(job).ok()?;
    answer(session.request_with(&Request::Probe, Some(job.as_fd()), meanwhile))
}

fn exchange<T: DeserializeOwned>(session: &Session, request: &Request, value: File) -> Option<T> {
    answer(session.request_with(request, Some(value.as_fd()), || ()))
}

fn answer<T: DeserializeOwned>(given: Option<Answer>) -> Option<T> {
    bulk::read(&given?.1?.into()).ok()
}

pub fn directory() -> OsString {
    std::env::current_dir().unwrap_or_default().into()
}

/// The variables that find libraries, and those with one of these prefixes.
pub fn environment(prefixes: &[&str]) -> Vec<(OsString, OsString)> {
    let is_wanted = |name: &OsString| {
        let starts = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        name == "LD_LIBRARY_PATH" || prefixes.iter().any(starts)
    };
    std::env::vars_os().filter(|(name, _)| is_wanted(name)).collect()
}
