// Profiles itself midway, as Triton's benchmarks do: 5 launches of `before`, 7 of `measured` with
// the task log and the task tracks taken for itself, then 9 of `after`.
#include "common.h"

enum { TASK_LOG = 50, MEASURED = 7 };

static uint32_t tracked[MEASURED], tracks;

static int on_track(uint32_t aging, const ProfTaskTrack *track, uint32_t size) {
    (void)aging, (void)size;
    if (track->type == PROF_TASK_TRACK && track->task_type == 66 && tracks < MEASURED)
        tracked[tracks++] = track->stream | track->task << 16;
    return 0;
}

static void run(const char *name, int times, struct buffer *buffer) {
    aclrtFuncHandle function = new_grow(name);
    while (times--) grow(function, stream, buffer, times);
    CHECK(aclrtSynchronizeStream(stream));
}

int main(void) {
    struct { uint32_t kind, ids; uint64_t counter, rest[6]; } records[2 * MEASURED + 1];
    uint32_t config[11] = {[0] = 1, [6] = 1}, unread;
    ProfReady ready;
    set_up();
    struct buffer buffer = new_buffer();
    run("before", 5, &buffer);

    CHECK(MsprofRegisterProfileCallback(PROF_SLOT_COMPACT, on_track, 8));
    switch_tracks(PROF_START);
    CHECK(start_channel(TASK_LOG, config, sizeof config));
    run("measured", MEASURED, &buffer);
    CHECK(halProfDataFlush(0, TASK_LOG, &unread));
    EXPECT(prof_channel_poll(&ready, 1, 10), 1);
    EXPECT(prof_channel_read(0, TASK_LOG, records, sizeof records), 2 * MEASURED * sizeof *records);
    CHECK(prof_stop(0, TASK_LOG));
    switch_tracks(PROF_STOP);
    CHECK(MsprofRegisterProfileCallback(PROF_SLOT_COMPACT, NULL, 8));
    EXPECT(tracks, MEASURED);
    for (int i = 0; i < MEASURED; i++) {
        EXPECT(records[2 * i].ids, tracked[i]);
        EXPECT((records[2 * i + 1].counter - records[2 * i].counter) * 20, NS);
    }

    run("after", 9, &buffer);
    print_buffer(&buffer);
    tear_down();
}
