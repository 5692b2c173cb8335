// Events. Every one has a timestamp and can be waited for, whatever its flags.
#include "runtime.h"

int rtEventCreate(aclrtEvent *event) {
    struct context *context;
    uint32_t id;
    TRY(current_context(&context));
    TRY(from_driver(halResourceIdAlloc(context->device->id, (uint32_t[3]){HAL_EVENT_ID}, &id)));
    *event = malloc(sizeof **event);
    **event = (struct event){.id = id, .device = context->device};
    return 0;
}

int rtEventCreateWithFlag(aclrtEvent *event, uint32_t flag) { return rtEventCreate(event); }
int rtEventCreateExWithFlag(aclrtEvent *event, uint32_t flag) { return rtEventCreate(event); }

// Not freed, since a record of it may still be on its way.
int rtEventDestroy(aclrtEvent event) {
    return from_driver(halResourceIdFree(event->device->id, (uint32_t[]){HAL_EVENT_ID, 0, event->id}));
}

static bool is_complete(struct event *event) {
    return !event->stream || has_finished(event->stream, event->sequence);
}

// In a graph an event only takes a task id: the driver runs the nodes in the order of capture.
int rtEventRecord(aclrtEvent event, aclrtStream stream) {
    TRY(resolve_stream(&stream));
    event->capture = stream->capture;
    if (event->capture) return submit_marker(stream, TASK_CAPTURED_RECORD);
    struct task task = {.sqe = {SQE_RECORD | SQE_WANTS_COMPLETION, 0, event->id}, .type = TASK_EVENT_RECORD, .event = event};
    event->sequence = send_task(stream, &task);
    event->stream = stream;
    return 0;
}

int rtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    TRY(resolve_stream(&stream));
    if (event->capture) {
        TRY(join_capture(event->capture, stream));
        return submit_marker(stream, TASK_CAPTURED_WAIT);
    }
    REQUIRE(!stream->capture && event->device == stream->device, RT_UNSUPPORTED);
    return is_complete(event) ? 0 : submit(stream, &(struct task){.sqe = {SQE_WAIT, 0, event->id}, .type = TASK_EVENT_WAIT});
}

int rtEventSynchronize(aclrtEvent event) {
    REQUIRE(!event->capture, RT_EVENT_CAPTURED);
    if (event->stream) await_task(event->stream, event->sequence, -1);
    return 0;
}

int rtEventQueryStatus(aclrtEvent event, int *complete) {
    REQUIRE(!event->capture, RT_EVENT_CAPTURED);
    *complete = is_complete(event);
    return 0;
}

int rtEventElapsedTime(float *ms, aclrtEvent start, aclrtEvent end) {
    int64_t khz;
    REQUIRE(start->stream && end->stream && is_complete(start) && is_complete(end), RT_NO_TIMESTAMP);
    TRY(from_driver(halGetDeviceInfo(start->device->id, 0, 25, &khz)));
    *ms = (double)(int64_t)(end->counter - start->counter) / khz;
    return 0;
}
