// Launches `reader`, which takes 5 us with its buffer in L2 and 7.5 us without, seven times: after
// the upload, again, then after each of a small copy, a large copy, a large prefetch, a large
// flush, and a flush of its own buffer. Large is 1 MiB, so set SOFTNPU_L2_BYTES to that.
#include "common.h"

enum { LARGE = 1 << 20, SMALL = LARGE / 4 };

int main(void) {
    char *other;
    set_up();
    struct buffer buffer = new_buffer();
    aclrtFuncHandle reader = find(load((struct softnpu_kernel){"reader", SOFTNPU_GROW, SOFTNPU_VECTOR, NS, NS / 2}), "reader");
    CHECK(aclrtMalloc((void **)&other, 2 * LARGE, ACL_MEM_MALLOC_HUGE_FIRST));
    grow(reader, stream, &buffer, 1);
    grow(reader, stream, &buffer, 2);
    CHECK(aclrtMemcpyAsync(other, LARGE, other + LARGE, SMALL, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    grow(reader, stream, &buffer, 3);
    CHECK(aclrtMemcpyAsync(other, LARGE, other + LARGE, LARGE, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    grow(reader, stream, &buffer, 4);
    CHECK(aclrtCmoAsync(other, LARGE, ACL_CMO_PREFETCH, stream));
    grow(reader, stream, &buffer, 5);
    CHECK(aclrtCmoAsync(other, LARGE, ACL_CMO_FLUSH, stream));
    grow(reader, stream, &buffer, 6);
    CHECK(aclrtCmoAsync(buffer.data, BYTES, ACL_CMO_FLUSH, stream));
    grow(reader, stream, &buffer, 7);
    print_buffer(&buffer);
    tear_down();
}
