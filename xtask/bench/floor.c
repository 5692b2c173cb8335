// The least that a tracer can do for a launch: note the time around the call, ask for an event,
// and later read its two times. It names nothing, and nothing leaves the process.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <time.h>

// The program must call clFinish at least this often.
enum { ROOM = 1024 };

typedef struct {
    struct timespec before, after;
    cl_kernel kernel;
    cl_event event;
    cl_ulong start, end;
} Note;

static __thread __attribute__((tls_model("initial-exec"))) struct { Note notes[ROOM]; int count; } own;
static __typeof__(clCreateCommandQueue) *next_create;
static __typeof__(clEnqueueNDRangeKernel) *next_launch;
static __typeof__(clFinish) *next_finish;

__attribute__((constructor)) static void find_next(void) {
    next_create = dlsym(RTLD_NEXT, "clCreateCommandQueue");
    next_launch = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    next_finish = dlsym(RTLD_NEXT, "clFinish");
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status) {
    return next_create(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *event) {
    Note *note = &own.notes[own.count++];
    note->kernel = kernel;
    event = &note->event;
    clock_gettime(CLOCK_MONOTONIC, &note->before);
    cl_int status = next_launch(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
    clock_gettime(CLOCK_MONOTONIC, &note->after);
    return status;
}

cl_int clFinish(cl_command_queue queue) {
    cl_int status = next_finish(queue);
    for (Note *note = own.notes; note < own.notes + own.count; note++) {
        clGetEventProfilingInfo(note->event, CL_PROFILING_COMMAND_START, 8, &note->start, NULL);
        clGetEventProfilingInfo(note->event, CL_PROFILING_COMMAND_END, 8, &note->end, NULL);
        clReleaseEvent(note->event);
    }
    own.count = 0;
    return status;
}
