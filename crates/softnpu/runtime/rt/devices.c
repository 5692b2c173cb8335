// Devices, their contexts, and the streams that belong to those.
#include "runtime.h"

enum { DEPTH = 2048, FEATURES_OFFSET = 2021 * 1024 + 32 };

// By the ids that the program uses.
static struct device devices[MAX_DEVICES];
static uint32_t device_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread struct context *current;

static int64_t ask_driver(uint32_t device, int module, int info) {
    int64_t value = 0;
    halGetDeviceInfo(device, module, info, &value);
    return value;
}

static void add_device(uint32_t id) {
    devices[device_count] = (struct device){.id = id, .user_id = device_count, .chip = ask_driver(id, 0, 1) >> 8 & 0xff};
    device_count++;
}

// The list ends at the first word that is not a device, and is void unless it ascends.
static void list_devices(void) {
    char *list = getenv("ASCEND_RT_VISIBLE_DEVICES"), *end;
    uint32_t present;
    drvGetDevNum(&present);
    for (uint32_t id = 0; !list && id < present; id++) add_device(id);
    for (; list; list = *end == ',' ? end + 1 : NULL) {
        unsigned long id = strtoul(list, &end, 10);
        if (end == list || id >= present) return;
        if (device_count && id <= devices[device_count - 1].id) {
            device_count = 0;
            return;
        }
        add_device(id);
    }
}

int rtGetDeviceCount(int32_t *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_devices);
    *count = device_count;
    return device_count ? 0 : fail(RT_BAD_DEVICE);
}

static int find_device(int32_t user_id, struct device **device) {
    int32_t count;
    TRY(rtGetDeviceCount(&count));
    REQUIRE(user_id >= 0 && user_id < count, RT_BAD_DEVICE);
    *device = &devices[user_id];
    return 0;
}

static int greet_firmware(struct device *device) {
    TRY(open_stream(device, DEPTH, &device->control));
    char *answer = calloc(2 << 20, 1);
    struct task tasks[] = {firmware_task(TASK_VERSION), firmware_task(TASK_FEATURES), firmware_task(TASK_NOTHING)};
    put_address(&tasks[1].sqe[4], answer);
    for (int i = 0; i < 3; i++) send_task(device->control, &tasks[i]);
    await_stream(device->control, -1);
    uint64_t features = device->chip == CHIP_910B ? *(uint64_t *)(answer + FEATURES_OFFSET) : 0;
    device->id_form = features >> 45 & 1 ? IDS_EXPANDED : features >> 33 & 1 ? IDS_SWAPPED : IDS_PLAIN;
    free(answer);
    return MsprofNotifySetDevice(0, device->id, true);
}

static int add_stream(struct context *context, struct stream **stream) {
    TRY(open_stream(context->device, DEPTH, stream));
    (*stream)->context = context;
    (*stream)->next = context->streams;
    context->streams = *stream;
    return 0;
}

static void remove_stream(struct stream *stream) {
    struct stream **link = &stream->context->streams;
    while (*link != stream) link = &(*link)->next;
    *link = stream->next;
    await_stream(stream, -1);
    close_stream(stream);
}

static int open_context(struct device *device, struct context **context) {
    *context = calloc(1, sizeof **context);
    (*context)->device = device;
    TRY(add_stream(*context, &(*context)->default_stream));
    return device->contexts++ ? 0 : greet_firmware(device);
}

// Not freed, since other threads may still have it as their current one.
static void close_context(struct context *context) {
    struct device *device = context->device;
    while (context->streams) remove_stream(context->streams);
    context->device = NULL;
    if (--device->contexts) return;
    MsprofNotifySetDevice(0, device->id, false);
    await_stream(device->control, -1);
    close_stream(device->control);
}

uint32_t user_id_of(uint32_t driver_id) {
    uint32_t id = 0;
    while (id < device_count && devices[id].id != driver_id) id++;
    return id;
}

int current_context(struct context **context) {
    REQUIRE(current && current->device, RT_NO_CONTEXT);
    *context = current;
    return 0;
}

int resolve_stream(struct stream **stream) {
    struct context *context;
    REQUIRE(!*stream || is_stream(*stream), RT_BAD_HANDLE);
    TRY(current_context(&context));
    if (!*stream) *stream = context->default_stream;
    REQUIRE((*stream)->context == context, RT_WRONG_CONTEXT);
    return 0;
}

int rtSetDevice(int32_t id) {
    struct device *device;
    TRY(find_device(id, &device));
    LOCK(&lock);
    if (!device->primary_users) TRY(open_context(device, &device->primary));
    device->primary_users++;
    current = device->primary;
    return 0;
}

static int release_primary(int32_t id, uint32_t users) {
    struct device *device;
    TRY(find_device(id, &device));
    LOCK(&lock);
    if (!device->primary_users) return 0;
    device->primary_users -= users < device->primary_users ? users : device->primary_users;
    if (!device->primary_users) close_context(device->primary);
    return 0;
}

int rtDeviceReset(int32_t id) { return release_primary(id, 1); }
int rtDeviceResetForce(int32_t id) { return release_primary(id, UINT32_MAX); }

// Alone among these calls, it leaves the last error as it was.
int rtGetDevice(int32_t *id) {
    if (!current || !current->device) return RT_NO_CONTEXT;
    *id = current->device->user_id;
    return 0;
}

int rtsGetLogicDevIdByUserDevId(int32_t id, int32_t *driver_id) {
    struct device *device;
    TRY(find_device(id, &device));
    *driver_id = device->id;
    return 0;
}

int rtGetVisibleDeviceIdByLogicDeviceId(int32_t id, int32_t *driver_id) { return rtsGetLogicDevIdByUserDevId(id, driver_id); }
int rtGetSocVersion(char *name, uint32_t room) { return from_driver(halGetSocVersion(0, name, room)); }

int rtsDeviceGetInfo(uint32_t id, int attribute, int64_t *value) {
    struct device *device;
    uint64_t memory[6];
    TRY(find_device(id, &device));
    switch (attribute) {
    case 101: case 102: return *value = ask_driver(device->id, 4, 3), 0;
    case 201: return *value = ask_driver(device->id, 7, 3), 0;
    case 301: return halMemGetInfo(device->id, 2, memory), *value = memory[0], 0;
    case ACL_DEVICE_L2_BYTES: return softnpu_l2_bytes(value);
    default: return fail(RT_UNSUPPORTED);
    }
}

int rtCtxCreateEx(aclrtContext *context, uint32_t flags, int32_t id) {
    struct device *device;
    TRY(find_device(id, &device));
    LOCK(&lock);
    TRY(open_context(device, context));
    current = *context;
    return 0;
}

int rtCtxDestroyEx(aclrtContext context) {
    LOCK(&lock);
    REQUIRE(context->device && context != context->device->primary, RT_NO_CONTEXT);
    close_context(context);
    return 0;
}

int rtCtxSetCurrent(aclrtContext context) {
    REQUIRE(!context || context->device, RT_NO_CONTEXT);
    current = context;
    return 0;
}

int rtCtxGetCurrent(aclrtContext *context) { return current_context(context); }
int rtsCtxGetCurrentDefaultStream(aclrtStream *stream) { return *stream = NULL, resolve_stream(stream); }

int rtStreamCreate(aclrtStream *stream, int32_t priority) {
    struct context *context;
    TRY(current_context(&context));
    LOCK(&lock);
    return add_stream(context, stream);
}

int rtStreamDestroy(aclrtStream stream) {
    TRY(resolve_stream(&stream));
    REQUIRE(stream != stream->context->default_stream, RT_BAD_PARAMETER);
    TRY(rtStreamSynchronize(stream));
    LOCK(&lock);
    remove_stream(stream);
    return 0;
}

int rtStreamSynchronizeWithTimeout(aclrtStream stream, int32_t ms) {
    TRY(resolve_stream(&stream));
    REQUIRE(!stream->capture, RT_STREAM_CAPTURED);
    REQUIRE(await_stream(stream, ms), RT_SYNC_TIMEOUT);
    return 0;
}

int rtStreamSynchronize(aclrtStream stream) { return rtStreamSynchronizeWithTimeout(stream, -1); }

int rtStreamQuery(aclrtStream stream) {
    TRY(resolve_stream(&stream));
    REQUIRE(!stream->capture, RT_STREAM_CAPTURED);
    return is_idle(stream) ? 0 : RT_STREAM_BUSY;
}

static struct stream *follow(struct stream **link) {
    LOCK(&lock);
    return *link;
}

int rtDeviceSynchronizeWithTimeout(int32_t ms) {
    struct context *context;
    TRY(current_context(&context));
    for (struct stream *each = follow(&context->streams); each; each = follow(&each->next)) {
        REQUIRE(!each->capture, RT_STREAM_CAPTURED);
        REQUIRE(await_stream(each, ms), RT_SYNC_TIMEOUT);
    }
    return 0;
}

int rtDeviceSynchronize(void) { return rtDeviceSynchronizeWithTimeout(-1); }

int rtGetStreamId(aclrtStream stream, int32_t *id) {
    if (!stream || !is_stream(stream)) TRY(resolve_stream(&stream));
    *id = stream->id;
    return 0;
}

int rtsStreamGetId(aclrtStream stream, int32_t *id) { return rtGetStreamId(stream, id); }
