// The launch calls. They differ in how they name the kernel and pass its arguments.
#include "runtime.h"

#define ON_HOST(bytes, length, places, count) (&(rtArgsEx){.args = bytes, .size = length, .host_inputs = places, .host_input_count = count})
#define ON_DEVICE(bytes, length) (&(rtArgsEx){.args = (void *)(bytes), .size = length, .on_device = 1})

// By function handle.

int rtLaunchKernelByFuncHandle(aclrtFuncHandle function, uint32_t blocks, rtLaunchArgsHandle args, aclrtStream stream) {
    return launch(function, blocks, args ? &args->args : NULL, stream);
}

int rtLaunchKernelByFuncHandleV2(aclrtFuncHandle function, uint32_t blocks, rtLaunchArgsHandle args, aclrtStream stream, const void *config) {
    return rtLaunchKernelByFuncHandle(function, blocks, args, stream);
}

int rtLaunchKernelByFuncHandleV3(aclrtFuncHandle function, uint32_t blocks, const rtArgsEx *args, aclrtStream stream, const void *config) {
    return launch(function, blocks, args, stream);
}

int rtsLaunchKernelWithDevArgs(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, void *config, const void *args, uint32_t size, void *reserved) {
    return launch(function, blocks, ON_DEVICE(args, size), stream);
}

int rtsLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, void *config, void *args, uint32_t size, aclrtPlaceHolderInfo *placeholders, uint32_t count) {
    return launch(function, blocks, ON_HOST(args, size, placeholders, count), stream);
}

int rtsLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, void *config, aclrtArgsHandle arguments, void *reserved) {
    rtArgsEx args;
    return unwrap_arguments(arguments, &args) ?: launch(function, blocks, &args, stream);
}

int rtLaunchKernelWithArgsArray(void *handle, uint32_t blocks, aclrtStream stream, void *config, void **values) {
    struct function *function = symbol_or_handle(handle);
    rtArgsEx args;
    return pack_array(function, values, &args) ?: launch(function, blocks, &args, stream);
}

int rtLaunchSIMTKernelWithArgsArray(void *handle, dim3 grid, dim3 block, size_t shared, aclrtStream stream, void *config, void **values) {
    struct function *function = symbol_or_handle(handle);
    rtArgsEx args;
    return pack_array(function, values, &args) ?: launch_simt(function, grid, block, &args, stream);
}

int rtLaunchSIMTKernelWithHostArgs(void *handle, dim3 grid, dim3 block, size_t shared, aclrtStream stream, void *config, void *args, uint32_t size, aclrtPlaceHolderInfo *placeholders, uint32_t count) {
    return launch_simt(symbol_or_handle(handle), grid, block, ON_HOST(args, size, placeholders, count), stream);
}

// By host stub, or by binary and tiling key.

static int launch_found(struct function *function, uint32_t blocks, const rtArgsEx *args, aclrtStream stream) {
    return function ? launch(function, blocks, args, stream) : fail(RT_INTERNAL_ERROR);
}

int rtKernelLaunch(const void *stub, uint32_t blocks, void *args, uint32_t size, void *cache, aclrtStream stream) {
    return launch_found(find_by_stub(stub), blocks, ON_HOST(args, size, NULL, 0), stream);
}

int rtKernelLaunchWithFlag(const void *stub, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags) {
    return launch_found(find_by_stub(stub), blocks, args, stream);
}

int rtKernelLaunchWithFlagV2(const void *stub, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags, const void *config) {
    return launch_found(find_by_stub(stub), blocks, args, stream);
}

int rtVectorCoreKernelLaunch(const void *stub, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags, const void *config) {
    return launch_found(find_by_stub(stub), blocks, args, stream);
}

int rtKernelLaunchWithHandle(aclrtBinHandle binary, uint64_t key, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, const void *unused) {
    return launch_found(find_by_key(binary, key), blocks, args, stream);
}

int rtKernelLaunchWithHandleV2(aclrtBinHandle binary, uint64_t key, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, const void *config) {
    return launch_found(find_by_key(binary, key), blocks, args, stream);
}

int rtVectorCoreKernelLaunchWithHandle(aclrtBinHandle binary, uint64_t key, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, const void *config) {
    return launch_found(find_by_key(binary, key), blocks, args, stream);
}

// In three calls. The launch uses up what the first two set.

static __thread struct { uint32_t blocks, size; aclrtStream stream; char args[4096]; } configured;

int rtConfigureCall(uint32_t blocks, void *cache, aclrtStream stream) {
    configured.blocks = blocks, configured.size = 0, configured.stream = stream;
    return 0;
}

int rtSetupArgument(const void *value, uint32_t size, uint32_t offset) {
    REQUIRE(value && (uint64_t)offset + size <= sizeof configured.args, RT_BAD_PARAMETER);
    memcpy(configured.args + offset, value, size);
    if (offset + size > configured.size) configured.size = offset + size;
    return 0;
}

int rtLaunch(const void *stub) {
    uint32_t blocks = configured.blocks;
    configured.blocks = 0;
    REQUIRE(blocks, RT_BAD_PARAMETER);
    return rtKernelLaunch(stub, blocks, configured.args, configured.size, NULL, configured.stream);
}

// On the AI CPU.

static rtArgsEx plain_args(const rtAicpuArgsEx *args) {
    return (rtArgsEx){.args = args->args, .size = args->size, .host_inputs = args->host_inputs,
                      .host_input_count = args->host_input_count, .on_device = args->on_device};
}

int rtCpuKernelLaunchWithFlag(const void *library, const void *kernel, uint32_t blocks, const rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags) {
    return launch_on_cpu(NULL, blocks, args, stream);
}

int rtAicpuKernelLaunchWithFlag(const rtLaunchNames *names, uint32_t blocks, const rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags) {
    return launch_on_cpu(NULL, blocks, args, stream);
}

int rtAicpuKernelLaunchExWithArgs(uint32_t type, const char *operation, uint32_t blocks, const rtAicpuArgsEx *args, void *cache, aclrtStream stream, uint32_t flags) {
    rtArgsEx plain = plain_args(args);
    return launch_on_cpu(NULL, blocks, &plain, stream);
}

int rtsLaunchCpuKernel(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, const void *config, rtCpuKernelArgs *args) {
    rtArgsEx plain = plain_args(&args->base);
    return check_function(function) ?: launch_on_cpu(function, blocks, &plain, stream);
}

int rtKernelLaunchEx(void *args, uint32_t size, uint32_t flags, aclrtStream stream) {
    return launch_on_cpu(NULL, 1, ON_DEVICE(args, size), stream);
}

int rtKernelLaunchFwk(const char *operation, void *args, uint32_t size, uint32_t flags, aclrtStream stream) {
    return rtKernelLaunchEx(args, size, flags, stream);
}

// FFTS+, and fusion, which the 910B refuses too.

int rtFftsPlusTaskLaunch(rtFftsPlusTaskInfo *task, aclrtStream stream) {
    return rtFftsPlusTaskLaunchWithFlag(task, stream, 0);
}

int rtGeneralCtrl(uintptr_t *words, uint32_t count, uint32_t type) {
    REQUIRE(type == 2 || type == 3, RT_UNSUPPORTED);
    REQUIRE(words && count == (type == 2 ? 3 : 2), RT_BAD_PARAMETER);
    return rtFftsPlusTaskLaunch((void *)words[0], (void *)words[1]);
}

int rtFusionLaunch(void *fusion, aclrtStream stream, void *args) {
    return fail(RT_UNSUPPORTED);
}
