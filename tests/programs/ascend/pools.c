// pools COUNT MIB TOUCHED_MIB: allocates that many pieces of that size, and launches `in_pool` once,
// in place, on the middle of one. Prints a hash of all of them.
#include "common.h"

int main(int argc, char **argv) {
    size_t count = NUMBER(1, 4), bytes = NUMBER(2, 8) << 20, touched = NUMBER(3, 1) << 20;
    uint32_t *pools[count], *values = malloc(bytes), hash = 0;
    set_up();
    for (size_t i = 0; i < count; i++) {
        CHECK(aclrtMalloc((void **)&pools[i], bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK(aclrtMemset(pools[i], bytes, i + 1, bytes));
    }
    struct grow_args args = {pools[count / 2] + (bytes - touched) / 8, touched / 4, 7};
    LAUNCH(new_grow("in_pool"), 1, stream, args);
    CHECK(aclrtSynchronizeStream(stream));
    for (size_t i = 0; i < count; i++) {
        CHECK(aclrtMemcpy(values, bytes, pools[i], bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        for (size_t at = 0; at < bytes / 4; at += 1021) hash = hash * 31 + values[at];
    }
    printf("ok %u\n", hash);
    tear_down();
}
