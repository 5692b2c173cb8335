// probed BLOCKS KIND [FILE]: one launch of `probed`, as a "vector", "mixed" or "simt" kernel, from
// FILE if there is one. With 0 blocks, it writes its binary to stdout instead.
#include "common.h"

int main(int argc, char **argv) {
    uint32_t blocks = NUMBER(1, 1);
    int mixed = !strcmp(argv[2], "mixed");
    struct softnpu_kernel kernel = kernel_of("probed", SOFTNPU_GROW, mixed ? SOFTNPU_CUBE_LED : SOFTNPU_VECTOR);
    struct softnpu_bytes elf = softnpu_elf(&kernel, 1);
    if (!blocks) return !fwrite(elf.data, elf.size, 1, stdout);

    set_up();
    aclrtBinHandle binary;
    CHECK(argc > 3 ? aclrtBinaryLoadFromFile(argv[3], NULL, &binary) : aclrtBinaryLoadFromData(elf.data, elf.size, NULL, &binary));
    aclrtFuncHandle function = find(binary, "probed");
    struct buffer buffer = new_buffer();
    if (mixed) {
        grow_mixed(function, blocks, stream, &buffer, 1);
    } else if (!strcmp(argv[2], "simt")) {
        struct grow_args args = expect_growth(&buffer, 1);
        CHECK(aclrtLaunchSIMTKernelWithHostArgs(function, (dim3){blocks, 1, 1}, (dim3){64, 1, 1}, 0, stream, NULL, &args, sizeof args, NULL, 0));
    } else {
        struct grow_args args = expect_growth(&buffer, 1);
        LAUNCH(function, blocks, stream, args);
    }
    print_buffer(&buffer);
    tear_down();
}
