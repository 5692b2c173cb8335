// A bare loop for benchmarks: launches `empty` (20 ns) 1,000 times, or as the argument says.
#include "common.h"

int main(int argc, char **argv) {
    long count = NUMBER(1, 1000);
    uint64_t args[2] = {0};
    set_up();
    aclrtFuncHandle empty = find(load((struct softnpu_kernel){.name = "empty", .ns = 20}), "empty");
    for (long i = 0; i < count; i++) LAUNCH(empty, 1, stream, args);
    CHECK(aclrtSynchronizeStream(stream));
    printf("ok %ld launches\n", count);
    tear_down();
}
