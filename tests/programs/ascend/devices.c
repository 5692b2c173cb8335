// Two threads for each visible device: one sets the device, one makes a context of its own. Each
// launches `on_device_<driver's id>` 50 times on its own stream.
#include "common.h"

static struct worker { pthread_t thread; int32_t device, driver_id, has_context; uint32_t hash; } workers[128];

static void *work(void *argument) {
    struct worker *worker = argument;
    aclrtContext context;
    int32_t current;
    char name[32];
    CHECK(worker->has_context ? aclrtCreateContext(&context, worker->device) : aclrtSetDevice(worker->device));
    CHECK(aclrtGetDevice(&current));
    EXPECT(current, worker->device);
    CHECK(aclrtGetLogicDevIdByUserDevId(current, &worker->driver_id));
    sprintf(name, "on_device_%d", worker->driver_id);
    aclrtFuncHandle function = new_grow(name);
    aclrtStream own = new_stream();
    struct buffer buffer = new_buffer();
    for (int i = 0; i < 50; i++) grow(function, own, &buffer, i + worker->driver_id);
    worker->hash = verify(own, &buffer);
    CHECK(aclrtDestroyStream(own));
    CHECK(worker->has_context ? aclrtDestroyContext(context) : aclrtResetDevice(worker->device));
    return NULL;
}

int main(void) {
    uint32_t count;
    CHECK(aclInit(NULL));
    CHECK(aclrtGetDeviceCount(&count));
    for (uint32_t i = 0; i < 2 * count; i++) {
        workers[i] = (struct worker){.device = i / 2, .has_context = i % 2};
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    }
    for (uint32_t i = 0; i < 2 * count; i++) {
        CHECK(pthread_join(workers[i].thread, NULL));
        printf("ok %u on device %d\n", workers[i].hash, workers[i].driver_id);
    }
    CHECK(aclFinalize());
}
