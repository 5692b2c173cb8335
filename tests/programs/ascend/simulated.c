// Launches `setup`, `add_custom` on 2 blocks, the mixed `matmul`, and `add_custom` on 3 blocks of
// another stream, without waiting in between. With `hang`, then `stuck`, which never ends. With
// `soc`, it first prints the chip's name.
#include "common.h"

int main(int argc, char **argv) {
    set_up();
    if (IS("soc")) puts(aclrtGetSocName());
    // The stand-in simulator gives each core a tenth as many instructions as a block has nanoseconds.
    struct softnpu_kernel kernels[] = {
        {"setup", SOFTNPU_GROW, SOFTNPU_VECTOR, 1000, 0},
        {"add_custom", SOFTNPU_GROW, SOFTNPU_VECTOR, 5000, 0},
        {"matmul", SOFTNPU_GROW, SOFTNPU_CUBE_LED, 40000, 0},
        {"stuck", SOFTNPU_MEET, SOFTNPU_VECTOR, 3000, 0},
    };
    struct softnpu_bytes elf = softnpu_elf(kernels, LENGTH(kernels));
    aclrtBinHandle binary;
    CHECK(aclrtBinaryLoadFromData(elf.data, elf.size, NULL, &binary));
    aclrtStream other = new_stream();
    struct buffer first = new_buffer(), second = new_buffer();
    grow(find(binary, "setup"), stream, &first, 1);
    struct grow_args args = expect_growth(&first, 2);
    LAUNCH(find(binary, "add_custom"), 2, stream, args);
    grow_mixed(find(binary, "matmul"), 2, stream, &first, 3);
    args = expect_growth(&second, 4);
    LAUNCH(find(binary, "add_custom"), 3, other, args);
    printf("results %u %u\n", verify(stream, &first), verify(other, &second));
    if (IS("hang")) {
        uint32_t zero = 0;
        void *counters[] = {to_device(&zero, 4), to_device(&zero, 4)};
        LAUNCH(find(binary, "stuck"), 1, stream, counters);
        CHECK(aclrtSynchronizeStream(stream));
    }
    CHECK(aclrtDestroyStream(other));
    tear_down();
}
