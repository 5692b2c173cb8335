// changes_user UID: a worker becomes that user, as a server's does, and launches `flip` 4 times.
// Then the parent launches `grow` twice.
#include "common.h"

int main(int argc, char **argv) {
    int status = 0, is_worker = argc > 1 && !fork();
    if (!is_worker) wait(&status);
    // This loads the driver, which the other user may not be able to read.
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    if (is_worker) CHECK(setuid(atoi(argv[1])));
    set_up(KERNELS);
    launch(new_kernel(is_worker ? "flip" : "grow", new_buffer(0)), is_worker ? 4 : 2);
    CHECK(clFinish(queue));
    return !!status;
}
