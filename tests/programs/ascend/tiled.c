// Launches `add_7` on 4 blocks, with nothing but pointers: x, y, sum, a workspace and a tiling.
// Given FILE NS, it only writes that kernel's object, with blocks that last so long. Given a third
// argument, the kernel in it does nothing.
#include "common.h"

int main(int argc, char **argv) {
    struct softnpu_kernel kernel = {"add_7", argc > 3 ? SOFTNPU_NOTHING : SOFTNPU_ADD_TILED, SOFTNPU_VECTOR, NUMBER(2, NS), 0};
    if (argc > 2) {
        struct softnpu_bytes elf = softnpu_elf(&kernel, 1);
        return fwrite(elf.data, elf.size, 1, fopen(argv[1], "w")) != 1;
    }
    set_up();
    float values[N], zeros[N] = {0};
    uint64_t count = N;
    for (int i = 0; i < N; i++) values[i] = i;
    void *args[] = {to_device(values, BYTES), to_device(values, BYTES), to_device(zeros, BYTES), to_device(zeros, BYTES), to_device(&count, 8)};
    LAUNCH(find(load(kernel), "add_7"), 4, stream, args);
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(values, BYTES, args[2], BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
    printf("%g\n", values[N - 1]);
    tear_down();
}
