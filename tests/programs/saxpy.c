// saxpy [COUNT [LAUNCHES]]: y += 2x in place, on floats that do not compress well, by a kernel that
// wastes time.
#include "common.h"

int main(int argc, char **argv) {
    size_t count = argc > 1 ? atol(argv[1]) : 4096;
    int launches = argc > 2 ? atoi(argv[2]) : 1, waste = argc > 1 ? 0 : 2000;
    set_up("kernel void saxpy(float a, global const float *x, global float *y, int waste) {\n"
           "    size_t i = get_global_id(0);\n"
           "    for (volatile int n = 0; n < waste; n++) {}\n"
           "    y[i] += a * x[i];\n"
           "}\n");
    float a = 2, *values = malloc(count * 4);
    for (size_t i = 0; i < count; i++) values[i] = 1 + (float)(i ? random() : 0) / RAND_MAX;
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * 4, values, NULL);
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * 4, values, NULL);
    cl_kernel kernel = new_kernel("saxpy", NULL);
    SET(kernel, 0, a);
    SET(kernel, 1, x);
    SET(kernel, 2, y);
    SET(kernel, 3, waste);
    while (launches--) launch_sized(queue, kernel, count, NULL);
    CHECK(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, count * 4, values, 0, NULL, NULL));
    printf("%g %g\n", values[0], values[count - 1]);
}
