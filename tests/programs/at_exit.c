// Launches twice in main, and 3 times in an exit handler. With "unwaited" it waits for none of those.
#include "common.h"

static cl_mem buffer;
static cl_kernel kernel;
static int waits;

static void late(void) {
    launch(kernel, 3);
    if (waits) print_buffer(buffer);
}

int main(int argc, char **argv) {
    waits = !IS("unwaited");
    set_up(KERNELS);
    buffer = new_buffer(0);
    kernel = new_kernel("grow", buffer);
    atexit(late);
    launch(kernel, 2);
    print_buffer(buffer);
}
