// Launches `wake`, does nothing for 1,000 ms or as the argument says, and launches it again.
#include "common.h"

int main(int argc, char **argv) {
    set_up();
    struct buffer buffer = new_buffer();
    aclrtFuncHandle wake = new_grow("wake");
    grow(wake, stream, &buffer, 1);
    print_buffer(&buffer);
    usleep(NUMBER(1, 1000) * 1000);
    grow(wake, stream, &buffer, 2);
    print_buffer(&buffer);
    tear_down();
}
