// grow, flip, grow, flip, grow. An argument is the exit status.
#include "common.h"

int main(int argc, char **argv) {
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    cl_kernel kernels[] = {new_kernel("grow", buffer), new_kernel("flip", buffer)};
    for (int i = 0; i < 5; i++) {
        // The size tells which launch it is.
        launch_sized(queue, kernels[i % 2], N - 16 * i, NULL);
        print_buffer(buffer);
    }
    return argc > 1 ? atoi(argv[1]) : 0;
}
