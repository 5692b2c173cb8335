//! The timeline in Perfetto's own format: a tree of tracks, and each text sent once.

mod schema;

use std::collections::HashMap;
use std::io::{self, Write};

use analysis::Summary;
use analysis::timeline::{self, Place, Placed, Sink, Subject, Track};
use prost::Message;
use store::{Device, Part, Run};

use self::schema::*;
use crate::labels;

const CHUNK_BYTES: usize = 128 << 10;

struct Writer<'a, 'o> {
    packets: Packets<'o>,
    summary: &'a Summary,
    texts: Texts,
    launch_name: u64,
    bytes_name: u64,
    /// The ids of the current process and of its devices, and those of all tracks.
    process: u64,
    devices: Vec<(&'a Device, u64)>,
    tracks: Vec<u64>,
    id_count: u64,
    /// Each site's event, to which a row adds the rest.
    sites: Vec<TrackEvent>,
    flow_count: u64,
}

struct Packets<'o> {
    out: &'o mut dyn Write,
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Texts {
    ids: HashMap<(Table, String), u64>,
    unsent: InternedData,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Category,
    Name,
    Key,
    Value,
}

pub fn timeline(summary: &Summary, run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let (mut packets, mut texts) = (Packets { out, bytes: Vec::new() }, Texts::default());
    packets.add(&mut TracePacket { sequence_flags: STATE_CLEARED, ..Default::default() })?;
    let (launch_name, bytes_name) =
        (texts.id(Table::Name, "launch"), texts.id(Table::Key, "bytes"));
    let (process, devices, tracks, id_count, sites, flow_count) = Default::default();
    let mut writer = Writer {
        packets,
        summary,
        texts,
        launch_name,
        bytes_name,
        process,
        devices,
        tracks,
        id_count,
        sites,
        flow_count,
    };
    timeline::lay_out(run, &mut writer)?;
    writer.packets.out.write_all(&writer.packets.bytes)
}

impl<'a> Sink<'a> for Writer<'a, '_> {
    type Error = io::Error;

    fn part(&mut self, part: &'a Part) -> io::Result<()> {
        let name = format!("{}{}", labels::warning(self.summary), labels::process(part));
        self.process = self.describe(name, 0, part.process.rank)?;
        self.devices.clear();
        self.sites.clear();
        for (work, subject, name) in labels::sites(part) {
            let texts = &mut self.texts;
            let annotate = |(key, value): (_, String)| DebugAnnotation {
                name_iid: texts.id(Table::Key, key),
                string_value_iid: texts.id(Table::Value, &value),
                uint_value: None,
            };
            let mut details: Vec<_> = labels::details(work).into_iter().map(annotate).collect();
            if let Subject::Transfer(_) = subject {
                let name_iid = self.bytes_name;
                details.push(DebugAnnotation {
                    name_iid,
                    uint_value: Some(0),
                    string_value_iid: 0,
                });
            }
            self.sites.push(TrackEvent {
                r#type: if let Subject::Mark(_) = subject { INSTANT } else { SLICE_BEGIN },
                category_iid: texts.id(Table::Category, labels::category(subject)),
                name_iid: texts.id(Table::Name, &name),
                debug_annotations: details,
                ..Default::default()
            });
        }
        let interned_data = Some(std::mem::take(&mut self.texts.unsent));
        let sequence_flags = NEEDS_STATE;
        self.packets.add(&mut TracePacket { interned_data, sequence_flags, ..Default::default() })
    }

    fn track(&mut self, Track { place, lane, .. }: Track<'a>) -> io::Result<()> {
        let (parent, order) = match place {
            Place::Thread(_) => (self.process, 0),
            Place::Stream(device, number) => (self.device(device)?, number),
        };
        let id = self.describe(labels::track(place, lane), parent, order)?;
        self.tracks.push(id);
        Ok(())
    }

    fn row(&mut self, Placed { row, track, caller, .. }: Placed) -> io::Result<()> {
        let (packets, event) = (&mut self.packets, &mut self.sites[row.site as usize]);
        if let Some(DebugAnnotation { uint_value: Some(bytes), .. }) =
            event.debug_annotations.last_mut()
        {
            *bytes = row.bytes;
        }
        self.flow_count += 1;
        if let Some(caller) = caller {
            let (name_iid, flow_id) = match row.time {
                Ok(_) => (self.launch_name, self.flow_count),
                Err(_) => (event.name_iid, 0),
            };
            let (r#type, track_uuid) = (INSTANT, self.tracks[caller]);
            let mut launch =
                TrackEvent { r#type, track_uuid, name_iid, flow_id, ..Default::default() };
            packets.event(row.launch_ns, &mut launch)?;
        }
        let Ok(span) = row.time else { return Ok(()) };
        event.track_uuid = self.tracks[track];
        event.terminating_flow_id = caller.map_or(0, |_| self.flow_count);
        packets.event(span.start_ns, event)?;
        if event.r#type == SLICE_BEGIN {
            let (r#type, track_uuid) = (SLICE_END, event.track_uuid);
            packets.event(
                span.end_ns(),
                &mut TrackEvent { r#type, track_uuid, ..Default::default() },
            )?;
        }
        Ok(())
    }
}

impl<'a> Writer<'a, '_> {
    fn device(&mut self, device: &'a Device) -> io::Result<u64> {
        if let Some(&(_, id)) = self.devices.iter().find(|known| known.0 == device) {
            return Ok(id);
        }
        let id =
            self.describe(labels::device(device), self.process, device.index.saturating_add(1))?;
        self.devices.push((device, id));
        Ok(id)
    }

    fn describe(&mut self, name: String, parent_uuid: u64, order: u32) -> io::Result<u64> {
        self.id_count += 1;
        let notes = (parent_uuid == 0).then(|| self.summary.notes.join(" "));
        let track_descriptor = Some(TrackDescriptor {
            uuid: self.id_count,
            name,
            parent_uuid,
            child_ordering: EXPLICIT_ORDER,
            sibling_order_rank: order.try_into().unwrap_or(i32::MAX),
            description: notes.unwrap_or_default(),
        });
        self.packets.add(&mut TracePacket { track_descriptor, ..Default::default() })?;
        Ok(self.id_count)
    }
}

impl Packets<'_> {
    /// Only borrows the event.
    #[inline(always)]
    fn event(&mut self, timestamp_ns: u64, event: &mut TrackEvent) -> io::Result<()> {
        let mut packet = TracePacket {
            timestamp: Some(timestamp_ns),
            sequence_flags: if event.name_iid == 0 { 0 } else { NEEDS_STATE },
            track_event: Some(std::mem::take(event)),
            ..Default::default()
        };
        let result = self.add(&mut packet);
        *event = packet.track_event.unwrap_or_default();
        result
    }

    #[inline(always)]
    fn add(&mut self, packet: &mut TracePacket) -> io::Result<()> {
        packet.trusted_packet_sequence_id = 1;
        self.bytes.push(PACKET_KEY);
        packet.encode_length_delimited(&mut self.bytes)?;
        if self.bytes.len() >= CHUNK_BYTES {
            self.out.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }
}

impl Texts {
    fn id(&mut self, table: Table, text: &str) -> u64 {
        let iid = self.ids.len() as u64 + 1;
        *self.ids.entry((table, text.into())).or_insert_with(|| {
            let unsent = match table {
                Table::Category => &mut self.unsent.event_categories,
                Table::Name => &mut self.unsent.event_names,
                Table::Key => &mut self.unsent.debug_annotation_names,
                Table::Value => &mut self.unsent.debug_annotation_string_values,
            };
            unsent.push(Interned { iid, text: Some(text.into()) });
            iid
        })
    }
}
