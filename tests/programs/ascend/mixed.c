// Launches `cube_led` (2 blocks), `vector_led` (3), `cube_only` and `vector_only` in turn, as often
// as the argument says. Then `cube_led` once more, by an argument handle, which adds a hidden word.
#include "common.h"

int main(int argc, char **argv) {
    set_up();
    struct buffer buffer = new_buffer();
    aclrtFuncHandle cube_led = new_kernel("cube_led", SOFTNPU_GROW, SOFTNPU_CUBE_LED);
    aclrtFuncHandle vector_led = new_kernel("vector_led", SOFTNPU_GROW, SOFTNPU_VECTOR_LED);
    aclrtFuncHandle cube = new_kernel("cube_only", SOFTNPU_GROW, SOFTNPU_CUBE), vector = new_grow("vector_only");
    for (long rounds = NUMBER(1, 2); rounds--;) {
        grow_mixed(cube_led, 2, stream, &buffer, 1);
        grow_mixed(vector_led, 3, stream, &buffer, 2);
        grow(cube, stream, &buffer, 3);
        grow(vector, stream, &buffer, 4);
    }
    aclrtArgsHandle arguments;
    aclrtParamHandle parameter;
    struct grow_args args = expect_growth(&buffer, 5);
    CHECK(aclrtKernelArgsInit(cube_led, &arguments));
    CHECK(aclrtKernelArgsAppend(arguments, &args, sizeof args, &parameter));
    CHECK(aclrtKernelArgsFinalize(arguments));
    CHECK(aclrtLaunchKernelWithConfig(cube_led, 2, stream, NULL, arguments, NULL));
    print_buffer(&buffer);
    tear_down();
}
