// What the files of the stand-in's libruntime.so share. Only rt.h is exported.
#define _GNU_SOURCE
#include <prof.h>
#include <pthread.h>
#include <rt.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "hal.h"

#pragma GCC visibility push(hidden)

#define TRY(call)                      \
    do {                               \
        int failure = (call);          \
        if (failure) return failure;   \
    } while (0)
#define REQUIRE(condition, status) TRY((condition) ? 0 : fail(status))
// Holds the mutex to the end of the block.
#define LOCK(mutex) __attribute__((cleanup(unlock))) pthread_mutex_t *locked = (pthread_mutex_lock(mutex), mutex)

static inline void unlock(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

enum { MAX_DEVICES = 64, CONTEXT_BYTES = 128, CHIP_910B = 5, CHIP_950 = 15 };
enum sqe_kind { SQE_CORES, SQE_CPU, SQE_FIRMWARE = 3, SQE_RECORD, SQE_WAIT, SQE_DEVICE_COPY = 11, SQE_HOST_COPY = 17, SQE_CALL = 20 };
enum { SQE_WANTS_COMPLETION = 1 << 14, SQE_FFTS_PLUS = 4 };

// As task tracks number them.
enum task_type {
    TASK_CUBE, TASK_CPU, TASK_EVENT_RECORD, TASK_EVENT_WAIT, TASK_COPY = 5, TASK_GRAPH_UPKEEP = 12,
    TASK_GRAPH_EXECUTE, TASK_NOTIFY_WAIT, TASK_NOTIFY_RECORD, TASK_FFTS_PLUS = 52, TASK_CACHE, TASK_VECTOR = 66,
    TASK_FEATURES = 83, TASK_VERSION = 97, TASK_WRAP, TASK_NOTHING = 103, TASK_CUBE_LED = 108, TASK_VECTOR_LED,
    TASK_CAPTURED_RECORD = 126, TASK_CAPTURED_WAIT, TASK_SIMT = 600,
};

// How a stream and a task id share a word in an FFTS+ entry.
enum id_form { IDS_PLAIN, IDS_SWAPPED, IDS_EXPANDED };

struct device {
    uint32_t id, user_id, chip, contexts, primary_users;
    enum id_form id_form;
    struct context *primary;
    struct stream *control;
};

struct context {
    struct device *device; // Null once it is destroyed.
    struct stream *default_stream, *streams;
};

struct task {
    uint32_t sqe[16];
    enum task_type type;
    struct function *function;
    uint32_t blocks, args_size;
    dim3 grid, threads;
    void *owned; // What the entry points at. Freed once the device is done with it.
    struct event *event;
    // Set as it is sent.
    struct stream *stream;
    uint32_t id, slot;
};

// Never freed, so that a stale handle is recognised and an event can outlive its stream.
struct stream {
    uint64_t magic;
    pthread_mutex_t lock;
    struct device *device;
    struct context *context;
    struct stream *next;
    uint32_t id, queue, completion_queue, depth, next_task;
    uint64_t sent, finished;
    struct slot { void *owned; struct event *event; } *slots;
    struct graph *capture;
    struct stream *capture_stream;
    struct task_group *sampling, *updating;
};

struct event {
    uint32_t id;
    struct device *device;
    struct stream *stream;
    uint64_t sequence, counter;
    struct graph *capture;
};

struct binary {
    char *image;
    size_t size;
    char *on_device[MAX_DEVICES];
};

struct function {
    struct binary *binary; // Null while the handle is free.
    char *name;
    enum task_type type;
    size_t cube_offset, vector_offset; // In the image; zero for none.
    uint16_t ratio[2];
    uint32_t parameter_count;
    struct { uint32_t offset, size; } parameters[128];
    uint64_t name_id;
};

struct task_group { struct graph *graph; size_t first, count, updated; };

struct graph {
    uint32_t id, reported_in_session;
    int mode;
    struct device *device;
    struct stream *origin;
    struct { struct stream *user, *internal; } streams[32];
    size_t stream_count, node_count;
    struct task *nodes;
    void **owned;
    size_t owned_count;
    bool is_capturing;
};

static inline bool is_mixed(enum task_type type) { return type == TASK_CUBE_LED || type == TASK_VECTOR_LED; }
static inline void put_address(uint32_t *words, const void *address) { memcpy(words, &address, 8); }
static inline void *get_address(const uint32_t *words) { return (void *)(words[0] | (uintptr_t)(words[1] & 0xffff) << 32); }
static inline struct task firmware_task(enum task_type type) { return (struct task){.sqe = {SQE_FIRMWARE | type << 16}, .type = type}; }

// errors.c. Each returns the status that it makes the thread's last error.
int fail(int status);
int from_driver(int status);

// tracks.c
bool is_tracking(const struct device *device);
void report_task(const struct task *task, bool runs_once);
void report_graph(struct graph *graph);
void report_graph_gone(const struct graph *graph);

// queues.c
int open_stream(struct device *device, uint32_t depth, struct stream **stream);
void close_stream(struct stream *stream);
bool is_stream(const struct stream *stream);
// Takes over `task->owned`. Returns how many tasks the stream has been sent.
uint64_t send_task(struct stream *stream, struct task *task);
void append_task(struct stream *stream, struct task *task);
bool has_finished(struct stream *stream, uint64_t sequence);
bool await_task(struct stream *stream, uint64_t sequence, int32_t ms);
bool await_stream(struct stream *stream, int32_t ms);
bool is_idle(struct stream *stream);

// devices.c
int current_context(struct context **context);
uint32_t user_id_of(uint32_t driver_id);
// Replaces null by the default stream.
int resolve_stream(struct stream **stream);

// graphs.c. A task is sent, captured, or used to update a graph, as its stream's state says.
int submit(struct stream *stream, struct task *task);
// A task that only takes an id.
int submit_marker(struct stream *stream, enum task_type type);
int join_capture(struct graph *graph, struct stream *stream);
int check_blocking_allowed(void);
static inline struct task copy_task(enum sqe_kind kind, void *to, const void *from, uint64_t size) {
    struct task task = {.sqe = {kind}, .type = TASK_COPY};
    put_address(&task.sqe[8], from);
    put_address(&task.sqe[10], to);
    memcpy(&task.sqe[kind == SQE_HOST_COPY ? 12 : 7], &size, kind == SQE_HOST_COPY ? 8 : 4);
    return task;
}

// elf.c. Calls `add` for each kernel symbol.
bool read_kernels(struct binary *binary, void (*add)(const struct function *));

// binaries.c
int check_function(const struct function *function);
struct function *find_by_key(struct binary *binary, uint64_t key);
struct function *find_by_stub(const void *stub);
struct function *symbol_or_handle(const void *function);
int device_code(struct binary *binary, struct device *device, char **code);

// launch.c
int launch(struct function *function, uint32_t blocks, const rtArgsEx *args, struct stream *stream);
int launch_simt(struct function *function, dim3 grid, dim3 threads, const rtArgsEx *args, struct stream *stream);
int launch_on_cpu(struct function *function, uint32_t blocks, const rtArgsEx *args, struct stream *stream);

// arguments.c. Both results last until the thread's next call.
int pack_array(struct function *function, void **values, rtArgsEx *args);
int unwrap_arguments(struct arguments *arguments, rtArgsEx *args);
struct launch_args { rtArgsEx args; };

#pragma GCC visibility pop
