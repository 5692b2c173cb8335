// On OpenCL: a lane is a queue, a kernel and a buffer that one thread launches on.
#include "common.h"

enum { CHILD_CAN_LAUNCH = 1 };

struct lane { cl_command_queue queue; cl_kernel kernel; };

static inline void open_device(void) { set_up(KERNELS); }

static inline struct lane new_lane(const char *name) {
    return (struct lane){new_queue(0), new_kernel(name, new_buffer(0))};
}

static inline void launch_on(struct lane *lane, int size) { launch_sized(lane->queue, lane->kernel, size, NULL); }

static inline void wait_for(struct lane *lane) { CHECK(clFinish(lane->queue)); }
