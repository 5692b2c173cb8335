// An OpenCL driver that runs nothing, so that all the time a launch takes is the tracer's.
// Every command starts as it is enqueued and lasts DURATION_NS. Name it in OCL_ICD_VENDORS.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DURATION_NS = 25 };

// Every kind of object is one of these.
typedef struct Object {
    const cl_icd_dispatch *dispatch;
    atomic_uint references;
    struct Object *parent;
    cl_ulong number;  // a queue's properties, an event's start, a buffer's size
    char *text;       // a program's source, a kernel's name
} Object;

static cl_icd_dispatch dispatch;
static Object platform = {.dispatch = &dispatch}, device = {.dispatch = &dispatch};

static Object *make(Object *parent, cl_ulong number, const char *text, cl_int *status) {
    Object *made = malloc(sizeof *made);
    *made = (Object){&dispatch, 1, parent, number, text ? strdup(text) : NULL};
    if (status) *status = CL_SUCCESS;
    return made;
}

static cl_int retain(Object *object) {
    object->references++;
    return CL_SUCCESS;
}

// Only events and kernels are ever freed: nothing else points to them.
static cl_int release_event(Object *event) {
    if (!--event->references) free(event);
    return CL_SUCCESS;
}

static cl_int do_nothing(void) { return CL_SUCCESS; }
static cl_int unsupported(void) { return CL_INVALID_OPERATION; }
static void *no_address(void) { return NULL; }

static cl_ulong clock_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static cl_int give(const void *data, size_t length, size_t room, void *value, size_t *size) {
    if (value && room < length) return CL_INVALID_VALUE;
    if (value) memcpy(value, data, length);
    if (size) *size = length;
    return CL_SUCCESS;
}
#define GIVE(type, ...) return give(&(type){__VA_ARGS__}, sizeof(type), room, value, size)
#define GIVE_TEXT(text) return give(text, strlen(text) + 1, room, value, size)

// The names of the queries are unique across all kinds of object.
static cl_int info(Object *of, cl_uint what, size_t room, void *value, size_t *size) {
    switch (what) {
    case CL_PLATFORM_NAME: case CL_PLATFORM_VENDOR: case CL_PLATFORM_ICD_SUFFIX_KHR:
    case CL_DEVICE_NAME: case CL_DEVICE_VENDOR: case CL_DRIVER_VERSION: GIVE_TEXT("null");
    case CL_PLATFORM_VERSION: case CL_DEVICE_VERSION: GIVE_TEXT("OpenCL 3.0 null");
    case CL_PLATFORM_PROFILE: GIVE_TEXT("FULL_PROFILE");
    case CL_PLATFORM_EXTENSIONS: case CL_DEVICE_EXTENSIONS: GIVE_TEXT("cl_khr_icd");
    case CL_DEVICE_TYPE: GIVE(cl_device_type, CL_DEVICE_TYPE_CUSTOM);
    case CL_DEVICE_PLATFORM: GIVE(Object *, &platform);
    case CL_DEVICE_PARENT_DEVICE: case CL_MEM_ASSOCIATED_MEMOBJECT: GIVE(Object *, NULL);
    case CL_CONTEXT_DEVICES: case CL_QUEUE_DEVICE: case CL_PROGRAM_DEVICES: GIVE(Object *, &device);
    case CL_CONTEXT_NUM_DEVICES: case CL_PROGRAM_NUM_DEVICES: case CL_KERNEL_NUM_ARGS:
    case CL_DEVICE_MAX_COMPUTE_UNITS: case CL_DEVICE_MAX_CLOCK_FREQUENCY: GIVE(cl_uint, 1);
    case CL_QUEUE_CONTEXT: case CL_PROGRAM_CONTEXT: case CL_MEM_CONTEXT: case CL_KERNEL_PROGRAM:
    case CL_EVENT_COMMAND_QUEUE: GIVE(Object *, of->parent);
    case CL_KERNEL_CONTEXT: case CL_EVENT_CONTEXT: GIVE(Object *, of->parent->parent);
    case CL_QUEUE_PROPERTIES: case CL_MEM_SIZE: GIVE(cl_ulong, of->number);
    case CL_PROGRAM_SOURCE: case CL_KERNEL_FUNCTION_NAME: GIVE_TEXT(of->text);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: GIVE(cl_int, CL_COMPLETE);
    case CL_CONTEXT_REFERENCE_COUNT: case CL_QUEUE_REFERENCE_COUNT: case CL_MEM_REFERENCE_COUNT:
    case CL_PROGRAM_REFERENCE_COUNT: case CL_KERNEL_REFERENCE_COUNT:
    case CL_EVENT_REFERENCE_COUNT: GIVE(cl_uint, of->references);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int event_time(Object *event, cl_uint what, size_t room, void *value, size_t *size) {
    if (!(event->parent->number & CL_QUEUE_PROFILING_ENABLE)) return CL_PROFILING_INFO_NOT_AVAILABLE;
    GIVE(cl_ulong, event->number + (what < CL_PROFILING_COMMAND_END ? 0 : DURATION_NS));
}

static cl_int list_one(Object *only, Object **list, cl_uint *count) {
    if (list) *list = only;
    if (count) *count = 1;
    return CL_SUCCESS;
}

#define UNUSED(n) __attribute__((unused)) size_t unused##n

static cl_int platforms(UNUSED(1), Object **list, cl_uint *count) { return list_one(&platform, list, count); }

static cl_int devices(UNUSED(1), UNUSED(2), UNUSED(3), Object **list, cl_uint *count) {
    return list_one(&device, list, count);
}

static cl_int both_clocks(UNUSED(1), cl_ulong *on_device, cl_ulong *on_host) {
    *on_device = *on_host = clock_ns();
    return CL_SUCCESS;
}

static cl_int host_clock(Object *of, cl_ulong *on_host) { return both_clocks((size_t)of, on_host, on_host); }

static Object *new_context(UNUSED(1), UNUSED(2), UNUSED(3), UNUSED(4), UNUSED(5), cl_int *status) {
    return make(NULL, 0, NULL, status);
}

static Object *new_queue(Object *context, UNUSED(1), cl_ulong properties, cl_int *status) {
    return make(context, properties, NULL, status);
}

static Object *new_queue_from_list(Object *context, UNUSED(1), const cl_ulong *list, cl_int *status) {
    return make(context, list && list[0] == CL_QUEUE_PROPERTIES ? list[1] : 0, NULL, status);
}

static Object *new_buffer(Object *context, UNUSED(1), size_t size, UNUSED(2), cl_int *status) {
    return make(context, size, NULL, status);
}

static Object *new_program(Object *context, UNUSED(1), const char **source, UNUSED(2), cl_int *status) {
    return make(context, 0, source[0], status);
}

// Real drivers reuse a handle when it suits them. This one always does, so that tests can rely on it.
static _Atomic(Object *) spare_kernel;

static Object *new_kernel(Object *program, const char *name, cl_int *status) {
    Object *made = make(program, 0, name, status), *spare = atomic_exchange(&spare_kernel, NULL);
    if (!spare) return made;
    *spare = *made;
    free(made);
    return spare;
}

static cl_int release_kernel(Object *kernel) {
    if (--kernel->references) return CL_SUCCESS;
    free(kernel->text);
    free(atomic_exchange(&spare_kernel, kernel));
    return CL_SUCCESS;
}

static cl_int marker(Object *queue, UNUSED(1), UNUSED(2), Object **event) {
    if (event) *event = make(queue, clock_ns(), NULL, NULL);
    return CL_SUCCESS;
}

// Launches, reads and copies all have nine parameters.
static cl_int command(Object *queue, UNUSED(1), UNUSED(2), UNUSED(3), UNUSED(4), UNUSED(5), UNUSED(6),
                      UNUSED(7), Object **event) {
    return marker(queue, 0, 0, event);
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clGetPlatformInfo")) return info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : platforms;
}

#define ENTRY(name, function) {(void **)&dispatch.name, function}

__attribute__((constructor)) static void fill_dispatch(void) {
    struct { void **slot, *function; } entries[] = {
        ENTRY(clGetPlatformIDs, platforms), ENTRY(clGetDeviceIDs, devices),
        ENTRY(clGetExtensionFunctionAddress, no_address), ENTRY(clGetExtensionFunctionAddressForPlatform, no_address),
        ENTRY(clGetPlatformInfo, info), ENTRY(clGetDeviceInfo, info), ENTRY(clGetContextInfo, info),
        ENTRY(clGetCommandQueueInfo, info), ENTRY(clGetMemObjectInfo, info), ENTRY(clGetProgramInfo, info),
        ENTRY(clGetKernelInfo, info), ENTRY(clGetEventInfo, info), ENTRY(clGetEventProfilingInfo, event_time),
        ENTRY(clGetDeviceAndHostTimer, both_clocks), ENTRY(clGetHostTimer, host_clock),
        ENTRY(clCreateContext, new_context), ENTRY(clCreateCommandQueue, new_queue),
        ENTRY(clCreateCommandQueueWithProperties, new_queue_from_list), ENTRY(clCreateBuffer, new_buffer),
        ENTRY(clCreateProgramWithSource, new_program), ENTRY(clCreateKernel, new_kernel),
        ENTRY(clEnqueueNDRangeKernel, command), ENTRY(clEnqueueReadBuffer, command),
        ENTRY(clEnqueueCopyBuffer, command), ENTRY(clEnqueueMarkerWithWaitList, marker),
        ENTRY(clRetainEvent, retain), ENTRY(clReleaseEvent, release_event),
        ENTRY(clRetainKernel, retain), ENTRY(clReleaseKernel, release_kernel),
        ENTRY(clRetainDevice, do_nothing), ENTRY(clReleaseDevice, do_nothing),
        ENTRY(clRetainContext, do_nothing), ENTRY(clReleaseContext, do_nothing),
        ENTRY(clRetainCommandQueue, do_nothing), ENTRY(clReleaseCommandQueue, do_nothing),
        ENTRY(clRetainMemObject, do_nothing), ENTRY(clReleaseMemObject, do_nothing),
        ENTRY(clRetainProgram, do_nothing), ENTRY(clReleaseProgram, do_nothing),
        ENTRY(clBuildProgram, do_nothing), ENTRY(clSetKernelArg, do_nothing),
        ENTRY(clSetMemObjectDestructorCallback, do_nothing),
        ENTRY(clFlush, do_nothing), ENTRY(clFinish, do_nothing), ENTRY(clWaitForEvents, do_nothing),
    };
    for (void **slot = (void **)&dispatch; slot < (void **)(&dispatch + 1); slot++) *slot = unsupported;
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) *entries[i].slot = entries[i].function;
}
