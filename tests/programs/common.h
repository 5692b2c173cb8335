// Set-up shared by the OpenCL test programs. Any failure ends the program with status 99.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(call)                                                              \
    do {                                                                         \
        cl_int failure = (call);                                                 \
        if (failure) {                                                           \
            fprintf(stderr, "line %d: %s gave %d\n", __LINE__, #call, failure);  \
            _exit(99);                                                           \
        }                                                                        \
    } while (0)
#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define IS(text) (argc > 1 && !strcmp(argv[1], text))

enum { N = 256 };

// Neither is idempotent, and they do not commute: a launch too many or out of turn shows.
#define KERNELS                                                                          \
    "kernel void grow(global uint *a) { size_t i = get_global_id(0); a[i] = a[i] * 3 + 1; }\n" \
    "kernel void flip(global uint *a) { size_t i = get_global_id(0); a[i] = (a[i] ^ 5) + i; }\n"

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static inline cl_command_queue new_queue(cl_command_queue_properties properties) {
    cl_int status;
    cl_command_queue made = clCreateCommandQueue(context, device, properties, &status);
    CHECK(status);
    return made;
}

static inline cl_program build(const char *source, const char *options) {
    cl_program made = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(made, 1, &device, options, NULL, NULL)) {
        char log[4096] = "";
        clGetProgramBuildInfo(made, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fprintf(stderr, "build failed: %s\n", log);
        _exit(99);
    }
    return made;
}

static inline void set_up(const char *source) {
    cl_int status;
    setvbuf(stdout, NULL, _IOLBF, 0);
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    queue = new_queue(0);
    program = build(source, "");
}

static inline void count_up(cl_uint *values, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] = i;
}

static inline cl_mem new_buffer(cl_mem_flags flags) {
    cl_int status;
    cl_uint values[N];
    count_up(values, N);
    cl_mem made = clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    CHECK(status);
    return made;
}

// With `first` as its first argument, unless that is null.
static inline cl_kernel new_kernel(const char *name, cl_mem first) {
    cl_int status;
    cl_kernel made = clCreateKernel(program, name, &status);
    CHECK(status);
    if (first) SET(made, 0, first);
    return made;
}

static inline void launch_sized(cl_command_queue on, cl_kernel kernel, size_t size, cl_event *event) {
    CHECK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &size, NULL, 0, NULL, event));
}

static inline void launch(cl_kernel kernel, int times) {
    while (times--) launch_sized(queue, kernel, N, NULL);
}

static inline void print_values(const cl_uint *values, size_t count) {
    cl_uint hash = 0;
    for (size_t i = 0; i < count; i++) hash = hash * 31 + values[i];
    printf("%u %u\n", values[1], hash);
}

static inline void print_buffer(cl_mem buffer) {
    cl_uint values[N] = {0};
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    print_values(values, N);
}
