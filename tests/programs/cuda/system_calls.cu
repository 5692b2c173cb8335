// Kernels that call into the driver in each way. The cubins in tests/fixtures/cuda come from
// `nvcc -arch=sm_90 -cubin`, without and with `-rdc=true`.
#include <stdio.h>

extern "C" __device__ void __assertfail(const char *, const char *, unsigned, const char *, size_t);

__device__ int last;
__constant__ int *target;
__managed__ int managed;

__noinline__ __device__ void say(int value) { printf("%d", value); }
__device__ void keep(int value) { last = value; }
__device__ void (*actions[2])(int) = {say, keep};

extern "C" {
__global__ void plain(int value) { *target = managed / value; }
__global__ void asserts(int value) { if (!value) __assertfail("value", "", 0, "", 1); }
__global__ void prints(int value) { say(value); }
__global__ void prints_indirectly(int value) { actions[value](value); }
__global__ void allocates(void **place) { *place = malloc(4); }
}
