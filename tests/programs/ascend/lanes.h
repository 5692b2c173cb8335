// On Ascend: a lane is a stream, a kernel and a buffer that one thread launches on.
#include "common.h"

enum { CHILD_CAN_LAUNCH = 0 };

struct lane { aclrtStream stream; aclrtFuncHandle kernel; struct buffer buffer; };

static inline void open_device(void) { set_up(); }

static inline struct lane new_lane(const char *name) {
    CHECK(aclrtSetDevice(0));
    return (struct lane){new_stream(), new_grow(name), new_buffer()};
}

static inline void launch_on(struct lane *lane, int size) {
    struct grow_args args = expect_growth(&lane->buffer, size);
    LAUNCH(lane->kernel, size, lane->stream, args);
}

static inline void wait_for(struct lane *lane) { verify(lane->stream, &lane->buffer); }
