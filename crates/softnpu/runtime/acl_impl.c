// The Impl layer: part of libruntime.so in CANN 9.1, and a library of its own in older releases.
#include <rt.h>
#include <stdatomic.h>
#include <stdlib.h>

struct image { const void *data; size_t length; };

static int initialize(void) {
    static atomic_flag done;
    return atomic_flag_test_and_set(&done) ? ACL_REPEATED_INIT : 0;
}

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

// Policies 0 to 5 are the three page sizes, then the same for peer-to-peer memory.
static uint32_t memory_type(int policy) {
    static const uint32_t types[] = {0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};
    return (policy & 0xff) < 6 ? types[policy & 0xff] : 0;
}

static int query_stream(aclrtStream stream, int *status) {
    int result = rtStreamQuery(stream);
    *status = result == RT_STREAM_BUSY;
    return *status ? 0 : result;
}

// What this layer refuses by itself never becomes the last error.
#define NEEDS(condition) !(condition) ? ACL_BAD_PARAMETER:
#define ACL(name, parameters, arguments, body) \
    int name##Impl parameters { return body; }
#include <acl_calls.def>

aclrtBinary aclrtCreateBinaryImpl(const void *data, size_t size) {
    struct image *image = malloc(sizeof *image);
    *image = (struct image){data, size};
    return image;
}

const char *aclrtGetSocNameImpl(void) {
    static char name[64];
    return *name || !rtGetSocVersion(name, sizeof name) ? name : NULL;
}
