// Links no CANN library, and finds each call on a handle, as ctypes and Triton's launcher do.
// Launches `dlsym_acl`, `dlsym_impl` and `dlsym_rts`, each through the layer that it names.
#include "common.h"

#include <dlfcn.h>

static void *library;

static void *look_up(const char *name) {
    void *function = dlsym(library, name);
    REQUIRE(function);
    return function;
}

#define CALL(name, ...) CHECK(((__typeof__(name) *)look_up(#name))(__VA_ARGS__))
__typeof__(aclrtLaunchKernelWithHostArgs) aclrtLaunchKernelWithHostArgsImpl;

static aclrtFuncHandle load_by_handle(const char *name) {
    struct softnpu_kernel kernel = kernel_of(name, SOFTNPU_GROW, SOFTNPU_VECTOR);
    struct softnpu_bytes elf = softnpu_elf(&kernel, 1);
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    CALL(aclrtBinaryLoadFromData, elf.data, elf.size, NULL, &binary);
    CALL(aclrtBinaryGetFunction, binary, name, &function);
    return function;
}

int main(void) {
    uint32_t value = 1;
    struct grow_args args = {NULL, 1, 2};
    REQUIRE(library = dlopen("libacl_rt.so", RTLD_NOW | RTLD_LOCAL));
    CALL(aclInit, NULL);
    CALL(aclrtSetDevice, 0);
    CALL(aclrtCreateStream, &stream);
    CALL(aclrtMalloc, (void **)&args.data, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    CALL(aclrtMemcpy, args.data, 4, &value, 4, ACL_MEMCPY_HOST_TO_DEVICE);
    CALL(aclrtLaunchKernelWithHostArgs, load_by_handle("dlsym_acl"), 1, stream, NULL, &args, sizeof args, NULL, 0);
    CALL(aclrtLaunchKernelWithHostArgsImpl, load_by_handle("dlsym_impl"), 2, stream, NULL, &args, sizeof args, NULL, 0);
    CALL(rtsLaunchKernelWithHostArgs, load_by_handle("dlsym_rts"), 3, stream, NULL, &args, sizeof args, NULL, 0);
    CALL(aclrtSynchronizeStream, stream);
    CALL(aclrtMemcpy, &value, 4, args.data, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    EXPECT(value, 53);
    printf("ok %u\n", value);
    CALL(aclrtResetDevice, 0);
}
