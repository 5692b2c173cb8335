// named TIMES NAME...: launches each kernel that often, in place. A name that starts with "mixed" or
// ends in "_mix_aic" is cube-led, and one that starts with "Matmul" comes behind its MC2 half.
#include "common.h"

static void launch_mc2_half(void) {
    static struct softnpu_marker args;
    args = softnpu_marker(kernel_of("half", SOFTNPU_NOTHING, SOFTNPU_VECTOR));
    rtAicpuArgsEx described = {.args = &args, .size = sizeof args, .library_name_offset = 20, .kernel_name_offset = 20};
    CHECK(rtAicpuKernelLaunchExWithArgs(5, "MatmulMc2AicpuKernel", 1, &described, NULL, stream, 0));
}

int main(int argc, char **argv) {
    set_up();
    struct buffer buffer = new_buffer();
    for (int word = 2; word < argc; word++) {
        char *name = argv[word], *suffix = strstr(name, "_mix_aic");
        int is_mixed = suffix || !strncmp(name, "mixed", 5);
        if (suffix) *suffix = 0;
        aclrtFuncHandle function = new_kernel(name, SOFTNPU_GROW, is_mixed ? SOFTNPU_CUBE_LED : SOFTNPU_VECTOR);
        for (long i = 0; i < NUMBER(1, 1); i++) {
            if (!strncmp(name, "Matmul", 6)) launch_mc2_half();
            if (is_mixed) grow_mixed(function, 2, stream, &buffer, i);
            else grow(function, stream, &buffer, i);
        }
    }
    print_buffer(&buffer);
    tear_down();
}
