// Launches 10 times, prints its pid, and for each number on stdin launches that often.
// With "stubborn" it ignores SIGINT and SIGTERM.
#include "common.h"

int main(int argc, char **argv) {
    set_up(KERNELS);
    signal(SIGINT, IS("stubborn") ? SIG_IGN : SIG_DFL);
    signal(SIGTERM, IS("stubborn") ? SIG_IGN : SIG_DFL);
    cl_kernel kernel = new_kernel("grow", new_buffer(0));
    int times = 10;
    do {
        launch(kernel, times);
        CHECK(clFinish(queue));
        printf("%d\n", getpid());
    } while (scanf("%d", &times) == 1);
    puts("done");
}
