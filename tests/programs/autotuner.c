// Tries three builds of `grow` in TRIALS launches each, and settles on the second for 5 more.
// The third has the most launches, and `rare` has one.
#include "common.h"

int main(void) {
    int trials = getenv("TRIALS") ? atoi(getenv("TRIALS")) : 20;
    set_up(KERNELS "kernel void rare(global uint *a) { a[0]++; }");
    cl_mem buffer = new_buffer(0);
    cl_kernel flip = new_kernel("flip", buffer), rare = new_kernel("rare", buffer), grow[3];
    const char *sources[] = {KERNELS "// 1", KERNELS "// 2", KERNELS "// 3"};
    for (int i = 0; i < 3; i++) {
        program = build(sources[i], "");
        launch(grow[i] = new_kernel("grow", buffer), trials * (i == 2 ? 3 : 1));
    }
    for (int i = 0; i < 5; i++) launch(grow[getenv("WINNER") ? 0 : 1], 1), launch(flip, 1);
    launch_sized(queue, rare, 1, NULL);
    print_buffer(buffer);
}
