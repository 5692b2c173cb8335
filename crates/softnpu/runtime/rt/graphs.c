// Graphs: capturing tasks instead of running them, executing them, and updating them in place.
#include "runtime.h"

#include <stdatomic.h>

enum { GRAPH_DEPTH = 65534, GROUP_PADDING = 8, BIND = 0, UNBIND = 1, LOADED = 4, UPDATES_ENTRY = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int global_captures;
static __thread int own_captures, thread_mode;

static void tell_firmware(struct graph *graph, uint32_t operation, struct stream *about) {
    struct task task = firmware_task(TASK_GRAPH_UPKEEP);
    task.sqe[4] = graph->id | about->id << 16, task.sqe[5] = operation;
    await_task(graph->device->control, send_task(graph->device->control, &task), -1);
}

static void keep_alive(struct graph *graph, void *block) {
    graph->owned = reallocarray(graph->owned, graph->owned_count + 1, sizeof block);
    graph->owned[graph->owned_count++] = block;
}

static int capture(struct stream *stream, struct task *task) {
    struct graph *graph = stream->capture;
    LOCK(&lock);
    keep_alive(graph, task->owned);
    REQUIRE(graph->node_count < GRAPH_DEPTH - 1, RT_OUT_OF_MEMORY);
    append_task(stream->capture_stream, task);
    graph->nodes = reallocarray(graph->nodes, graph->node_count + 1, sizeof *task);
    graph->nodes[graph->node_count++] = *task;
    return 0;
}

// The node keeps its ids. The stream only gets the copies that rewrite it.
static int update(struct stream *stream, struct task *task) {
    struct task_group *group = stream->updating;
    LOCK(&lock);
    keep_alive(group->graph, task->owned);
    REQUIRE(group->updated < group->count, RT_TASK_GROUP_STATE);
    struct task *node = &group->graph->nodes[group->first + group->updated];
    REQUIRE(task->function && node->function && is_mixed(task->type) == is_mixed(node->type), RT_UNSUPPORTED);
    group->updated++;
    node->function = task->function, node->type = task->type, node->blocks = task->blocks, node->args_size = task->args_size;
    if (is_mixed(node->type)) {
        struct task copy = copy_task(SQE_HOST_COPY, get_address(&node->sqe[10]), task->owned, CONTEXT_BYTES);
        send_task(stream, &copy);
        return 0;
    }
    // A plain kernel leaves its block's room for a context unused.
    char *entry = task->owned, *staged = entry + sizeof task->sqe;
    task->sqe[1] = node->sqe[1];
    struct task copy = copy_task(SQE_HOST_COPY, staged, memcpy(entry, task->sqe, sizeof task->sqe), sizeof task->sqe);
    struct task patch = copy_task(SQE_HOST_COPY, NULL, staged, sizeof task->sqe);
    patch.sqe[7] = UPDATES_ENTRY, patch.sqe[10] = node->slot, patch.sqe[11] = node->stream->queue;
    send_task(stream, &copy);
    send_task(stream, &patch);
    return 0;
}

int submit(struct stream *stream, struct task *task) {
    if (stream->updating) return update(stream, task);
    if (stream->capture) return capture(stream, task);
    send_task(stream, task);
    return 0;
}

int check_blocking_allowed(void) {
    struct context *context;
    TRY(current_context(&context));
    bool is_forbidden = own_captures || (thread_mode == ACL_CAPTURE_GLOBAL && global_captures);
    REQUIRE(thread_mode == ACL_CAPTURE_RELAXED || !is_forbidden, RT_FORBIDDEN_IN_CAPTURE);
    return 0;
}

int rtThreadExchangeCaptureMode(int *mode) {
    int before = thread_mode;
    thread_mode = *mode, *mode = before;
    return 0;
}

// Captured tasks go to a stream of the graph's own, and take their ids from that.
int join_capture(struct graph *graph, struct stream *stream) {
    if (stream->capture == graph) return 0;
    REQUIRE(!stream->capture && graph->is_capturing, RT_STREAM_CAPTURED);
    LOCK(&lock);
    REQUIRE(graph->stream_count < sizeof graph->streams / sizeof *graph->streams, RT_OUT_OF_MEMORY);
    TRY(open_stream(graph->device, GRAPH_DEPTH, &stream->capture_stream));
    graph->streams[graph->stream_count].user = stream;
    graph->streams[graph->stream_count++].internal = stream->capture_stream;
    tell_firmware(graph, BIND, stream->capture_stream);
    stream->capture = graph;
    return 0;
}

static void count_capture(int mode, int change) {
    if (mode == ACL_CAPTURE_GLOBAL) global_captures += change;
    if (mode != ACL_CAPTURE_RELAXED) own_captures += change;
}

int rtStreamBeginCapture(aclrtStream stream, int mode) {
    uint32_t id;
    TRY(resolve_stream(&stream));
    REQUIRE(!stream->capture, RT_STREAM_CAPTURED);
    TRY(from_driver(halResourceIdAlloc(stream->device->id, (uint32_t[3]){HAL_MODEL_ID}, &id)));
    struct graph *graph = malloc(sizeof *graph);
    *graph = (struct graph){.id = id, .mode = mode, .device = stream->device, .origin = stream, .is_capturing = true};
    TRY(join_capture(graph, stream));
    count_capture(mode, 1);
    return 0;
}

int submit_marker(struct stream *stream, enum task_type type) {
    struct task task = firmware_task(type);
    return submit(stream, &task);
}

int rtStreamEndCapture(aclrtStream stream, aclmdlRI *captured) {
    TRY(resolve_stream(&stream));
    struct graph *graph = stream->capture;
    REQUIRE(graph, RT_STREAM_NOT_CAPTURED);
    REQUIRE(graph->origin == stream && captured, RT_BAD_PARAMETER);
    TRY(submit_marker(stream, TASK_NOTIFY_RECORD));
    tell_firmware(graph, LOADED, stream->capture_stream);
    for (size_t i = 0; i < graph->stream_count; i++) graph->streams[i].user->capture = NULL;
    graph->is_capturing = false;
    count_capture(graph->mode, -1);
    *captured = graph;
    return 0;
}

int rtStreamGetCaptureInfo(aclrtStream stream, int *status, aclmdlRI *graph) {
    TRY(resolve_stream(&stream));
    if (status) *status = stream->capture != NULL;
    if (graph) *graph = stream->capture;
    return 0;
}

int rtsStreamBeginTaskGrp(aclrtStream stream) {
    TRY(resolve_stream(&stream));
    REQUIRE(stream->capture, RT_STREAM_NOT_CAPTURED);
    REQUIRE(!stream->sampling, RT_TASK_GROUP_STATE);
    for (int i = 0; i < GROUP_PADDING; i++) TRY(submit_marker(stream, TASK_NOTHING));
    LOCK(&lock);
    keep_alive(stream->capture, stream->sampling = malloc(sizeof *stream->sampling));
    *stream->sampling = (struct task_group){.graph = stream->capture, .first = stream->capture->node_count};
    return 0;
}

int rtsStreamEndTaskGrp(aclrtStream stream, aclrtTaskGrp *group) {
    TRY(resolve_stream(&stream));
    REQUIRE(*group = stream->sampling, RT_TASK_GROUP_STATE);
    (*group)->count = (*group)->graph->node_count - (*group)->first;
    stream->sampling = NULL;
    return 0;
}

int rtsStreamBeginTaskUpdate(aclrtStream stream, aclrtTaskGrp group) {
    TRY(resolve_stream(&stream));
    REQUIRE(!stream->capture, RT_STREAM_CAPTURED);
    REQUIRE(!stream->updating, RT_TASK_GROUP_STATE);
    stream->updating = group;
    group->updated = 0;
    return 0;
}

int rtsStreamEndTaskUpdate(aclrtStream stream) {
    TRY(resolve_stream(&stream));
    struct task_group *group = stream->updating;
    stream->updating = NULL;
    REQUIRE(group && group->updated == group->count, RT_TASK_GROUP_STATE);
    return 0;
}

int rtModelGetId(aclmdlRI graph, uint32_t *id) {
    *id = graph->id;
    return 0;
}

int rtModelExecute(aclmdlRI graph, aclrtStream stream, uint32_t flag) {
    REQUIRE(graph && !graph->is_capturing, RT_BAD_PARAMETER);
    TRY(resolve_stream(&stream));
    REQUIRE(!stream->capture, RT_STREAM_CAPTURED);
    report_graph(graph);
    TRY(submit(stream, &(struct task){.sqe = {SQE_CALL, 0, 1, graph->id}, .type = TASK_GRAPH_EXECUTE}));
    return submit_marker(stream, TASK_NOTIFY_WAIT);
}

int rtModelExecuteSync(aclmdlRI graph, aclrtStream stream, uint32_t flag, int32_t ms) {
    return rtModelExecute(graph, stream, flag) ?: rtStreamSynchronizeWithTimeout(stream, ms);
}

int rtsModelExecute(aclmdlRI graph, int32_t ms) { return rtModelExecuteSync(graph, NULL, 0, ms); }
int rtsModelExecuteAsync(aclmdlRI graph, aclrtStream stream) { return rtModelExecute(graph, stream, 0); }

// The graph itself is not freed, since events that were recorded in it still point there.
int rtModelDestroy(aclmdlRI graph) {
    REQUIRE(graph && !graph->is_capturing, RT_BAD_PARAMETER);
    report_graph_gone(graph);
    for (size_t i = 0; i < graph->stream_count; i++) {
        tell_firmware(graph, UNBIND, graph->streams[i].internal);
        close_stream(graph->streams[i].internal);
    }
    while (graph->owned_count) free(graph->owned[--graph->owned_count]);
    free(graph->owned);
    free(graph->nodes);
    return from_driver(halResourceIdFree(graph->device->id, (uint32_t[]){HAL_MODEL_ID, 0, graph->id}));
}
