// Closes every descriptor between launches, and checks that nobody writes to the reused numbers.
#include "common.h"
#include <poll.h>
#include <sys/socket.h>

int main(void) {
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    cl_kernel kernel = new_kernel("grow", buffer);
    launch(kernel, 2);
    print_buffer(buffer);

    close(0);
    closefrom(3);
    struct pollfd ends[200];
    for (int i = 0; i < 200; i += 2) {
        int pair[2];
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
        for (int end = 0; end < 2; end++) ends[i + end] = (struct pollfd){pair[end], POLLIN, 0};
    }
    launch(kernel, 3);
    print_buffer(buffer);
    printf("disturbed %d, next descriptor %d\n", poll(ends, 200, 0), dup(1));
}
