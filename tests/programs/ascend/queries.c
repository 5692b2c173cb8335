// Prints what the runtime says about memory, functions and the device. Launches `on_pinned` and
// `on_peer_to_peer`, each on that kind of memory.
#include "common.h"

static void describe_memory(const char *kind, char *memory) {
    aclrtPtrAttributes attributes;
    void *base;
    size_t size = 0;
    CHECK(aclrtPointerGetAttributes(memory + 8, &attributes));
    if (!aclrtMemGetAddressRange(memory + 8, &base, &size)) REQUIRE(base == memory);
    printf("%s: location %u, %zu bytes\n", kind, attributes.location, size);
}

static void grow_on(const char *name, uint32_t *memory) {
    struct buffer buffer = {memory, {0}};
    CHECK(aclrtMemset(memory, BYTES, 0, BYTES));
    grow(new_grow(name), stream, &buffer, 1);
    print_buffer(&buffer);
}

static void describe_function(const char *name, enum softnpu_cores cores) {
    aclrtBinHandle binary = load(kernel_of(name, SOFTNPU_ADD, cores)), owner;
    aclrtFuncHandle function = find(binary, name);
    char reported[64];
    void *cube, *vector;
    int64_t type, ratio = 0; // The runtime writes only its low half.
    size_t count, offset, size;
    CHECK(aclrtGetFunctionName(function, sizeof reported, reported));
    CHECK(aclrtFunctionGetBinary(function, &owner));
    REQUIRE(owner == binary);
    CHECK(aclrtGetFunctionAddr(function, &cube, &vector));
    CHECK(aclrtGetFunctionAttribute(function, 1, &type));
    CHECK(aclrtGetFunctionAttribute(function, 2, &ratio));
    CHECK(aclrtFunctionGetParamCount(function, &count));
    CHECK(aclrtFunctionGetParamInfo(function, count - 1, &offset, &size));
    printf("%s: type %ld, ratio %lx, code %d %d, %zu parameters to %zu\n", reported, type, ratio, !!cube, !!vector, count, offset + size);
}

int main(void) {
    void *device, *exact, *pinned, *shared, *large;
    size_t before, after, total;
    set_up();
    CHECK(aclrtMalloc(&device, 1000, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMallocAlign32(&exact, 1000, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMallocHost(&pinned, BYTES));
    CHECK(aclrtMalloc(&shared, BYTES, ACL_MEM_MALLOC_HUGE_FIRST_P2P));
    describe_memory("device", device);
    describe_memory("aligned", exact);
    describe_memory("pinned", pinned);
    describe_memory("peer to peer", shared);
    describe_memory("pageable", malloc(BYTES));
    CHECK(aclrtGetMemInfo(ACL_HBM_MEM, &before, &total));
    CHECK(aclrtMallocWithCfg(&large, 8 << 20, ACL_MEM_MALLOC_HUGE_FIRST, NULL));
    CHECK(aclrtGetMemInfo(ACL_HBM_MEM, &after, &total));
    printf("%zu bytes taken of %zu\n", before - after, total);
    for (int operation = 0; operation < 4; operation++)
        printf("cache operation %d: %d\n", operation, aclrtCmoAsync(large, BYTES, operation, stream));
    printf("%s:", aclrtGetSocName());
    for (int attributes[] = {101, 102, 201, 301, ACL_DEVICE_L2_BYTES, 0}, *each = attributes; *each; each++) {
        int64_t value;
        CHECK(aclrtGetDeviceInfo(0, *each, &value));
        printf(" %ld", value);
    }
    puts("");
    describe_function("vector", SOFTNPU_VECTOR);
    describe_function("cube", SOFTNPU_CUBE);
    describe_function("cube_led", SOFTNPU_CUBE_LED);
    describe_function("vector_led", SOFTNPU_VECTOR_LED);
    grow_on("on_pinned", pinned);
    grow_on("on_peer_to_peer", shared);
    tear_down();
}
