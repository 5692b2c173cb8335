//! One request and one reply per connection, on an abstract Unix socket.
//!
//! The program keeps no descriptor between requests, so it may close, reuse or inherit any.

use std::fmt;
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketAddrUnix, SocketFlags, SocketType,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::packet::{self, Reply, Request};

/// How long either side waits for another that gives no sign of life.
const PATIENCE: Duration = Duration::from_secs(5);
/// The timeout of a system call.
const SLICE: Duration = Duration::from_millis(100);

pub fn listen(name: &str) -> io::Result<UnixListener> {
    UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?)
}

/// A request that has been sent.
pub struct Asked(Connection);

pub type Answer = (Reply, Option<OwnedFd>);

impl Asked {
    /// With the controller's `pulse`, a wait lasts as long as that goes on.
    pub fn new(
        name: &[u8],
        request: &Request,
        descriptor: Option<BorrowedFd>,
        pulse: Option<&'static AtomicU32>,
    ) -> io::Result<Self> {
        let connection = Connection::open(name, pulse)?;
        connection.send(request, descriptor).map(|()| Self(connection))
    }

    pub fn answer(self) -> io::Result<Answer> {
        let mut connection = self.0;
        let reply = connection.receive().or_else(|cause| {
            if cause.kind() != io::ErrorKind::TimedOut {
                return Err(cause);
            }
            // From the shutdown on no reply can be sent, so both sides agree on whether one came.
            let _ = connection.send(&Request::GaveUp, None);
            connection.stream.shutdown(Shutdown::Read)?;
            connection.receive().map_err(|_| cause)
        });
        Ok((reply?, connection.descriptor))
    }
}

/// A connection to a process of the same user.
pub struct Connection {
    stream: UnixStream,
    pulse: Option<&'static AtomicU32>,
    pub peer_pid: u32,
    /// The descriptor that came with the last packet.
    pub descriptor: Option<OwnedFd>,
}

/// A peer of another user. Nothing is read from it or sent to it.
#[derive(Debug)]
pub struct Stranger {
    pub pid: u32,
    uid: u32,
    stream: UnixStream,
}

impl fmt::Display for Stranger {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "it belongs to user {}", self.uid)
    }
}

impl Connection {
    fn open(name: &[u8], pulse: Option<&'static AtomicU32>) -> io::Result<Self> {
        let socket =
            net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        let stream = UnixStream::from(socket);
        // This also bounds `connect`, which blocks while a stalled controller's backlog is full.
        stream.set_write_timeout(Some(SLICE))?;
        let address = SocketAddrUnix::new_abstract_name(name)?;
        patiently(pulse, || net::connect(&stream, &address))?;
        match Self::with_same_user(stream)? {
            Ok(connection) => Ok(Self { pulse, ..connection }),
            Err(stranger) => {
                // It hangs up once it has seen whether this process is one of its program's.
                patiently(None, || net::recv(&stranger.stream, &mut [0], RecvFlags::PEEK))?;
                Err(io::Error::other(stranger.to_string()))
            }
        }
    }

    pub fn with_same_user(stream: UnixStream) -> io::Result<Result<Self, Stranger>> {
        let peer = net::sockopt::socket_peercred(&stream)?;
        let pid = peer.pid.as_raw_pid() as u32;
        stream.set_read_timeout(Some(SLICE))?;
        stream.set_write_timeout(Some(SLICE))?;
        Ok(match peer.uid == rustix::process::geteuid() {
            true => Ok(Self { stream, pulse: None, peer_pid: pid, descriptor: None }),
            false => Err(Stranger { pid, uid: peer.uid.as_raw(), stream }),
        })
    }

    pub fn send(&self, packet: &impl Serialize, descriptor: Option<BorrowedFd>) -> io::Result<()> {
        let bytes = packet::encode(packet)?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if descriptor.is_some() {
            control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
        }
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            // Without NOSIGNAL a dead controller would kill the program.
            let sent = patiently(self.pulse, || {
                net::sendmsg(&self.stream, &[IoSlice::new(rest)], &mut control, SendFlags::NOSIGNAL)
            })?;
            control.clear();
            rest = &rest[sent..];
        }
        Ok(())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        packet::decode(self)
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let buffers = &mut [IoSliceMut::new(buffer)];
        let received = patiently(self.pulse, || {
            net::recvmsg(&self.stream, buffers, &mut control, RecvFlags::CMSG_CLOEXEC)
        })?;
        if let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = control.drain().next() {
            self.descriptor = descriptors.next();
        }
        Ok(received.bytes)
    }
}

/// The program's signals do not start the wait anew, and time spent under Ctrl-Z does not count.
fn patiently<T>(
    pulse: Option<&AtomicU32>,
    mut call: impl FnMut() -> rustix::io::Result<T>,
) -> io::Result<T> {
    let beat = || pulse.map(|it| it.load(Relaxed));
    let (mut last_beat, mut silence) = (beat(), Duration::ZERO);
    while silence < PATIENCE {
        let began = Instant::now();
        match call() {
            Err(Errno::INTR | Errno::AGAIN) => silence += began.elapsed().min(SLICE),
            result => return Ok(result?),
        }
        if std::mem::replace(&mut last_beat, beat()) != last_beat {
            silence = Duration::ZERO;
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}
