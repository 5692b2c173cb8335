// One name in two builds, and the second build in two sizes: 1, 2 and 3 launches.
#include "common.h"

int main(void) {
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    launch(new_kernel("grow", buffer), 1);
    program = build(KERNELS, "-DTILE=8");
    launch(new_kernel("grow", buffer), 2);
    for (int i = 0; i < 3; i++) launch_sized(queue, new_kernel("grow", buffer), N / 2, NULL);
    print_buffer(buffer);
}
