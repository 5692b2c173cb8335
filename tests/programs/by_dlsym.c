// Links no OpenCL. Loads the library that argv[1] names, and launches 4 times through dlsym.
#include "common.h"
#include <dlfcn.h>

#define CALL(name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv) {
    (void)argc;
    printf("absent %d", dlsym(RTLD_DEFAULT, "clFinish") == NULL);
    printf(" %d", dlerror() != NULL);
    printf(" %d\n", dlsym(dlopen(NULL, RTLD_NOW), "clFinish") == NULL);
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(!library);
    const char *source = KERNELS;
    cl_uint values[N];
    size_t size = N;
    count_up(values, N);
    CHECK(CALL(clGetPlatformIDs)(1, &platform, NULL));
    CHECK(CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    queue = CALL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL);
    program = CALL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    CHECK(CALL(clBuildProgram)(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = CALL(clCreateKernel)(program, "grow", NULL);
    cl_mem buffer = CALL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    CHECK(CALL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer));
    for (int i = 0; i < 4; i++)
        CHECK(CALL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    CHECK(CALL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    print_values(values, N);
}
