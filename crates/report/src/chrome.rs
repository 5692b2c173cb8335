//! The timeline in Chrome's trace event format. The text that a site fixes is rendered once.

use std::io::{self, Write};
use std::rc::Rc;

use analysis::Summary;
use analysis::timeline::{self, Place, Placed, Sink, Subject, Track};
use serde_json::{Map, Value, json};
use store::{Device, Part, Run};

use crate::labels;

const CHUNK_BYTES: usize = 128 << 10;

struct Writer<'a, 'o> {
    out: &'o mut dyn Write,
    text: Vec<u8>,
    /// Times count from here, since a reader's doubles cannot hold a long uptime in nanoseconds.
    origin_ns: u64,
    prefix: &'static str,
    part: Option<&'a Part>,
    /// The viewer has two levels, so a part's threads are one process and each device another.
    groups: Vec<(Option<&'a Device>, usize)>,
    group_count: usize,
    /// The members of each site's events, and of each track's.
    sites: Vec<SiteText>,
    tracks: Vec<String>,
    flow_count: u64,
}

struct SiteText {
    members: String,
    is_mark: bool,
    has_bytes: bool,
}

pub fn timeline(summary: &Summary, run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let origin_ns = timeline::extent(run).start;
    let about = json!({
        "command": summary.command.join(" "),
        "origin_ns": origin_ns.to_string(),
        "simulated": summary.simulated,
        "notes": summary.notes.join(" "),
    });
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#)?;
    let (text, groups, sites, tracks) = Default::default();
    let mut writer = Writer {
        out,
        text,
        origin_ns,
        prefix: labels::warning(summary),
        part: None,
        groups,
        group_count: 0,
        sites,
        tracks,
        flow_count: 0,
    };
    timeline::lay_out(run, &mut writer)?;
    writer.text.extend(b"\n]}\n");
    writer.out.write_all(&writer.text)
}

impl<'a> Sink<'a> for Writer<'a, '_> {
    type Error = io::Error;

    fn part(&mut self, part: &'a Part) -> io::Result<()> {
        let text = |(work, subject, name): (_, _, Rc<str>)| {
            let (name, category) = (json!(*name), labels::category(subject));
            let mut members = format!(r#","cat":"{category}","name":{name}"#);
            let details = labels::details(work).into_iter();
            let details: Map<_, _> = details.map(|(key, text)| (key.into(), text.into())).collect();
            if !details.is_empty() {
                members += &format!(r#","args":{}"#, Value::Object(details));
            }
            let is_mark = matches!(subject, Subject::Mark(_));
            SiteText { members, is_mark, has_bytes: matches!(subject, Subject::Transfer(_)) }
        };
        (self.part, self.sites) = (Some(part), labels::sites(part).map(text).collect());
        self.groups.clear();
        Ok(())
    }

    fn track(&mut self, Track { id, place, lane }: Track<'a>) -> io::Result<()> {
        let (pid, tid) = (self.group(place), id + 1);
        self.describe("thread_name", pid, tid, json!({"name": labels::track(place, lane)}));
        let (Place::Thread(order) | Place::Stream(_, order)) = place;
        self.describe("thread_sort_index", pid, tid, json!({"sort_index": order}));
        self.tracks.push(format!(",\n{{\"pid\":{pid},\"tid\":{tid},\"ts\":"));
        Ok(())
    }

    #[inline]
    fn row(&mut self, Placed { row, track, caller, .. }: Placed) -> io::Result<()> {
        let (text, site) = (&mut self.text, &self.sites[row.site as usize]);
        let (mut digits, mut more_digits) = (itoa::Buffer::new(), itoa::Buffer::new());
        self.flow_count += 1;
        let flow = digits.format(self.flow_count).as_bytes();
        if let Some(caller) = caller {
            text.extend(self.tracks[caller].as_bytes());
            microseconds(row.launch_ns - self.origin_ns, text);
            if row.time.is_ok() {
                text.extend(br#","ph":"X","dur":0,"name":"launch","flow_out":true,"bind_id":"#);
                text.extend(flow);
            } else {
                text.extend(br#","ph":"i""#);
                text.extend(site.members.as_bytes());
            }
            text.push(b'}');
        }
        if let Ok(span) = row.time {
            text.extend(self.tracks[track].as_bytes());
            microseconds(span.start_ns - self.origin_ns, text);
            if site.is_mark {
                text.extend(br#","ph":"i""#);
            } else {
                text.extend(br#","ph":"X","dur":"#);
                microseconds(span.duration_ns, text);
            }
            text.extend(site.members.as_bytes());
            if site.has_bytes {
                text.extend(br#","args":{"bytes":"#);
                text.extend(more_digits.format(row.bytes).as_bytes());
                text.push(b'}');
            }
            if caller.is_some() {
                text.extend(br#","flow_in":true,"bind_id":"#);
                text.extend(flow);
            }
            text.push(b'}');
        }
        if text.len() >= CHUNK_BYTES {
            self.out.write_all(text)?;
            text.clear();
        }
        Ok(())
    }
}

impl<'a> Writer<'a, '_> {
    fn group(&mut self, place: Place<'a>) -> usize {
        let device = if let Place::Stream(device, _) = place { Some(device) } else { None };
        if let Some(&(_, pid)) = self.groups.iter().find(|group| group.0 == device) {
            return pid;
        }
        self.group_count += 1;
        let (pid, process) = (self.group_count, self.part.map(labels::process).unwrap_or_default());
        let device_name = device.map(|it| format!(", {}", labels::device(it))).unwrap_or_default();
        let name = format!("{}{process}{device_name}", self.prefix);
        self.describe("process_name", pid, 0, json!({"name": name}));
        self.describe("process_sort_index", pid, 0, json!({"sort_index": pid}));
        self.groups.push((device, pid));
        pid
    }

    fn describe(&mut self, what: &str, pid: usize, tid: usize, args: Value) {
        let is_first = (what, pid) == ("process_name", 1);
        let event = json!({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": args});
        self.text.extend(format!("{}\n{event}", if is_first { "" } else { "," }).as_bytes());
    }
}

#[inline(always)]
fn microseconds(nanoseconds: u64, text: &mut Vec<u8>) {
    let fraction = nanoseconds % 1000;
    let digit = |place: u64| b'0' + (fraction / place % 10) as u8;
    text.extend(itoa::Buffer::new().format(nanoseconds / 1000).as_bytes());
    text.extend([b'.', digit(100), digit(10), digit(1)]);
}
