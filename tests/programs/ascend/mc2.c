// Two MC2 operators: each has a half on the AI CPU, on a stream of its own, and one on AI Cores.
#include "common.h"

int main(void) {
    set_up();
    aclrtStream server = new_stream();
    struct buffer buffer = new_buffer();
    static struct softnpu_marker args;
    args = softnpu_marker(kernel_of("half", SOFTNPU_NOTHING, SOFTNPU_VECTOR));
    rtAicpuArgsEx described = {.args = &args, .size = sizeof args, .library_name_offset = 20, .kernel_name_offset = 20};
    for (int i = 0; i < 2; i++) {
        CHECK(rtAicpuKernelLaunchExWithArgs(5, "MatmulMc2AicpuKernel", 1, &described, NULL, server, 0));
        grow(new_grow(i ? "second" : "first"), stream, &buffer, 1);
        CHECK(aclrtSynchronizeStream(server));
        verify(stream, &buffer);
    }
    tear_down();
}
