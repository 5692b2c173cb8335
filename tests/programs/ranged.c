// Launches `grow`, then `grow` and `flip` on its buffer and `flip` on another in the range "step",
// then `grow` again. With "fill", a fill lies between the range's launches.
#include "common.h"
#include "../../include/kernscope.h"

int main(int argc, char **argv) {
    set_up(KERNELS);
    cl_mem first = new_buffer(0), second = new_buffer(0);
    cl_kernel grow = new_kernel("grow", first), flip = new_kernel("flip", first);
    launch(grow, 1);
    uint64_t range = kernscope_range_start("step");
    launch(grow, 1);
    if (IS("fill")) CHECK(clEnqueueFillBuffer(queue, first, "\7", 1, 0, 8, 0, NULL, NULL));
    launch(flip, 1);
    SET(flip, 0, second);
    launch(flip, 1);
    print_buffer(second);
    CHECK(clReleaseMemObject(second));
    kernscope_range_end(range);
    launch(grow, 1);
    print_buffer(first);
}
