// One launch by every route, each of a kernel that is named after the route.
// Also built as a plugin, for plugin_host.c.
#include "common.h"

static struct buffer buffer;
static uint32_t launches;

static struct grow_args *next_args(void) {
    static struct grow_args args;
    args = expect_growth(&buffer, ++launches);
    return &args;
}

static void *next_device_args(void) {
    return to_device(next_args(), sizeof(struct grow_args));
}

static rtArgsEx *next_args_ex(void) {
    static rtArgsEx args;
    args = (rtArgsEx){.args = next_args(), .size = sizeof(struct grow_args)};
    return &args;
}

static void **next_args_array(void) {
    static void *array[3];
    struct grow_args *args = next_args();
    array[0] = &args->data, array[1] = &args->count, array[2] = &args->addend;
    return array;
}

static aclrtArgsHandle next_args_handle(aclrtFuncHandle function) {
    aclrtArgsHandle arguments;
    aclrtParamHandle parameter;
    void **array = next_args_array();
    CHECK(aclrtKernelArgsInit(function, &arguments));
    for (int i = 0; i < 3; i++) CHECK(aclrtKernelArgsAppend(arguments, array[i], 8, &parameter));
    CHECK(aclrtKernelArgsFinalize(arguments));
    return arguments;
}

static rtLaunchArgsHandle next_launch_args(void) {
    rtLaunchArgsHandle handle;
    CHECK(rtCreateLaunchArgs(sizeof(struct grow_args), 8, 1, next_device_args(), &handle));
    return handle;
}

static aclrtBinHandle register_with(int (*call)(const rtDevBinary *, aclrtBinHandle *), const char *name) {
    struct softnpu_kernel kernel = kernel_of(name, SOFTNPU_GROW, SOFTNPU_VECTOR);
    struct softnpu_bytes elf = softnpu_elf(&kernel, 1);
    aclrtBinHandle binary;
    CHECK(call(&(rtDevBinary){RT_BINARY_MAGIC_ELF, 0, elf.data, elf.size}, &binary));
    return binary;
}

// The stub's own name is not the kernel's.
static const void *new_stub(const char *name) {
    char *stub;
    REQUIRE(asprintf(&stub, "stub_of_%s", name) > 0);
    CHECK(rtFunctionRegister(register_with(rtDevBinaryRegister, name), stub, stub, name, 0));
    return stub;
}

static void by_acl(void) {
    size_t size = sizeof(struct grow_args);
    CHECK(aclrtLaunchKernel(new_grow("acl_launch"), 1, next_device_args(), size, stream));
    CHECK(aclrtLaunchKernelV2(new_grow("acl_v2"), 2, next_device_args(), size, NULL, stream));
    aclrtFuncHandle function = new_grow("acl_config");
    CHECK(aclrtLaunchKernelWithConfig(function, 3, stream, NULL, next_args_handle(function), NULL));
    CHECK(aclrtLaunchKernelWithHostArgs(new_grow("acl_host_args"), 4, stream, NULL, next_args(), size, NULL, 0));
    CHECK(aclrtLaunchKernelWithArgsArray(new_grow("acl_args_array"), 5, stream, NULL, next_args_array()));
    static char symbol;
    CHECK(rtRegisterFuncSymbol(load(kernel_of("acl_symbol", SOFTNPU_GROW, SOFTNPU_CUBE)), &symbol, "acl_symbol", NULL));
    CHECK(aclrtLaunchKernelWithArgsArray(&symbol, 6, stream, NULL, next_args_array()));
}

static void by_handle(void) {
    size_t size = sizeof(struct grow_args);
    CHECK(rtsLaunchKernelWithDevArgs(new_grow("rts_dev_args"), 1, stream, NULL, next_device_args(), size, NULL));
    CHECK(rtsLaunchKernelWithHostArgs(new_grow("rts_host_args"), 2, stream, NULL, next_args(), size, NULL, 0));
    aclrtFuncHandle function = new_grow("rts_config");
    CHECK(rtsLaunchKernelWithConfig(function, 3, stream, NULL, next_args_handle(function), NULL));
    CHECK(rtLaunchKernelWithArgsArray(new_grow("rt_args_array"), 4, stream, NULL, next_args_array()));
    CHECK(rtLaunchKernelByFuncHandle(new_grow("rt_handle"), 5, next_launch_args(), stream));
    CHECK(rtLaunchKernelByFuncHandleV2(new_grow("rt_handle_v2"), 6, next_launch_args(), stream, NULL));
    CHECK(rtLaunchKernelByFuncHandleV3(new_grow("rt_handle_v3"), 7, next_args_ex(), stream, NULL));
}

static void by_stub(void) {
    size_t size = sizeof(struct grow_args);
    CHECK(rtKernelLaunch(new_stub("stub_plain"), 1, next_args(), size, NULL, stream));
    CHECK(rtKernelLaunchWithFlag(new_stub("stub_flag"), 2, next_args_ex(), NULL, stream, 0));
    CHECK(rtKernelLaunchWithFlagV2(new_stub("stub_flag_v2"), 3, next_args_ex(), NULL, stream, 0, NULL));
    CHECK(rtVectorCoreKernelLaunch(new_stub("stub_vector_core"), 4, next_args_ex(), NULL, stream, 0, NULL));
    const void *stub = new_stub("stub_rt_launch");
    CHECK(rtConfigureCall(5, NULL, stream));
    CHECK(rtSetupArgument(next_args(), size, 0));
    CHECK(rtLaunch(stub));
}

static void by_tiling_key(void) {
    CHECK(rtKernelLaunchWithHandle(register_with(rtRegisterAllKernel, "key_plain_7"), 7, 1, next_args_ex(), NULL, stream, NULL));
    CHECK(rtKernelLaunchWithHandleV2(register_with(rtRegisterAllKernel, "key_v2_8"), 8, 2, next_args_ex(), NULL, stream, NULL));
    aclrtBinHandle binary = register_with(rtRegisterAllKernel, "key_vector_core_9");
    CHECK(rtVectorCoreKernelLaunchWithHandle(binary, 9, 3, next_args_ex(), NULL, stream, NULL));
}

struct cpu_args { struct softnpu_marker marker; struct grow_args grow; char library[16]; };

static struct cpu_args *next_cpu_args(const char *name) {
    static struct cpu_args args = {.library = "libcpu.so"};
    args.marker = softnpu_marker(kernel_of(name, SOFTNPU_GROW, SOFTNPU_VECTOR));
    args.grow = *next_args();
    return &args;
}

static rtAicpuArgsEx next_aicpu_args(const char *name) {
    return (rtAicpuArgsEx){
        .args = next_cpu_args(name),
        .size = sizeof(struct cpu_args),
        .library_name_offset = offsetof(struct cpu_args, library),
        .kernel_name_offset = offsetof(struct cpu_args, marker.name),
    };
}

static void on_ai_cpu(void) {
    uint32_t size = sizeof(struct cpu_args);
    rtArgsEx args = {.args = next_cpu_args("cpu_flag"), .size = size};
    CHECK(rtCpuKernelLaunchWithFlag("libcpu.so", "cpu_flag", 1, &args, NULL, stream, 0));
    args.args = next_cpu_args("cpu_names");
    CHECK(rtAicpuKernelLaunchWithFlag(&(rtLaunchNames){"libcpu.so", "cpu_names", "cpu_names"}, 1, &args, NULL, stream, 0));
    rtAicpuArgsEx with_names = next_aicpu_args("cpu_ex_args");
    CHECK(rtAicpuKernelLaunchExWithArgs(2, "cpu_ex_args", 1, &with_names, NULL, stream, 0));

    aclrtBinHandle binary;
    aclrtFuncHandle function;
    aclrtBinaryLoadOptions options = {&(aclrtBinaryLoadOption){ACL_LOAD_CPU_KERNEL_MODE, {2}}, 1};
    CHECK(aclrtBinaryLoadFromData("not a real library", 18, &options, &binary));
    CHECK(aclrtRegisterCpuFunc(binary, "cpu_handle", "cpu_handle", &function));
    CHECK(rtsLaunchCpuKernel(function, 1, stream, NULL, &(rtCpuKernelArgs){.base = next_aicpu_args("cpu_handle")}));

    CHECK(rtKernelLaunchFwk("cpu_framework", to_device(next_cpu_args("cpu_framework"), size), size, 0, stream));
    CHECK(rtKernelLaunchEx(to_device(next_cpu_args("cpu_unnamed"), size), size, 0, stream));
}

// Two contexts, each running the kernel once. No call here tells the runtime its name.
static rtFftsPlusTaskInfo *next_ffts_task(const char *name) {
    static uint32_t sqe[16] = {[2] = 4, [6] = 2 | 1 << 16}, contexts[2][32];
    static rtFftsPlusTaskInfo task = {.sqe = sqe, .contexts = contexts, .size = sizeof contexts};
    struct softnpu_marker marker = softnpu_marker(kernel_of(name, SOFTNPU_GROW, SOFTNPU_VECTOR));
    void *code = to_device(&marker, sizeof marker);
    for (int i = 0; i < 2; i++) {
        void *args = next_device_args();
        contexts[i][0] = i, contexts[i][19] = 1;
        memcpy(&contexts[i][20], &args, 8);
        memcpy(&contexts[i][24], &code, 8);
    }
    return &task;
}

static void by_ffts_plus(void) {
    CHECK(rtFftsPlusTaskLaunchWithFlag(next_ffts_task("ffts_flag"), stream, 0));
    CHECK(rtGeneralCtrl((uintptr_t[]){(uintptr_t)next_ffts_task("ffts_control"), (uintptr_t)stream}, 2, 3));
    CHECK(rtGeneralCtrl((uintptr_t[]){(uintptr_t)next_ffts_task("ffts_control_flag"), (uintptr_t)stream, 0}, 3, 2));
}

// CANN 9.1 defines this call, but does not export it.
#pragma weak rtFftsPlusTaskLaunch
static void by_unexported(void) {
    CHECK(rtFftsPlusTaskLaunch(next_ffts_task("ffts_plain"), stream));
}

// Only a 950 has these. The grids have 2, 4, 6 and 8 blocks.
static void by_simt(void) {
    dim3 block = {32, 2, 1};
    size_t size = sizeof(struct grow_args);
    CHECK(aclrtLaunchSIMTKernelWithArgsArray(new_grow("simt_acl_array"), (dim3){1, 2, 1}, block, 0, stream, NULL, next_args_array()));
    CHECK(aclrtLaunchSIMTKernelWithHostArgs(new_grow("simt_acl_host"), (dim3){2, 2, 1}, block, 0, stream, NULL, next_args(), size, NULL, 0));
    CHECK(rtLaunchSIMTKernelWithArgsArray(new_grow("simt_rt_array"), (dim3){3, 1, 2}, block, 0, stream, NULL, next_args_array()));
    CHECK(rtLaunchSIMTKernelWithHostArgs(new_grow("simt_rt_host"), (dim3){2, 2, 2}, block, 0, stream, NULL, next_args(), size, NULL, 0));
}

// The arguments choose groups of routes. With none, it takes all but the last two.
int main(int argc, char **argv) {
    static const struct { const char *name; void (*launch)(void); } groups[] = {
        {"acl", by_acl}, {"handle", by_handle}, {"stub", by_stub}, {"key", by_tiling_key},
        {"cpu", on_ai_cpu}, {"ffts", by_ffts_plus}, {"unexported", by_unexported}, {"simt", by_simt},
    };
    set_up();
    buffer = new_buffer();
    for (size_t i = 0; i < LENGTH(groups); i++) {
        int chosen = argc == 1 && i < LENGTH(groups) - 2;
        for (int word = 1; word < argc; word++) chosen |= !strcmp(argv[word], groups[i].name);
        if (chosen) groups[i].launch();
    }
    REQUIRE(launches);
    print_buffer(&buffer);
    tear_down();
    return 0;
}
