// Task tracks, by which the runtime tells a profiler what each task id stands for.
#include "runtime.h"

#include <time.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RUNTIME_MODULE = 7, CAPTURE_STREAM = 803, EXPANDED_IDS = 804 };

static _Atomic bool is_tracked[MAX_DEVICES];
// How often tracking has started.
static _Atomic uint32_t sessions;

static ProfTaskTrack new_record(uint32_t type) {
    static __thread uint32_t thread;
    struct timespec now;
    if (!thread) thread = syscall(SYS_gettid);
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (ProfTaskTrack){.magic = 0x5a5a, .level = 5000, .type = type, .thread = thread, .length = 40,
                           .host_time = now.tv_sec * 1000000000ull + now.tv_nsec};
}

static void report_halves(uint32_t type, const uint16_t halves[5]) {
    ProfTaskTrack record = new_record(type);
    memcpy((char *)&record + offsetof(ProfTaskTrack, device), halves, 10);
    MsprofReportCompactInfo(0, &record, sizeof record);
}

void report_task(const struct task *task, bool runs_once) {
    struct function *function = task->function;
    if (!is_tracked[task->stream->device->id]) return;
    if (function && !function->name_id) function->name_id = MsprofStr2Id(function->name, strlen(function->name));
    ProfTaskTrack track = new_record(PROF_TASK_TRACK);
    track.device = task->stream->device->id, track.stream = task->stream->id, track.task = task->id;
    track.task_type = task->type, track.name = function ? function->name_id : 0;
    track.blocks = task->blocks, track.args_size = task->args_size;
    if (task->type == TASK_SIMT) {
        dim3 grid = task->grid, threads = task->threads;
        uint16_t shape[] = {grid.x, grid.y, grid.z, threads.x, threads.y, threads.z, task->args_size};
        memcpy((char *)&track + offsetof(ProfTaskTrack, blocks), shape, sizeof shape);
    }
    MsprofReportCompactInfo(runs_once, &track, sizeof track);
}

// Once each time that tracking starts. An update in between is not reported.
void report_graph(struct graph *graph) {
    if (!is_tracked[graph->device->id] || graph->reported_in_session == sessions) return;
    graph->reported_in_session = sessions;
    for (size_t i = 0; i < graph->node_count; i++) report_task(&graph->nodes[i], false);
    for (size_t i = 0; i < graph->stream_count; i++)
        report_halves(CAPTURE_STREAM, (uint16_t[]){0, graph->streams[i].internal->id, graph->streams[i].user->id, graph->id, graph->device->id});
}

void report_graph_gone(const struct graph *graph) {
    if (is_tracked[graph->device->id]) report_halves(CAPTURE_STREAM, (uint16_t[]){1, UINT16_MAX, UINT16_MAX, graph->id, graph->device->id});
}

int rtProfSetProSwitch(void *data, uint32_t size) {
    const ProfCommand *command = data;
    REQUIRE(command && size == sizeof *command && command->device_count <= MAX_DEVICES, RT_BAD_PARAMETER);
    if (!(command->switches & PROF_RUNTIME_TRACE) || (command->type != PROF_START && command->type != PROF_STOP)) return 0;
    sessions += command->type == PROF_START;
    for (uint32_t i = 0; i < command->device_count; i++) {
        uint32_t device = command->devices[i];
        REQUIRE(device < MAX_DEVICES, RT_BAD_PARAMETER);
        is_tracked[device] = command->type == PROF_START;
        if (is_tracked[device] && halSupportFeature(device, 7)) report_halves(EXPANDED_IDS, (uint16_t[5]){1});
    }
    return 0;
}

bool is_tracking(const struct device *device) {
    return is_tracked[device->id];
}

static int on_command(uint32_t type, void *data, uint32_t size) {
    return type == 1 ? rtProfSetProSwitch(data, size) : 0;
}

__attribute__((constructor)) static void register_module(void) {
    MsprofRegisterCallback(RUNTIME_MODULE, on_command);
}
