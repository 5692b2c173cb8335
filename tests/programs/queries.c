// Prints everything by which a program could notice a tracer. Makes 3 launches that are accepted.
#include "common.h"
#include <dlfcn.h>
#include <errno.h>

static void describe(cl_command_queue it) {
    cl_queue_properties list[8] = {0}, properties = 0;
    size_t size = 99;
    cl_int status = clGetCommandQueueInfo(it, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    printf("properties %d %lu\n", status, properties);
    status = clGetCommandQueueInfo(it, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("list %d %zu %lu %lu %lu\n", status, size, list[0], list[1], list[2]);
    printf("short %d\n", clGetCommandQueueInfo(it, CL_QUEUE_PROPERTIES, 1, list, NULL));
}

int main(void) {
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    cl_kernel kernel = new_kernel("grow", buffer);
    cl_queue_properties empty[] = {0}, plain[] = {CL_QUEUE_PROPERTIES, 0, 0};
    cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_queue_properties *lists[] = {NULL, empty, plain, timed};
    describe(queue);
    for (int i = 0; i < 4; i++) describe(clCreateCommandQueueWithProperties(context, device, lists[i], NULL));
    cl_int status = 0;
    printf("bad queue %p", (void *)clCreateCommandQueue(context, device, 1 << 20, &status));
    printf(" %d\n", status);

    size_t size = N, odd = 7;
    cl_event event = (cl_event)1;
    printf("refused %d", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &odd, 0, NULL, &event));
    printf(" %d", clEnqueueNDRangeKernel(queue, kernel, 9, NULL, &size, NULL, 0, NULL, NULL));
    printf(" %d", clEnqueueNDRangeKernel(NULL, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    printf(" %d %d\n", clFinish(NULL), event == (cl_event)1);

    launch_sized(queue, kernel, N, &event);
    CHECK(clFinish(queue));
    cl_ulong time = 0;
    printf("times %d", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &time, NULL));
    printf(" %lu\n", time);

    // A launch that cannot start has a reference count that stands still.
    cl_uint references, kind;
    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 1, &gate, &event));
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, 4, &references, NULL));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, 4, &kind, NULL));
    printf("event %u %x\n", references, kind);
    errno = EDOM;
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    printf("errno %d\n", errno);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    dlerror();
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    printf("dlerror %d\n", dlerror() != NULL);
    print_buffer(buffer);
}
