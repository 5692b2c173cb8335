// Loads, launches and unloads `round_0` to `round_19`, so that one handle means several kernels.
#include "common.h"

int main(void) {
    set_up();
    struct buffer buffer = new_buffer();
    aclrtFuncHandle handles[20];
    int reused = 0;
    char names[20][16];
    struct softnpu_bytes images[20];
    // The real runtime's handles are heap addresses, so nothing else is allocated between rounds.
    for (int round = 0; round < 20; round++) {
        sprintf(names[round], "round_%d", round);
        struct softnpu_kernel kernel = kernel_of(names[round], SOFTNPU_GROW, SOFTNPU_VECTOR);
        images[round] = softnpu_elf(&kernel, 1);
    }
    for (int round = 0; round < 20; round++) {
        aclrtBinHandle binary;
        CHECK(aclrtBinaryLoadFromData(images[round].data, images[round].size, NULL, &binary));
        handles[round] = find(binary, names[round]);
        for (int earlier = 0; earlier < round; earlier++) reused |= handles[earlier] == handles[round];
        grow(handles[round], stream, &buffer, round);
        CHECK(aclrtSynchronizeStream(stream));
        CHECK(aclrtBinaryUnLoad(binary));
    }
    REQUIRE(reused);
    print_buffer(&buffer);
    tear_down();
}
