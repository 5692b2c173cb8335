// 3000 short threads, 100 at a time. Each launches once, and once more as it is torn down.
#include "common.h"

static cl_kernel kernel;
static pthread_key_t key;
static pthread_barrier_t all_alive;

static void last_words(void *unused) {
    (void)unused;
    launch(kernel, 1);
}

static void *run(void *unused) {
    launch(kernel, 1);
    pthread_setspecific(key, &key);
    pthread_barrier_wait(&all_alive);
    return unused;
}

int main(void) {
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    kernel = new_kernel("grow", buffer);
    pthread_key_create(&key, last_words);
    pthread_barrier_init(&all_alive, NULL, 100);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    launch(kernel, 1);
    CHECK(clFinish(queue));
    for (int round = 0; round < 30; round++) {
        pthread_t threads[100];
        for (int i = 0; i < 100; i++) CHECK(pthread_create(&threads[i], &small, run, NULL));
        for (int i = 0; i < 100; i++) pthread_join(threads[i], NULL);
    }
    print_buffer(buffer);
}
