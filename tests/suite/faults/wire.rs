//! Damaged packets and rings.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::Path;
use std::process::Child;

use protocol::VERSION;
use protocol::packet::{self, Request};
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::harness::*;

/// `paced` after its first 10 launches. It ends with its stdin.
pub struct UnderWay {
    pub controller: Child,
    pub socket: String,
    pub library: String,
    pub pid: String,
}

impl UnderWay {
    pub fn start(output: &Path) -> Self {
        let script = "echo $KERNSCOPE_SOCKET; echo ${LD_PRELOAD##*:}; exec \"$0\"";
        let program = Program::opencl("paced").on_null_driver().in_script(script);
        let mut controller = program.start_under(&["trace"], output);
        let mut lines = BufReader::new(controller.stdout.as_mut().unwrap()).lines();
        let [socket, library, pid] = [(); 3].map(|()| lines.next().unwrap().unwrap());
        Self { controller, socket, library, pid }
    }

    /// Gives all that the controller answers.
    pub fn send(&self, bytes: &[u8]) -> Vec<u8> {
        let address = SocketAddr::from_abstract_name(&self.socket).unwrap();
        let (mut stream, mut answer) = (UnixStream::connect_addr(&address).unwrap(), Vec::new());
        // It may have hung up already.
        let _ = stream.write_all(bytes).and_then(|()| stream.shutdown(Shutdown::Write));
        let _ = stream.read_to_end(&mut answer);
        answer
    }
}

#[test]
fn a_damaged_packet_is_named_and_costs_no_launch_and_little_memory() {
    let output = tempfile::tempdir().unwrap();
    let run = UnderWay::start(output.path());
    let cap = Rlimit { current: Some(256 << 20), maximum: Some(256 << 20) };
    prlimit(Some(Pid::from_child(&run.controller)), Resource::Data, cap).unwrap();
    let whole = packet::encode(&Request::OpenDevice { device: 0 }).unwrap();
    assert!(!run.send(&whole).is_empty());

    let headed = |length: u32, body: &[u8]| {
        [[VERSION, length].map(u32::to_le_bytes).as_flattened(), body].concat()
    };
    // `Collected`, with no samples and a reason that is said to have 4 GB.
    let boastful = [5, 1, 1, 0, 1, 252, 255, 255, 255, 255];
    let packets = [
        (whole[..9].into(), ""),
        (headed(1 << 30, &[0; 99]), ""),
        (b"GET / HTTP/1.1".into(), "it speaks protocol"),
        (headed(u32::MAX, &[]), "past the limit"),
        (headed(1, &[99]), "variant index"),
        (headed(10, &boastful), "LimitExceeded"),
    ];
    assert!(packets.iter().all(|(bytes, _)| run.send(bytes).is_empty()));
    let (finished, report) = (finish(run.controller), report(output.path()));
    assert!(finished.status == 1 && finished.stdout == "done\n", "{finished:?}");
    assert!(packets.iter().all(|(_, told)| finished.stderr.contains(told)), "{finished:?}");
    assert!(report["partial"] == true && report["kernels"][0]["launches"] == 10);
}

#[test]
fn a_program_that_overwrites_its_rings_runs_on_and_is_told() {
    for mode in MODES {
        let run = Program::opencl("scribbles").on_null_driver().under(mode);
        assert!(run.finished.stdout == "done\n" && run.report["exit_status"] == 0);
        assert!(run.notes().contains("overwrote the memory"), "{:?}", run.finished);
    }
}
