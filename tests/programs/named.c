// Launches a kernel of each name given, twice.
#include "common.h"

int main(int argc, char **argv) {
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    for (int i = 1; i < argc; i++) launch(new_kernel(argv[i], buffer), 2);
    CHECK(clFinish(queue));
    puts("done");
}
