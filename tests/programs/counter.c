// A preloaded library of the user's own. Counts accepted launches, and prints the count at exit.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_long count;

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *event) {
    __typeof__(clEnqueueNDRangeKernel) *next = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    // A loader that was loaded privately is out of dlsym's reach.
    if (!next) next = (*(cl_icd_dispatch **)queue)->clEnqueueNDRangeKernel;
    cl_int status = next(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
    count += status == CL_SUCCESS;
    return status;
}

__attribute__((destructor)) static void report(void) {
    if (count) printf("\ncounted %ld\n", (long)count);
}
