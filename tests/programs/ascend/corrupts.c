// `sum` has two tensors of one pool. `scale` changes the second through its argument, `overrun` is
// given the first and runs two words into the second, `last` changes one word, and `scale` runs again.
#include "../../../include/kernscope.h"
#include "common.h"

int main(int argc, char **argv) {
    set_up();
    uint32_t values[2 * N] = {0}, *first = to_device(values, sizeof values), *second = first + N;
    struct { void *x, *y, *sum; uint64_t count; } sum = {first, first, second, N};
    struct grow_args scale = {second + 4, 2, 1}, whole = {first, N + 2, 0x100}, last = {second + N - 1, 1, 9};
    aclrtFuncHandle scaler = new_grow("scale");
    LAUNCH(new_kernel("sum", SOFTNPU_ADD, SOFTNPU_VECTOR), 1, stream, sum);
    if (IS("registered")) kernscope_watch(second, 4, 8, "weights");
    LAUNCH(scaler, 1, stream, scale);
    CHECK(aclrtSynchronizeStream(stream));
    LAUNCH(new_grow("overrun"), 1, new_stream(), whole);
    CHECK(aclrtSynchronizeDevice());
    if (IS("frees")) {
        CHECK(aclrtFree(first));
        first = to_device(values, sizeof values);
        scale.data = last.data = first + N;
    }
    LAUNCH(new_grow("last"), 1, stream, last);
    LAUNCH(scaler, 1, stream, scale);
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(values, sizeof values, first, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST));
    printf("%u %u %u\n", values[N], values[N + 4], values[2 * N - 1]);
}
