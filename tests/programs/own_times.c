// Prints what a trace must agree with: for each launch its pid, tid, the host time before it, the
// host time after its wait, and the duration that its event gives. It sleeps 50 ms between them.
#include "common.h"
#include <time.h>

static unsigned long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static void *run(void *kernel) {
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    for (int i = 0; i < 3; i++) {
        size_t global[] = {N / 4, 1}, local[] = {8, 1};
        cl_event event;
        cl_ulong start, end, before = now();
        CHECK(clEnqueueNDRangeKernel(timed, kernel, 2, NULL, global, local, 0, NULL, &event));
        CHECK(clWaitForEvents(1, &event));
        cl_ulong after = now();
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL));
        printf("%d %d %lu %lu %lu\n", getpid(), gettid(), before, after, end - start);
        usleep(50000);
    }
    return NULL;
}

int main(void) {
    set_up(KERNELS);
    pthread_t thread;
    pthread_create(&thread, NULL, run, new_kernel("grow", new_buffer(0)));
    return pthread_join(thread, NULL);
}
