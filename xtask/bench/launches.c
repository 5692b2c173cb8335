// launches COUNT THREADS BATCH: each thread makes COUNT tiny launches on a queue of its own, and
// waits after each BATCH of them (0: only at the end). Prints the nanoseconds that one took.
#include "../../tests/programs/common.h"
#include <time.h>

static long count, batch;
static pthread_barrier_t warm;

static void *run(void *nanoseconds) {
    cl_command_queue own = new_queue(0);
    cl_mem buffer = new_buffer(0);
    cl_kernel kernels[] = {new_kernel("grow", buffer), new_kernel("flip", buffer)};
    struct timespec from, to;
    // The first launch of each kernel compiles it, and is not timed.
    for (int i = 0; i < 2; i++) launch_sized(own, kernels[i], 1, NULL);
    CHECK(clFinish(own));
    pthread_barrier_wait(&warm);

    clock_gettime(CLOCK_MONOTONIC, &from);
    for (long i = 2, until_wait = batch; i < count; i++) {
        SET(kernels[i % 2], 0, buffer);
        launch_sized(own, kernels[i % 2], 1, NULL);
        if (--until_wait == 0) {
            CHECK(clFinish(own));
            until_wait = batch;
        }
    }
    CHECK(clFinish(own));
    clock_gettime(CLOCK_MONOTONIC, &to);
    *(double *)nanoseconds = (to.tv_sec - from.tv_sec) * 1e9 + (to.tv_nsec - from.tv_nsec);
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc != 4);
    count = atol(argv[1]), batch = atol(argv[3]);
    int threads = atoi(argv[2]);
    set_up(KERNELS);
    pthread_barrier_init(&warm, NULL, threads);
    pthread_t ids[threads];
    double each[threads], total = 0;
    for (int i = 0; i < threads; i++) pthread_create(&ids[i], NULL, run, &each[i]);
    for (int i = 0; i < threads; i++) pthread_join(ids[i], NULL), total += each[i];
    printf("%.1f\n", total / threads / (count - 2));
}
