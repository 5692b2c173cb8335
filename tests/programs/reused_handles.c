// Launches grow and flip 50 times each, each time with a new kernel, queue and buffer.
#include "common.h"

int main(void) {
    set_up(KERNELS);
    cl_kernel seen[100];
    int reused = 0;
    for (int i = 0; i < 100; i++) {
        cl_mem buffer = new_buffer(0);
        cl_kernel kernel = seen[i] = new_kernel(i % 2 ? "flip" : "grow", buffer);
        for (int other = i - 1; other >= 0; other -= 2) reused |= seen[other] == kernel;
        launch(kernel, 1);
        print_buffer(buffer);
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseMemObject(buffer));
        CHECK(clReleaseCommandQueue(queue));
        queue = new_queue(0);
    }
    printf("a handle was reused: %d\n", reused);
}
