//! One request and one reply per connection, on an abstract Unix socket.
//!
//! The program keeps no descriptor between requests, so it may close, reuse or inherit any.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketAddrUnix, SocketFlags, SocketType,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::packet;

/// How long either side waits for the other.
const TIMEOUT: Duration = Duration::from_secs(5);

pub fn listen(name: &str) -> io::Result<UnixListener> {
    UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?)
}

/// A connection to a process of the same user.
pub struct Connection {
    stream: UnixStream,
    pub peer_pid: u32,
    /// The descriptor that came with the last packet.
    pub descriptor: Option<OwnedFd>,
}

impl Connection {
    pub fn open(name: &[u8]) -> io::Result<Self> {
        let socket =
            net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        let stream = UnixStream::from(socket);
        // This also bounds `connect`, which blocks while a stalled controller's backlog is full.
        stream.set_write_timeout(Some(TIMEOUT))?;
        let address = SocketAddrUnix::new_abstract_name(name)?;
        retry_on_intr(|| net::connect(&stream, &address))?;
        Self::with_same_user(stream)
    }

    pub fn with_same_user(stream: UnixStream) -> io::Result<Self> {
        let peer = net::sockopt::socket_peercred(&stream)?;
        if peer.uid != rustix::process::geteuid() {
            return Err(io::Error::other(format!("it belongs to user {}", peer.uid.as_raw())));
        }
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        Ok(Self { stream, peer_pid: peer.pid.as_raw_pid() as u32, descriptor: None })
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
            let sent = retry_on_intr(|| {
                net::sendmsg(&self.stream, &[IoSlice::new(rest)], &mut control, SendFlags::NOSIGNAL)
            })?;
            control.clear();
            rest = &rest[sent..];
        }
        Ok(())
    }

    /// A peer that dies still ends the wait.
    pub fn lift_time_limit(&self) -> io::Result<()> {
        self.stream.set_read_timeout(None)
    }

    /// For a reply that takes real work.
    pub fn wait_up_to(&self, limit: Duration) -> io::Result<()> {
        self.stream.set_read_timeout(Some(limit))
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
        let received = net::recvmsg(&self.stream, buffers, &mut control, RecvFlags::CMSG_CLOEXEC)?;
        if let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = control.drain().next() {
            self.descriptor = descriptors.next();
        }
        Ok(received.bytes)
    }
}
