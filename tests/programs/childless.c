// Launches `grow`, and says whether it has had a child or a SIGCHLD, or has more descriptors open.
#include "common.h"

#include <errno.h>

static volatile sig_atomic_t signals;

static void count(int number) {
    signals += number == SIGCHLD;
}

int main(void) {
    signal(SIGCHLD, count);
    set_up(KERNELS);
    launch(new_kernel("grow", new_buffer(0)), 3);
    CHECK(clFinish(queue));
    int has_none = waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD;
    printf("%d signals, %s children, next descriptor %d\n", signals, has_none ? "no" : "some", dup(0));
}
