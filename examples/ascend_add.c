// Adds two vectors on an Ascend device, then adds the second to the result 20 times more.
//
// The calls are those of any ACL program. Only the kernels differ: a real program loads a binary
// from the Ascend C compiler, and this one builds a binary that the software device can run.
#include <acl.h>
#include <softnpu_kernels.h>

#define CHECK(call)                                         \
    do {                                                    \
        int status = (call);                                \
        if (status) {                                       \
            fprintf(stderr, "%s gave %d\n", #call, status); \
            exit(1);                                        \
        }                                                   \
    } while (0)

enum { COUNT = 1 << 16, BYTES = COUNT * sizeof(float), STEPS = 20 };

static const struct softnpu_kernel KERNELS[] = {
    {.name = "add_custom", .function = SOFTNPU_ADD, .cores = SOFTNPU_VECTOR, .ns = 5000, .cold_ns = 2500},
    {.name = "accumulate", .function = SOFTNPU_ADD, .cores = SOFTNPU_VECTOR, .ns = 2500, .cold_ns = 2500},
};

static float *upload(const float *values) {
    void *memory;
    CHECK(aclrtMalloc(&memory, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMemcpy(memory, BYTES, values, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
    return memory;
}

static void launch(aclrtBinHandle binary, const char *name, aclrtStream stream, float *x, float *y, float *sum) {
    struct { float *x, *y, *sum; uint64_t count; } args = {x, y, sum, COUNT};
    aclrtFuncHandle kernel;
    CHECK(aclrtBinaryGetFunction(binary, name, &kernel));
    CHECK(aclrtLaunchKernelWithHostArgs(kernel, 8, stream, NULL, &args, sizeof args, NULL, 0));
}

int main(void) {
    static float values[COUNT];
    struct softnpu_bytes elf = softnpu_elf(KERNELS, 2);
    aclrtStream stream;
    aclrtBinHandle binary;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtBinaryLoadFromData(elf.data, elf.size, NULL, &binary));

    for (int i = 0; i < COUNT; i++) values[i] = i;
    float *x = upload(values), *y = upload(values), *sum = upload(values);
    launch(binary, "add_custom", stream, x, y, sum);
    for (int step = 0; step < STEPS; step++) launch(binary, "accumulate", stream, sum, y, sum);
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(values, BYTES, sum, BYTES, ACL_MEMCPY_DEVICE_TO_HOST));

    int wrong = 0;
    for (int i = 0; i < COUNT; i++) wrong += values[i] != (float)i * (2 + STEPS);
    printf("%d sums, %d wrong\n", COUNT, wrong);

    CHECK(aclrtFree(x));
    CHECK(aclrtFree(y));
    CHECK(aclrtFree(sum));
    CHECK(aclrtBinaryUnLoad(binary));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    free(elf.data);
    return wrong != 0;
}
