// Prints the device's clocks, and how its counter and the host's clock move over a poll that times
// out. Then checks that a poll wakes for a launch that another thread makes.
#include "common.h"

#include <time.h>

static aclrtContext context;

static int64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static uint64_t ask(int module, int info) {
    int64_t value;
    CHECK(halGetDeviceInfo(0, module, info, &value));
    return value;
}

static void *launch_later(void *unused) {
    CHECK(aclrtSetCurrentContext(context));
    struct buffer buffer = new_buffer();
    usleep(50000);
    grow(new_grow("late"), stream, &buffer, 1);
    verify(stream, &buffer);
    return unused;
}

int main(void) {
    uint32_t config[11] = {1};
    int mhz, size = sizeof mhz;
    ProfReady ready;
    pthread_t thread;
    set_up();
    CHECK(halGetDeviceInfoByBuff(0, 4, 32, &mhz, &size));
    printf("counter_khz %lu\nrated_mhz %lu\ncurrent_mhz %d\n", ask(0, 25), ask(4, 4), mhz);
    CHECK(start_channel(50, config, sizeof config));
    int64_t start = now_ns(CLOCK_MONOTONIC), cpu = now_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t first = ask(0, 13);
    EXPECT(prof_channel_poll(&ready, 1, 1), 0);
    uint64_t second = ask(0, 13);
    printf("first %lu\nsecond %lu\nhost_ns %ld\n", first, second, now_ns(CLOCK_MONOTONIC) - start);
    printf("cpu_ns %ld\n", now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu);

    CHECK(aclrtGetCurrentContext(&context));
    CHECK(pthread_create(&thread, NULL, launch_later, NULL));
    start = now_ns(CLOCK_MONOTONIC);
    EXPECT(prof_channel_poll(&ready, 1, 60), 1);
    REQUIRE(ready.device == 0 && ready.channel == 50 && now_ns(CLOCK_MONOTONIC) - start < 30e9);
    CHECK(pthread_join(thread, NULL));
    CHECK(prof_stop(0, 50));
    tear_down();
}
