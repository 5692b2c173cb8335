//! Hands instrumentation and build diagnostics to the controller, for every runtime.

use std::ffi::OsString;
use std::os::fd::AsFd;

use protocol::packet::{Reply, Request};
use protocol::probes::{Job, PATIENCE};
use protocol::socket::Connection;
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
    let (job, mut connection) =
        (blocks.finish(job).ok()?, Connection::open(&session.socket_name).ok()?);
    connection.send(&Request::Probe, Some(job.as_fd())).ok()?;
    connection.wait_up_to(PATIENCE).ok()?;
    connection.receive::<Reply>().ok()?;
    bulk::read(&connection.descriptor.take()?.into()).ok()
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
