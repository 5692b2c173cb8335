// A stream's queue in the driver: giving tasks their ids, sending them, and waiting for them.
#include "runtime.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

// The id after this one is 0 again.
enum { LAST_TASK_ID = 65534 };
static const uint64_t STREAM_MAGIC = 0x6d6165727473;

static __thread struct { uint32_t task, stream; } last = {UINT32_MAX, UINT16_MAX};

int open_stream(struct device *device, uint32_t depth, struct stream **opened) {
    uint32_t id, queue[5], completions[5];
    TRY(from_driver(halResourceIdAlloc(device->id, (uint32_t[3]){HAL_STREAM_ID}, &id)));
    TRY(from_driver(halSqCqAllocate(device->id, (uint32_t[11]){HAL_SUBMISSION_QUEUE, [4] = depth, [10] = id}, queue)));
    TRY(from_driver(halSqCqAllocate(device->id, (uint32_t[11]){HAL_COMPLETION_QUEUE, [4] = depth, [10] = id}, completions)));
    TRY(from_driver(halResourceConfig(device->id, (uint32_t[]){HAL_STREAM_ID, 0, id}, (uint32_t[]){0, completions[1]})));
    *opened = malloc(sizeof **opened);
    **opened = (struct stream){
        .magic = STREAM_MAGIC, .lock = PTHREAD_MUTEX_INITIALIZER, .device = device, .id = id, .queue = queue[0],
        .completion_queue = completions[1], .depth = depth, .slots = calloc(depth, sizeof(struct slot)),
    };
    return 0;
}

void close_stream(struct stream *stream) {
    uint32_t device = stream->device->id;
    if (stream != stream->device->control) report_task(&(struct task){.type = TASK_WRAP, .stream = stream, .id = UINT32_MAX}, true);
    LOCK(&stream->lock);
    stream->magic = 0;
    stream->finished = stream->sent;
    free(stream->slots);
    halSqCqFree(device, (uint32_t[]){HAL_SUBMISSION_QUEUE, 0, stream->queue, 0});
    halSqCqFree(device, (uint32_t[]){HAL_COMPLETION_QUEUE, 0, 0, stream->completion_queue});
    halResourceIdFree(device, (uint32_t[]){HAL_STREAM_ID, 0, stream->id});
}

bool is_stream(const struct stream *stream) {
    return stream->magic == STREAM_MAGIC;
}

// Needs the stream's lock.
static void note_progress(struct stream *stream) {
    uint32_t query[8] = {[2] = stream->queue, [4] = 1};
    struct hal_completion completion;
    struct hal_receive request = {.queue = stream->completion_queue, .completions = &completion, .room = 1};
    halSqCqQuery(stream->device->id, query);
    while (!halCqReportRecv(stream->device->id, &request)) stream->slots[completion.slot].event->counter = completion.counter;
    while (stream->finished % stream->depth != query[5]) free(stream->slots[stream->finished++ % stream->depth].owned);
}

static uint32_t id_word(const struct task *task) {
    uint32_t stream = task->stream->id, id = task->id & 0xffff;
    bool is_ffts_plus = (task->sqe[0] & 0x3f) == SQE_CORES && (task->sqe[2] & 7) == SQE_FFTS_PLUS;
    if (task->stream->device->chip == CHIP_950) return task->id;
    switch (is_ffts_plus ? task->stream->device->id_form : IDS_PLAIN) {
    case IDS_SWAPPED: return 0x2000 | (id & 0xfff) | (stream | (id & 0xf000)) << 16;
    case IDS_EXPANDED: return 0x8000 | (id & 0x7fff) | (stream | (id & 0x8000)) << 16;
    default: return stream | id << 16;
    }
}

// Needs the stream's lock, which a profiler's callback therefore runs under, as in the real runtime.
static void number(struct stream *stream, struct task *task) {
    static atomic_uint serial;
    task->stream = stream;
    task->id = stream->device->chip == CHIP_950 ? serial++ & INT32_MAX : stream->next_task;
    task->slot = stream->sent++ % stream->depth;
    task->sqe[1] = id_word(task);
    stream->next_task += (stream->next_task & 0xffff) == LAST_TASK_ID ? 2 : 1;
    if (stream != stream->device->control && task->type != TASK_WRAP) last.task = task->id, last.stream = stream->id;
}

static void send_entry(const struct task *task) {
    halSqTaskSend(task->stream->device->id, &(struct hal_send){.queue = task->stream->queue, .entries = task->sqe, .count = 1});
}

static void send_locked(struct stream *stream, struct task *task) {
    while (stream->sent - stream->finished >= stream->depth - 1) {
        note_progress(stream);
        if (stream->sent - stream->finished >= stream->depth - 1) usleep(50);
    }
    number(stream, task);
    stream->slots[task->slot] = (struct slot){task->owned, task->event};
    report_task(task, true);
    send_entry(task);
}

uint64_t send_task(struct stream *stream, struct task *task) {
    LOCK(&stream->lock);
    send_locked(stream, task);
    uint64_t sequence = stream->sent;
    if (!(stream->next_task & 0xffff) && stream->device->chip != CHIP_950 && is_tracking(stream->device)) {
        struct task marker = firmware_task(TASK_WRAP);
        send_locked(stream, &marker);
    }
    return sequence;
}

// For a graph's stream, whose entries stay in the queue.
void append_task(struct stream *stream, struct task *task) {
    LOCK(&stream->lock);
    number(stream, task);
    send_entry(task);
}

bool has_finished(struct stream *stream, uint64_t sequence) {
    LOCK(&stream->lock);
    if (stream->finished < sequence) note_progress(stream);
    return stream->finished >= sequence;
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// A negative `ms` is for ever.
bool await_task(struct stream *stream, uint64_t sequence, int32_t ms) {
    for (int64_t start = now_ms(); !has_finished(stream, sequence); usleep(20))
        if (ms >= 0 && now_ms() - start > ms) return false;
    return true;
}

static uint64_t sent_so_far(struct stream *stream) {
    LOCK(&stream->lock);
    return stream->sent;
}

bool await_stream(struct stream *stream, int32_t ms) {
    return await_task(stream, sent_so_far(stream), ms);
}

bool is_idle(struct stream *stream) {
    return has_finished(stream, sent_so_far(stream));
}

int rtGetTaskIdAndStreamID(uint32_t *task, uint32_t *stream) {
    REQUIRE(task && stream, RT_BAD_PARAMETER);
    *task = last.task, *stream = last.stream;
    return 0;
}

int rtsGetThreadLastTaskId(uint32_t *task) {
    return rtGetTaskIdAndStreamID(task, &(uint32_t){0});
}
