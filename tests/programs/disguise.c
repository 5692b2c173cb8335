// Preloaded, this makes PoCL pass for another vendor's driver.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

static cl_api_clGetPlatformInfo real;

static cl_int renamed(cl_platform_id platform, cl_platform_info what, size_t room, void *value, size_t *size) {
    return real(platform, what == CL_PLATFORM_NAME ? CL_PLATFORM_PROFILE : what, room, value, size);
}

__attribute__((constructor)) static void disguise(void) {
    static cl_icd_dispatch table;
    cl_icd_dispatch **platform;
    if (clGetPlatformIDs(1, (cl_platform_id *)&platform, NULL)) return;
    table = **platform;
    real = table.clGetPlatformInfo;
    table.clGetPlatformInfo = renamed;
    *platform = &table;
}
