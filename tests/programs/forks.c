// The parent launches 2 and 3 times around a child that launches 4 times. The child is a plain
// fork that uses the inherited objects, a fork from before OpenCL was set up, or an exec.
#include "common.h"

static void work(const char *name, int times) {
    cl_mem buffer = new_buffer(0);
    launch(new_kernel(name, buffer), times);
    print_buffer(buffer);
}

int main(int argc, char **argv) {
    if (IS("child") || (IS("early") && !fork())) {
        set_up(KERNELS);
        work("flip", 4);
        return 0;
    }
    wait(NULL);
    set_up(KERNELS);
    work("grow", 2);
    if (!fork()) {
        if (IS("exec")) execl(argv[0], argv[0], "child", NULL);
        if (IS("inherit")) work("flip", 4);
        _exit(0);
    }
    int status;
    wait(&status);
    work("grow", 3);
    return status;
}
