// Two launches on buffers of the kind that argv[1] names.
#include "common.h"

static cl_mem part_of(cl_mem buffer, size_t from, size_t size) {
    cl_int status;
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){from, size}, &status);
    CHECK(status);
    return part;
}

int main(int argc, char **argv) {
    // `overlap` never ends unless its arguments alias, nor `fresh` unless a[0] is as the program left it.
    set_up(KERNELS
           "kernel void overlap(volatile global uint *whole, volatile global uint *part) {\n"
           "  uint next = whole[128] + 9; part[0] = next; while (whole[128] != next); }\n"
           "kernel void fresh(volatile global uint *a, uint expected, local uint *scratch, global uint *none) {\n"
           "  while (a[0] != expected); scratch[0] = a[0] + 1; a[0] = scratch[0] + (none != 0); }\n");
    static _Alignas(4096) cl_uint host[N];
    count_up(host, N);
    cl_mem buffer = new_buffer(IS("unreadable") ? CL_MEM_HOST_NO_ACCESS : 0);
    if (IS("host-pointer")) buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL);
    if (IS("out-of-order")) queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);

    cl_event last = NULL;
    for (cl_uint round = 0; round < 2; round++) {
        size_t size = 1;
        cl_kernel kernel;
        if (IS("clone")) {
            kernel = clCloneKernel(new_kernel("grow", buffer), NULL);
        } else if (IS("sub-buffer")) {
            kernel = new_kernel("grow", part_of(buffer, 512, 256));
            size = 64;
        } else if (IS("overlap")) {
            cl_mem part = part_of(buffer, 512, 256);
            kernel = new_kernel("overlap", buffer);
            SET(kernel, 1, part);
        } else {
            kernel = new_kernel("fresh", buffer);
            SET(kernel, 1, round);
            CHECK(clSetKernelArg(kernel, 2, 64, NULL));
            CHECK(clSetKernelArg(kernel, 3, sizeof(cl_mem), NULL));
        }
        cl_event previous = last;
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, round, round ? &previous : NULL, &last));
    }
    CHECK(clFinish(queue));
    cl_mem readable = new_buffer(0);
    CHECK(clEnqueueCopyBuffer(queue, buffer, readable, 0, 0, sizeof host, 0, NULL, NULL));
    CHECK(clFinish(queue));
    print_buffer(readable);
}
