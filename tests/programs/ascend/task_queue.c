// Launches as torch_npu does: from a worker thread, unless TASK_QUEUE_ENABLE=0. The main thread
// opens the ranges: `outside` once, `prefill` twice in "prefill", `decode` 3 times in "decode".
#include "common.h"

#include <kernscope.h>

static struct buffer buffer;
static aclrtContext context;
static int queue[2], is_queued;

static void *work(void *unused) {
    CHECK(aclrtSetCurrentContext(context));
    for (aclrtFuncHandle function; read(queue[0], &function, sizeof function) > 0;) grow(function, stream, &buffer, 1);
    return unused;
}

static void submit(aclrtFuncHandle function) {
    if (is_queued) EXPECT(write(queue[1], &function, sizeof function), sizeof function);
    else grow(function, stream, &buffer, 1);
}

static void run_in_range(const char *name, int times) {
    aclrtFuncHandle function = new_grow(name);
    uint64_t range = kernscope_range_start(name);
    while (times--) submit(function);
    kernscope_range_end(range);
}

int main(void) {
    const char *setting = getenv("TASK_QUEUE_ENABLE");
    pthread_t worker;
    is_queued = !setting || strcmp(setting, "0");
    set_up();
    buffer = new_buffer();
    CHECK(aclrtGetCurrentContext(&context));
    CHECK(pipe(queue));
    CHECK(pthread_create(&worker, NULL, work, NULL));
    submit(new_grow("outside"));
    run_in_range("prefill", 2);
    kernscope_mark("first token");
    run_in_range("decode", 3);
    close(queue[1]);
    CHECK(pthread_join(worker, NULL));
    print_buffer(&buffer);
    tear_down();
}
