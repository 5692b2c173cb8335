// Prints what failing calls return, and what each leaves as the thread's last error. Only the 3
// launches of `good` succeed.
#include "common.h"

static void show(const char *what, int status) {
    int peeked = aclrtPeekAtLastError(0);
    EXPECT(aclrtGetLastError(0), peeked);
    CHECK(aclrtGetLastError(0));
    printf("%s: %d, last %d\n", what, status, peeked);
}

static void *without_context(void *unused) {
    int32_t device;
    aclrtStream made;
    void *memory;
    show("new thread", 0);
    show("device without context", aclrtGetDevice(&device));
    show("stream without context", aclrtCreateStream(&made));
    show("memory without context", aclrtMalloc(&memory, 8, 0));
    return unused;
}

static void during_capture(struct buffer *buffer) {
    aclmdlRI graph;
    int status, mode = ACL_CAPTURE_RELAXED;
    uint32_t word;
    show("end without capture", aclmdlRICaptureEnd(stream, &graph));
    show("group without capture", aclmdlRICaptureTaskGrpBegin(stream));
    show("end without update", aclmdlRICaptureTaskUpdateEnd(stream));
    show("capture default stream", aclmdlRICaptureBegin(NULL, ACL_CAPTURE_GLOBAL));
    CHECK(aclmdlRICaptureBegin(stream, ACL_CAPTURE_GLOBAL));
    show("capture twice", aclmdlRICaptureBegin(stream, ACL_CAPTURE_GLOBAL));
    show("synchronise in capture", aclrtSynchronizeStream(stream));
    show("synchronise other in capture", aclrtSynchronizeStream(NULL));
    show("synchronise device in capture", aclrtSynchronizeDevice());
    show("copy in capture", aclrtMemcpy(&word, 4, buffer->data, 4, ACL_MEMCPY_DEVICE_TO_HOST));
    show("fill in capture", aclrtMemset(buffer->data, 4, 0, 4));
    CHECK(aclmdlRICaptureThreadExchangeMode(&mode));
    show("relaxed copy in capture", aclrtMemcpy(&word, 4, buffer->data, 4, ACL_MEMCPY_DEVICE_TO_HOST));
    CHECK(aclmdlRICaptureThreadExchangeMode(&mode));
    CHECK(aclmdlRICaptureGetInfo(stream, &status, &graph));
    printf("capture status: %d\n", status);
    show("end capture", aclmdlRICaptureEnd(stream, &graph));
}

int main(void) {
    set_up();
    struct buffer buffer = new_buffer();
    struct grow_args args = {buffer.data, N, 1};
    aclrtBinHandle binary = load(kernel_of("good", SOFTNPU_GROW, SOFTNPU_VECTOR));
    aclrtFuncHandle good = find(binary, "good"), found;
    static char stranger[256];
    char name[4];
    void *memory;
    size_t size;
    pthread_t thread;

    grow(good, stream, &buffer, 1);
    show("good launch", 0);
    int refused = aclrtLaunchKernelWithHostArgs(good, 0, stream, NULL, &args, sizeof args, NULL, 0);
    grow(good, stream, &buffer, 2);
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(pthread_create(&thread, NULL, without_context, NULL));
    CHECK(pthread_join(thread, NULL));
    show("no blocks, then a good launch", refused);
    show("null function", aclrtLaunchKernelWithHostArgs(NULL, 1, stream, NULL, &args, sizeof args, NULL, 0));
    show("not a function", aclrtLaunchKernelWithHostArgs((void *)stranger, 1, stream, NULL, &args, sizeof args, NULL, 0));
    show("not a stub", rtKernelLaunch(stranger, 1, &args, sizeof args, NULL, stream));
    show("launch not configured", rtLaunch(stranger));
    show("fusion", rtFusionLaunch(stranger, stream, stranger));
    show("SIMT", aclrtLaunchSIMTKernelWithHostArgs(good, (dim3){1, 1, 1}, (dim3){1, 1, 1}, 0, stream, NULL, &args, sizeof args, NULL, 0));
    show("handle as symbol", aclrtGetFuncBySymbol(good, &found));
    show("name of a stranger", aclrtGetFunctionName((void *)stranger, sizeof name, name));
    show("name too long", aclrtGetFunctionName(good, sizeof name, name));
    show("no such kernel", aclrtBinaryGetFunction(binary, "absent", &found));
    show("no such key", rtBinaryGetFunction(binary, 77, &found));
    show("no such device", aclrtSetDevice(99));
    show("too much memory", aclrtMalloc(&memory, 1ul << 39, 0));
    show("range of host memory", aclrtMemGetAddressRange(stranger, &memory, &size));
    show("copy too large", aclrtMemcpy(buffer.data, 4, stranger, 8, ACL_MEMCPY_HOST_TO_DEVICE));
    show("second init", aclInit(NULL));
    aclrtGetFuncBySymbol(good, &found);
    show("two failures", aclrtGetFunctionName(good, sizeof name, name));
    during_capture(&buffer);
    grow(good, stream, &buffer, 3);
    print_buffer(&buffer);
    show("at the end", 0);
    tear_down();
}
