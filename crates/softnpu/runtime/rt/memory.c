// Allocating, describing and sharing memory; copies, fills and cache operations.
#include "runtime.h"

enum { DRIVER_PINNED = 0x08, DRIVER_DEVICE = 0x10, DRIVER_HBM = 2 };

static pthread_mutex_t imports_lock = PTHREAD_MUTEX_INITIALIZER;
static struct import { struct import *next; char *key; void *memory; } *imports;

static int allocate(void **memory, uint64_t size, uint64_t flags) {
    struct context *context;
    REQUIRE(memory && size, RT_BAD_PARAMETER);
    TRY(current_context(&context));
    return from_driver(halMemAlloc(memory, size, flags | context->device->id));
}

int rtMalloc(void **memory, uint64_t size, uint32_t type, uint16_t module) { return allocate(memory, size, 0); }
int rtsMalloc(void **memory, uint64_t size, int policy, int advice, void *config) { return allocate(memory, size, 0); }
int rtMallocHost(void **memory, uint64_t size, uint16_t module) { return allocate(memory, size, HAL_PINNED); }
int rtFree(void *memory) { return from_driver(halMemFree(memory)); }
int rtsFree(void *memory) { return rtFree(memory); }
int rtFreeHost(void *memory) { return rtFree(memory); }
int rtMemGetAddressRange(void *memory, void **base, size_t *size) { return from_driver(halMemGetAddressRange(memory, base, size)); }

static aclrtPtrAttributes describe(const void *memory) {
    uint32_t found[16] = {0};
    drvMemGetAttribute(memory, found);
    uint32_t location = found[0] == DRIVER_DEVICE   ? ACL_MEM_LOCATION_DEVICE
                        : found[0] == DRIVER_PINNED ? ACL_MEM_LOCATION_HOST
                                                    : ACL_MEM_LOCATION_UNREGISTERED;
    return (aclrtPtrAttributes){.device = found[3], .location = location, .page_size = found[4]};
}

int rtsPointerGetAttributes(const void *memory, aclrtPtrAttributes *attributes) {
    *attributes = describe(memory);
    if (attributes->location == ACL_MEM_LOCATION_DEVICE) attributes->device = user_id_of(attributes->device);
    return 0;
}

int rtMemGetInfoEx(int kind, size_t *available, size_t *total) {
    struct context *context;
    uint64_t info[6];
    TRY(current_context(&context));
    TRY(from_driver(halMemGetInfo(context->device->id, DRIVER_HBM, info)));
    *total = info[0], *available = info[1];
    return 0;
}

int rtsIpcMemGetExportKey(const void *memory, size_t size, char *key, uint32_t room, uint64_t flags) {
    return from_driver(halShmemCreateHandle(memory, size, key, room));
}

int rtsIpcMemImportByKey(void **memory, const char *key, uint64_t flags) {
    struct context *context;
    TRY(current_context(&context));
    TRY(from_driver(halShmemOpenHandleByDevId(context->device->id, key, memory)));
    LOCK(&imports_lock);
    struct import *import = malloc(sizeof *import);
    *import = (struct import){imports, strdup(key), *memory};
    imports = import;
    return 0;
}

// The exporter has nothing to close.
int rtsIpcMemClose(const char *key) {
    LOCK(&imports_lock);
    struct import **link = &imports;
    while (*link && strcmp((*link)->key, key)) link = &(*link)->next;
    if (!*link) return 0;
    struct import closed = **link;
    free(closed.key);
    free(*link);
    *link = closed.next;
    return from_driver(halShmemCloseHandle(closed.memory));
}

int rtMemcpy(void *to, uint64_t room, const void *from, uint64_t size, int kind) {
    TRY(check_blocking_allowed());
    return from_driver(drvMemcpy(to, room, from, size));
}

int rtMemset(void *to, uint64_t room, uint32_t byte, uint64_t size) {
    TRY(check_blocking_allowed());
    return from_driver(drvMemsetD8(to, room, byte, size));
}

int rtMemcpyAsync(void *to, uint64_t room, const void *from, uint64_t size, int kind, aclrtStream stream) {
    REQUIRE(to && from && size <= room, RT_BAD_PARAMETER);
    TRY(resolve_stream(&stream));
    bool is_within = describe(to).location == ACL_MEM_LOCATION_DEVICE && describe(from).location == ACL_MEM_LOCATION_DEVICE;
    struct task task = copy_task(is_within && size <= UINT32_MAX ? SQE_DEVICE_COPY : SQE_HOST_COPY, to, from, size);
    return submit(stream, &task);
}

// As in the real runtime, this is a copy from the host.
int rtMemsetAsync(void *to, uint64_t room, uint32_t byte, uint64_t size, aclrtStream stream) {
    REQUIRE(to && size && size <= room, RT_BAD_PARAMETER);
    TRY(resolve_stream(&stream));
    void *pattern = malloc(size);
    REQUIRE(pattern, RT_OUT_OF_MEMORY);
    struct task task = copy_task(SQE_HOST_COPY, to, memset(pattern, byte, size), size);
    task.owned = pattern;
    return submit(stream, &task);
}

int rtCmoAsync(void *memory, size_t size, int operation, aclrtStream stream) {
    REQUIRE(operation >= 6 && operation <= 9 && size <= UINT32_MAX, RT_BAD_PARAMETER);
    TRY(resolve_stream(&stream));
    struct task task = copy_task(SQE_DEVICE_COPY, NULL, memory, size);
    task.type = TASK_CACHE, task.sqe[4] = operation;
    return submit(stream, &task);
}
