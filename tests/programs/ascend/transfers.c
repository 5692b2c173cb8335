// Copies and fills of distinct sizes, around one launch of `between`. In bytes:
//                to device   within device   to host    fill
//   blocking     1024        512             256, 1024  128
//   on a stream  64          32              1024       16
#include "common.h"

int main(void) {
    set_up();
    struct buffer buffer = new_buffer();
    uint32_t *pinned, *data = buffer.data, *expected = buffer.expected, part[64];
    CHECK(aclrtMallocHost((void **)&pinned, BYTES));

    CHECK(aclrtMemcpy(data + 128, 512, data, 512, ACL_MEMCPY_DEVICE_TO_DEVICE));
    memcpy(expected + 128, expected, 512);
    CHECK(aclrtMemset(data, BYTES, 7, 128));
    memset(expected, 7, 128);
    CHECK(aclrtMemcpy(part, 256, data, 256, ACL_MEMCPY_DEVICE_TO_HOST));
    CHECK(memcmp(part, expected, 256));

    memset(pinned, 9, 64);
    CHECK(aclrtMemcpyAsync(data + 64, 64, pinned, 64, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    memset(expected + 64, 9, 64);
    grow(new_grow("between"), stream, &buffer, 1);
    CHECK(aclrtMemcpyAsync(data + 200, 32, data + 64, 32, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    memcpy(expected + 200, expected + 64, 32);
    CHECK(aclrtMemsetAsync(data + 240, 16, 5, 16, stream));
    memset(expected + 240, 5, 16);
    CHECK(aclrtMemcpyAsync(pinned, BYTES, data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    print_buffer(&buffer);
    CHECK(memcmp(pinned, expected, BYTES));
    CHECK(aclrtFreeHost(pinned));
    CHECK(aclrtFree(data));
    tear_down();
}
