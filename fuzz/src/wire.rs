//! What a process sends the controller: records, packets and bulk values.

use protocol::ascend::simulator::LogName;
use protocol::keep::Keep;
use protocol::packet::{self, Measurement, Reply, Request};
use protocol::pattern::NamePatterns;
use protocol::probes::Job;
use protocol::record::{Call, Execution, Grid, Record, Runtime, TaskKey, TransferKind, Work};
use protocol::settings::{ProfileSettings, Settings};
use protocol::{VERSION, bulk};
use store::simulator::{LogWriter, Spool};
use store::{Outcome, Run, RunFolder};

use crate::sample;

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)).collect()
}

/// One for each way in which times reach the controller.
pub fn record_seeds() -> Vec<Vec<u8>> {
    let grid = Grid { global: [4, 0, 0], local: [0; 3] };
    let work = Work::Kernel { kernel: 0, profile: 0, scope: 1, grid };
    let copy = Work::Transfer { kind: TransferKind::Fill, bytes: 64 };
    let (key, tid) = (|task| TaskKey { stream: 0, task }, 7);
    let launch = |task| Record::Submitted { key: key(task), tid, host_ns: 100 + task as u64, work };
    let definitions = [
        Record::Device { id: 0, runtime: Runtime::Ascend, index: 0, simulated: true, name: b"d" },
        Record::Kernel { id: 0, binary: 1, matched: true, name: b"_Z1kv" },
        Record::Label { id: 0, text: b"domain\0range" },
        Record::Scope { id: 1, outer: 0, label: 0 },
    ];
    let stream = || Record::Stream { id: 0, device: 0, number: 2 };
    let by_event = vec![
        stream(),
        launch(0),
        Record::Clock { stream: 0, device_ns: 900, host_before: 90, host_after: 110 },
        Record::Timed { key: key(1), start: 990, end: 999 },
        launch(1),
        Record::Timed { key: key(0), start: 950, end: 980 },
        Record::Range { label: 0, tid, start_ns: 50, end_ns: Some(500) },
        Record::Note(b"note"),
    ];
    let called = |id, call| Record::Called { id, tid, host_ns: 100, scope: 1, call };
    let by_call = vec![
        stream(),
        called(1, Call::Launch { kernel: 0, stream: 0, profile: 0 }),
        called(2, Call::Graph),
        Record::Refused { id: 3 },
        Record::Ran { id: 2, stream: 0, work, start: 200, end: 300 },
        Record::Ran { id: 4, stream: 0, work: copy, start: 300, end: 400 },
    ];
    let log = words(&sample("ascend/dump/duration.bin"));
    let log = Vec::from_iter(log.chunks(8).take(6).map(|it| [it[0], it[1], it[2]]));
    let execution = Execution { key: key(9), after_idle: true };
    let mut by_log = vec![
        Record::Chip { device: 0, chip_code: 5, counter_khz: 50_000 },
        stream(),
        Record::Counter { device: 0, ticks: log[0][1], host_before: 90, host_after: 95 },
        Record::Node { key: key(1), execution, tid, host_ns: 100, work },
        Record::Blocking { stream: 0, tid, start_ns: 10, end_ns: 20, work: copy },
        Record::LogLine { profile: 1, log: LogName { core: 0, unit: 1, kind: 0 }, line: b"l" },
    ];
    by_log.extend((23..29).map(launch));
    by_log.push(Record::TaskLog { device: 0, read_ns: 9_000_000, records: &log });
    let encoded = |records: Vec<Record>| {
        let words = definitions.iter().chain(&records).flat_map(|it| it.encode(<[u64]>::to_vec));
        words.flat_map(u64::to_le_bytes).collect()
    };
    [by_event, by_call, by_log].map(encoded).into()
}

/// Whatever the controller accepts, it stores so that it can be read.
pub fn check_records(input: &[u8]) {
    let parent = tempfile::tempdir().unwrap();
    let folder = RunFolder::create(parent.path(), Vec::new(), None).unwrap();
    let mut recorder =
        collect::Recorder::new(folder.new_part(0), LogWriter::new(Spool::of(folder.path())));
    recorder.add_all(&words(input));
    // Lines of logs are refused, as this run has no place for them.
    _ = recorder.finish();
    folder.close(Outcome::default()).unwrap();
    let summary = analysis::summarise(&Run::open(folder.path()).unwrap());
    assert!(!summary.failed, "{:?}", summary.notes);
}

/// Each is a body, without the version and the length.
pub fn packet_seeds() -> Vec<Vec<u8>> {
    let measurement = Measurement {
        samples_ns: vec![1, 1 << 40],
        reason: Some("why".into()),
        counters: vec![("cycles".into(), 1.0)],
        ..Measurement::default()
    };
    let mut profile = ProfileSettings::default();
    profile.selection.names = NamePatterns::parse(b"a*b|c").ok();
    let settings = Settings { profile: Some(profile), ..Settings::default() };
    let packets = [
        packet::encode(&Request::Hello { program: b"app".into(), rank: None }),
        packet::encode(&Request::Collected { profile: 1, measurement: Some(measurement.into()) }),
        packet::encode(&Reply::Welcome { part: 0, settings }),
        packet::encode(&Keep::Content { part: 0, buffer: 0, version: 0, block: 0..4 }),
        packet::encode(&Job::GaveUp { profile: 1, why: "why".into() }),
    ];
    packets.map(|it| it.unwrap().split_off(8)).into()
}

pub fn check_packet(body: &[u8]) {
    let whole = [[VERSION, body.len() as u32].map(u32::to_le_bytes).as_flattened(), body].concat();
    if let Ok(request) = packet::decode::<Request>(&whole[..]) {
        assert!(packet::encode(&request).unwrap().len() <= whole.len());
    }
    _ = (packet::decode::<Reply>(&whole[..]), packet::decode::<Request>(body));
    let mut file = bulk::Writer::in_memory().unwrap();
    file.add(&[body, &[0; 8]].concat()).unwrap();
    _ = bulk::read::<Job>(&file.0);
    if let Ok(Keep::Content { block, .. }) = bulk::read(&file.0) {
        assert!(bulk::read_block(&file.0, &block).unwrap_or_default().len() <= body.len() + 8);
    }
}
