// Launches `outside`, then `producer` and `consumer` on one buffer in the range "cold_call", then
// `outside` again. A kernel takes 5 us with its buffer in L2, and 7.5 us without. The argument puts
// more between the two: "copy" a fill, and "free" a buffer that is freed before the range closes.
#include "common.h"

#include <kernscope.h>

static aclrtFuncHandle reader(const char *name) {
    return find(load((struct softnpu_kernel){name, SOFTNPU_GROW, SOFTNPU_VECTOR, NS, NS / 2}), name);
}

int main(int argc, char **argv) {
    set_up();
    struct buffer buffer = new_buffer(), other = new_buffer();
    aclrtFuncHandle outside = reader("outside"), producer = reader("producer"), consumer = reader("consumer");
    grow(outside, stream, &buffer, 1);
    uint64_t range = kernscope_range_start("cold_call");
    grow(producer, stream, IS("free") ? &other : &buffer, 2);
    if (IS("copy")) CHECK(aclrtMemsetAsync(other.data, BYTES, 0, BYTES, stream));
    if (IS("free")) verify(stream, &other), aclrtFree(other.data);
    grow(consumer, stream, &buffer, 3);
    print_buffer(&buffer);
    kernscope_range_end(range);
    grow(outside, stream, &buffer, 4);
    print_buffer(&buffer);
    tear_down();
}
