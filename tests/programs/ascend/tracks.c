// Prints what a tracer can learn of each step: the task tracks, and the thread's last task. Streams
// are lettered in order of appearance, since their ids are the runtime's choice.
#include "common.h"

static char names[16][32];
static int name_count, is_quiet;

static char letter(uint32_t id) {
    static uint32_t seen[26], count;
    uint32_t index = 0;
    while (index < count && seen[index] != id) index++;
    if (index == count) seen[count++] = id;
    return 'A' + index;
}

static uint64_t on_name(const char *text, size_t size) {
    snprintf(names[++name_count], sizeof *names, "%.*s", (int)size, text);
    return name_count;
}

static int on_track(uint32_t aging, const ProfTaskTrack *track, uint32_t size) {
    EXPECT(size, sizeof *track);
    const uint16_t *halves = (const uint16_t *)((const char *)track + offsetof(ProfTaskTrack, device));
    if (track->type == 803 && halves[0]) puts("  graph gone");
    if (track->type == 803 && !halves[0]) printf("  graph stream %c stands for %c\n", letter(halves[1]), letter(halves[2]));
    if (track->type == 804) printf("  expanded ids: %d\n", halves[0] & 0xff);
    // The real runtime sends tasks of type 6 whenever it finds that it has much to recycle.
    if (track->type != PROF_TASK_TRACK || track->task_type == 6 || (is_quiet && track->name)) return 0;
    printf("  track %c:%x type %lu aging %u", letter(track->stream), track->task, track->task_type, aging);
    if (track->name) printf(" %s, %u blocks, %u bytes", names[track->name], track->blocks, track->args_size);
    puts("");
    return 0;
}

static void report(const char *step) {
    uint32_t task, id;
    CHECK(rtGetTaskIdAndStreamID(&task, &id));
    printf("%s: last task %c:%x\n", step, letter(id), task);
}

#define STEP(name, action) do { action; report(name); } while (0)

int main(void) {
    aclmdlRI graph;
    aclrtTaskGrp group;
    aclrtEvent event;
    set_up();
    struct buffer buffer = new_buffer();
    aclrtStream other = new_stream();
    aclrtFuncHandle vector = new_grow("vector"), cube = new_kernel("cube", SOFTNPU_GROW, SOFTNPU_CUBE);
    aclrtFuncHandle cube_led = new_kernel("cube_led", SOFTNPU_GROW, SOFTNPU_CUBE_LED);
    aclrtFuncHandle vector_led = new_kernel("vector_led", SOFTNPU_GROW, SOFTNPU_VECTOR_LED), replacement = new_grow("replacement");
    uint32_t sqe[16] = {[2] = 4, [6] = 1 | 1 << 16}, context[32] = {[19] = 1};
    CHECK(aclrtCreateEvent(&event));
    CHECK(MsprofRegisterProfileCallback(PROF_SLOT_HASH, on_name, 8));
    CHECK(MsprofRegisterProfileCallback(PROF_SLOT_COMPACT, on_track, 8));
    switch_tracks(PROF_START);

    STEP("vector", grow(vector, stream, &buffer, 1));
    STEP("cube", grow(cube, stream, &buffer, 1));
    STEP("cube-led", grow_mixed(cube_led, 2, stream, &buffer, 1));
    STEP("vector-led", grow_mixed(vector_led, 3, stream, &buffer, 1));
    STEP("AI CPU", CHECK(rtCpuKernelLaunchWithFlag("lib.so", "cpu", 1, &(rtArgsEx){.args = sqe, .size = 64}, NULL, stream, 0)));
    STEP("FFTS+", CHECK(rtFftsPlusTaskLaunchWithFlag(&(rtFftsPlusTaskInfo){.sqe = sqe, .contexts = context, .size = 128}, stream, 0)));
    STEP("copy", CHECK(aclrtMemcpyAsync(buffer.data, 4, buffer.data + 1, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream)));
    STEP("fill", CHECK(aclrtMemsetAsync(buffer.data, 4, 0, 4, stream)));
    STEP("prefetch", CHECK(aclrtCmoAsync(buffer.data, 4, ACL_CMO_PREFETCH, stream)));
    STEP("event", CHECK(aclrtRecordEvent(event, stream)));
    STEP("synchronise", CHECK(aclrtSynchronizeStream(stream)));

    STEP("begin capture", CHECK(aclmdlRICaptureBegin(stream, ACL_CAPTURE_GLOBAL)));
    STEP("capture", grow(cube, stream, &buffer, 1));
    CHECK(aclmdlRICaptureTaskGrpBegin(stream));
    STEP("capture in group", grow(vector, stream, &buffer, 1));
    STEP("capture mixed in group", grow_mixed(cube_led, 2, stream, &buffer, 1));
    CHECK(aclmdlRICaptureTaskGrpEnd(stream, &group));
    STEP("end capture", CHECK(aclmdlRICaptureEnd(stream, &graph)));
    for (int i = 0; i < 2; i++) STEP("execute", CHECK(aclmdlRIExecuteAsync(graph, stream)));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclmdlRICaptureTaskUpdateBegin(other, group));
    STEP("update", grow(replacement, other, &buffer, 1));
    STEP("update mixed", grow_mixed(cube_led, 3, other, &buffer, 1));
    STEP("end update", CHECK(aclmdlRICaptureTaskUpdateEnd(other)));
    CHECK(aclrtSynchronizeStream(other));
    STEP("execute updated", CHECK(aclmdlRIExecuteAsync(graph, stream)));
    CHECK(aclrtSynchronizeStream(stream));
    STEP("stop tracking", switch_tracks(PROF_STOP));
    STEP("track again", switch_tracks(PROF_START));
    STEP("execute", CHECK(aclmdlRIExecuteAsync(graph, stream)));
    CHECK(aclrtSynchronizeStream(stream));
    STEP("destroy graph", CHECK(aclmdlRIDestroy(graph)));

    is_quiet = 1;
    STEP("wrap", for (int i = 0; i < 65535; i++) grow(vector, other, &buffer, 1));
    CHECK(aclrtSynchronizeStream(other));
    STEP("destroy stream", CHECK(aclrtDestroyStream(other)));
    switch_tracks(PROF_STOP);
    tear_down();
}
