// The launches' sizes count up from 1. "outer" covers 2 to 5, "inner" 3 and 4, and "=late" 5 and 6.
// Another thread opens "idle" meanwhile, and ends "=late".
#include "common.h"
#include "../../include/kernscope.h"

static cl_kernel kernel;

static void next(void) {
    static size_t size;
    launch_sized(queue, kernel, ++size, NULL);
}

static void *elsewhere(void *late) {
    kernscope_range_end(kernscope_range_start("idle"));
    kernscope_range_end(*(uint64_t *)late);
    return NULL;
}

int main(void) {
    set_up(KERNELS);
    kernel = new_kernel("grow", new_buffer(0));
    next();
    uint64_t outer = kernscope_range_start("outer");
    next();
    for (int i = 0; i < 2; i++) {
        uint64_t inner = kernscope_range_start("inner"), again = kernscope_range_start("inner");
        next();
        kernscope_range_end(again);
        kernscope_range_end(inner);
    }
    uint64_t late = kernscope_range_start("=late");
    next();
    kernscope_range_end(outer);
    kernscope_range_end(outer);
    next();
    pthread_t thread;
    pthread_create(&thread, NULL, elsewhere, &late);
    pthread_join(thread, NULL);
    next();
    kernscope_mark("done");
    CHECK(clFinish(queue));
}
