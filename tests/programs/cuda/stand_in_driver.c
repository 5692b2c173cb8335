// Stands in for libcuda.so.1 as far as `doctor` calls it. STAND_IN is crash, none, unset,
// or shy, which hangs under a profiler.
// Built with -DCUPTI, it is a CUPTI that another tool holds.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef CUPTI
int cuptiSubscribe(void) { return 39; }
#else
static int is(const char *mode) { return getenv("STAND_IN") && !strcmp(getenv("STAND_IN"), mode); }

int cuInit(void) {
    if (is("crash")) raise(SIGABRT);
    char *tool = getenv("CUDA_INJECTION64_PATH");
    while (tool && is("shy")) pause();
    if (tool) ((int (*)(void))dlsym(dlopen(tool, RTLD_NOW), "InitializeInjection"))();
    return is("none") ? 100 : 0;
}
int cuGetErrorString(int status, const char **text) { return *text = "no CUDA-capable device is detected", !status; }
int cuDriverGetVersion(int *version) { return !(*version = 13000); }
int cuDeviceGetCount(int *count) { return !(*count = 3); }
int cuDeviceGetName(char *name) { return !strcpy(name, "stand-in"); }
int cuDevicePrimaryCtxRetain(void) { return 0; }
int cuCtxSetCurrent(void) { return 0; }
int cuModuleLoadData(void) { return 0; }
int cuModuleGetFunction(void) { return 0; }
int cuMemAlloc_v2(void **address, size_t bytes) { return !(*address = malloc(bytes)); }
int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes) { return !memcpy(to, from, bytes); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t bytes) { return !memcpy(to, from, bytes); }
int cuLaunchKernel(void *function, int x, int y, int z, int threads, int rows, int planes, int shared, void *stream,
                   float ***arguments) {
    for (int i = 0; i < x * y * z * threads * rows * planes; i++) (*arguments[0])[i] += 1;
    return function || shared || stream;
}
#endif
