// Kernels whose addend travels behind their arguments, at an address that the runtime fills in:
// `by_placeholder`, `by_tiling` and `by_handle`.
#include "common.h"

struct indirect_args { uint32_t *data; uint64_t count, *addend, value; };
enum { ADDRESS = offsetof(struct indirect_args, addend), DATA = offsetof(struct indirect_args, value) };

static aclrtFuncHandle new_indirect(const char *name) {
    return new_kernel(name, SOFTNPU_GROW_BY, SOFTNPU_VECTOR);
}

int main(void) {
    set_up();
    struct buffer buffer = new_buffer();
    struct indirect_args args = {buffer.data, N, NULL, 5};
    aclrtPlaceHolderInfo placeholder = {ADDRESS, DATA};
    CHECK(aclrtLaunchKernelWithHostArgs(new_indirect("by_placeholder"), 1, stream, NULL, &args, sizeof args, &placeholder, 1));
    expect_growth(&buffer, 5);
    REQUIRE(args.addend && args.addend != &args.value);

    args.addend = NULL, args.value = 6;
    rtArgsEx tiled = {.args = &args, .size = sizeof args, .has_tiling = 1, .tiling_address_offset = ADDRESS, .tiling_data_offset = DATA};
    CHECK(rtLaunchKernelByFuncHandleV3(new_indirect("by_tiling"), 1, &tiled, stream, NULL));
    expect_growth(&buffer, 6);
    REQUIRE(args.addend && args.addend != &args.value);

    aclrtFuncHandle function = new_indirect("by_handle");
    aclrtArgsHandle arguments;
    aclrtParamHandle data, count, addend;
    uint64_t *value, wrong_count = 1;
    CHECK(aclrtKernelArgsInit(function, &arguments));
    CHECK(aclrtKernelArgsAppend(arguments, &args.data, 8, &data));
    CHECK(aclrtKernelArgsAppend(arguments, &wrong_count, 8, &count));
    CHECK(aclrtKernelArgsAppendPlaceHolder(arguments, &addend));
    CHECK(aclrtKernelArgsGetPlaceHolderBuffer(arguments, addend, 8, (void **)&value));
    *value = 7;
    CHECK(aclrtKernelArgsFinalize(arguments));
    CHECK(aclrtKernelArgsParaUpdate(arguments, count, &args.count, 8));
    CHECK(aclrtKernelArgsFinalize(arguments));
    CHECK(aclrtLaunchKernelWithConfig(function, 1, stream, NULL, arguments, NULL));
    expect_growth(&buffer, 7);
    print_buffer(&buffer);
    tear_down();
}
