// Records grow, a copy and flip once, and runs them 3 times.
#include "common.h"

// Declared here, since the extension's headers differ in their signatures.
typedef void *Buffer;
#define EXTENSION(result, name, ...) \
    result (*name)(__VA_ARGS__) = clGetExtensionFunctionAddressForPlatform(platform, "cl" #name "KHR")
#define SYNC cl_uint, const cl_uint *, cl_uint *, void *

static int takes_properties(void) {
    cl_name_version all[64];
    size_t size;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof all, all, &size));
    for (size_t i = 0; i < size / sizeof *all; i++)
        if (!strcmp(all[i].name, "cl_khr_command_buffer")) return all[i].version >= CL_MAKE_VERSION(0, 9, 5);
    fprintf(stderr, "the device has no command buffers\n");
    _exit(99);
}

int main(void) {
    set_up(KERNELS);
    int newer = takes_properties();
    EXTENSION(Buffer, CreateCommandBuffer, cl_uint, cl_command_queue *, const cl_ulong *, cl_int *);
    EXTENSION(cl_int, CommandNDRangeKernel, Buffer, void *, void *, cl_kernel, cl_uint, size_t *, size_t *, size_t *, SYNC);
    EXTENSION(cl_int, CommandCopyBuffer, );
    EXTENSION(cl_int, FinalizeCommandBuffer, Buffer);
    EXTENSION(cl_int, EnqueueCommandBuffer, cl_uint, cl_command_queue *, Buffer, cl_uint, cl_event *, cl_event *);
    EXTENSION(cl_int, GetCommandBufferInfo, Buffer, cl_uint, size_t, void *, size_t *);
    EXTENSION(cl_int, ReleaseCommandBuffer, Buffer);

    cl_mem a = new_buffer(0), b = new_buffer(0);
    size_t size = N, zero = 0, bytes = 512;
    cl_uint first, second, state, kind;
    cl_int status;
    Buffer buffer = CreateCommandBuffer(1, &queue, NULL, &status);
    CHECK(status);
    CHECK(CommandNDRangeKernel(buffer, NULL, NULL, new_kernel("grow", a), 1, NULL, &size, NULL, 0, NULL, &first, NULL));
    CHECK(newer ? CommandCopyBuffer(buffer, NULL, NULL, a, b, zero, zero, bytes, 1, &first, &second, NULL)
                : CommandCopyBuffer(buffer, NULL, a, b, zero, zero, bytes, 1, &first, &second, NULL));
    CHECK(CommandNDRangeKernel(buffer, NULL, NULL, new_kernel("flip", b), 1, NULL, &size, NULL, 1, &second, NULL, NULL));
    printf("too early %d\n", EnqueueCommandBuffer(0, NULL, buffer, 0, NULL, NULL));
    CHECK(FinalizeCommandBuffer(buffer));

    for (int i = 0; i < 2; i++) {
        CHECK(EnqueueCommandBuffer(i, i ? &queue : NULL, buffer, 0, NULL, NULL));
        CHECK(clFinish(queue));
        // PoCL marks the buffer as free a moment after the queue.
        do CHECK(GetCommandBufferInfo(buffer, 0x1297, 4, &state, NULL));
        while (state == 2);
    }
    cl_event gate = clCreateUserEvent(context, NULL), event;
    CHECK(EnqueueCommandBuffer(0, NULL, buffer, 1, &gate, &event));
    CHECK(GetCommandBufferInfo(buffer, 0x1297, 4, &state, NULL));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, 4, &kind, NULL));
    printf("state %u, type %x, again %d\n", state, kind, EnqueueCommandBuffer(0, NULL, buffer, 0, NULL, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &event));
    CHECK(ReleaseCommandBuffer(buffer));
    print_buffer(a);
    print_buffer(b);
}
