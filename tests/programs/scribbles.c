// Launches 3 times, overwrites the start of kernscope's shared memory, as a wild
// pointer might, and launches 3 times more.
#include "common.h"

int main(void) {
    set_up(KERNELS);
    cl_kernel kernel = new_kernel("grow", new_buffer(0));
    launch(kernel, 3);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; fgets(line, sizeof line, maps);)
        if (strstr(line, "memfd:kernscope")) memset((void *)strtoul(line, NULL, 16), 0x55, 200);
    launch(kernel, 3);
    CHECK(clFinish(queue));
    puts("done");
}
