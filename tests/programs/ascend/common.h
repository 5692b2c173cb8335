// Set-up shared by the Ascend test programs. Any failure ends the program with status 99.
#define _GNU_SOURCE
#include <prof.h>
#include <pthread.h>
#include <rt.h>
#include <signal.h>
#include <softnpu_kernels.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(call, expected)                                                   \
    do {                                                                         \
        long result = (call);                                                    \
        if (result != (long)(expected)) {                                        \
            fprintf(stderr, "line %d: %s gave %ld\n", __LINE__, #call, result);  \
            _exit(99);                                                           \
        }                                                                        \
    } while (0)
#define CHECK(call) EXPECT(call, 0)
#define REQUIRE(condition) EXPECT(!!(condition), 1)
#define IS(text) (argc > 1 && !strcmp(argv[1], text))
#define NUMBER(index, otherwise) (argc > (index) ? atol(argv[index]) : (otherwise))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

// NS is what a block lasts, unless a program says otherwise: whole ticks on every chip.
enum { N = 256, BYTES = N * 4, NS = 5000 };

static aclrtStream stream;

// Device memory, and what it must hold after the launches so far.
struct buffer { uint32_t *data, expected[N]; };
struct grow_args { uint32_t *data; uint64_t count, addend; };
struct mixed_args { uint64_t synchronisation; struct grow_args grow; };

static inline aclrtStream new_stream(void) {
    aclrtStream made;
    CHECK(aclrtCreateStream(&made));
    return made;
}

static inline void set_up(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    stream = new_stream();
}

static inline void tear_down(void) {
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
}

static inline aclrtBinHandle load(struct softnpu_kernel kernel) {
    struct softnpu_bytes elf = softnpu_elf(&kernel, 1);
    aclrtBinHandle binary;
    CHECK(aclrtBinaryLoadFromData(elf.data, elf.size, NULL, &binary));
    return binary;
}

static inline aclrtFuncHandle find(aclrtBinHandle binary, const char *name) {
    aclrtFuncHandle function;
    CHECK(aclrtBinaryGetFunction(binary, name, &function));
    return function;
}

static inline struct softnpu_kernel kernel_of(const char *name, enum softnpu_function function, enum softnpu_cores cores) {
    return (struct softnpu_kernel){name, function, cores, NS, 0};
}

static inline aclrtFuncHandle new_kernel(const char *name, enum softnpu_function function, enum softnpu_cores cores) {
    return find(load(kernel_of(name, function, cores)), name);
}

static inline aclrtFuncHandle new_grow(const char *name) {
    return new_kernel(name, SOFTNPU_GROW, SOFTNPU_VECTOR);
}

static inline void *to_device(const void *bytes, size_t size) {
    void *memory;
    CHECK(aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMemcpy(memory, size, bytes, size, ACL_MEMCPY_HOST_TO_DEVICE));
    return memory;
}

static inline struct buffer new_buffer(void) {
    struct buffer buffer;
    for (int i = 0; i < N; i++) buffer.expected[i] = i;
    buffer.data = to_device(buffer.expected, BYTES);
    return buffer;
}

// Counts on one run of a growing kernel, and returns its arguments.
static inline struct grow_args expect_growth(struct buffer *buffer, uint32_t addend) {
    for (int i = 0; i < N; i++) buffer->expected[i] = buffer->expected[i] * 3 + addend;
    return (struct grow_args){buffer->data, N, addend};
}

#define LAUNCH(function, blocks, on, args) \
    CHECK(aclrtLaunchKernelWithHostArgs(function, blocks, on, NULL, &(args), sizeof(args), NULL, 0))

static inline void grow(aclrtFuncHandle function, aclrtStream on, struct buffer *buffer, uint32_t addend) {
    struct grow_args args = expect_growth(buffer, addend);
    LAUNCH(function, 1, on, args);
}

static inline void grow_mixed(aclrtFuncHandle function, uint32_t blocks, aclrtStream on, struct buffer *buffer, uint32_t addend) {
    struct mixed_args args = {0, expect_growth(buffer, addend)};
    LAUNCH(function, blocks, on, args);
}

// Waits for the stream, checks the buffer, and returns a hash of it.
static inline uint32_t verify(aclrtStream on, const struct buffer *buffer) {
    uint32_t values[N], hash = 0;
    CHECK(aclrtSynchronizeStream(on));
    CHECK(aclrtMemcpy(values, BYTES, buffer->data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
    for (int i = 0; i < N; i++) {
        EXPECT(values[i], buffer->expected[i]);
        hash = hash * 31 + values[i];
    }
    return hash;
}

static inline void print_buffer(const struct buffer *buffer) {
    printf("ok %u\n", verify(stream, buffer));
}

static inline int start_channel(uint32_t channel, const void *config, uint32_t size) {
    return prof_drv_start(0, channel, &(ProfStart){.real_time = 1, .config = config, .config_size = size});
}

static inline void switch_tracks(uint32_t type) {
    ProfCommand command = {.switches = PROF_RUNTIME_TRACE, .device_count = 1, .model = -1, .type = type};
    CHECK(rtProfSetProSwitch(&command, sizeof command));
}
