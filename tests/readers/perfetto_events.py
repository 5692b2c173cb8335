"""Prints a Perfetto trace's events as JSON, read with Perfetto's own schema."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

trace = schema.Trace.FromString(Path(sys.argv[1]).read_bytes())
size = trace.ByteSize()
trace.DiscardUnknownFields()
assert trace.ByteSize() == size, "a field is not in the schema"
assert trace.packet[0].sequence_flags & schema.TracePacket.SEQ_INCREMENTAL_STATE_CLEARED

tracks, names, keys, values = {0: []}, {}, {}, {}
events, open_slices, launches = [], defaultdict(list), {}
for packet in trace.packet:
    if packet.HasField("track_descriptor"):
        track = packet.track_descriptor
        tracks[track.uuid] = [*tracks[track.parent_uuid], track.name]
    interned = packet.interned_data
    names |= {it.iid: it.name for it in interned.event_names}
    keys |= {it.iid: it.name for it in interned.debug_annotation_names}
    values |= {
        it.iid: it.str.decode() for it in interned.debug_annotation_string_values
    }

# As Perfetto does: in order of time, an end closes its track's innermost slice.
timed = [packet for packet in trace.packet if packet.HasField("track_event")]
for packet in sorted(timed, key=lambda it: it.timestamp):
    event, now = packet.track_event, packet.timestamp
    if event.type == event.TYPE_SLICE_END:
        open_slices[event.track_uuid].pop()["end_ns"] = now
    elif event.flow_ids:
        launches[event.flow_ids[0]] = now
    else:
        flows = event.terminating_flow_ids
        events.append(
            {
                "track": " / ".join(tracks[event.track_uuid]),
                "name": names[event.name_iid],
                "launch_ns": launches.pop(flows[0]) if flows else now,
                "start_ns": now,
                "end_ns": now,
                "args": {
                    keys[it.name_iid]: values.get(it.string_value_iid, it.uint_value)
                    for it in event.debug_annotations
                },
            }
        )
        if event.type == event.TYPE_SLICE_BEGIN:
            open_slices[event.track_uuid].append(events[-1])

assert not launches and not any(open_slices.values())
json.dump(events, sys.stdout)
