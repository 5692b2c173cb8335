// Launches `in_place` (4 blocks) 3 times, or as the argument says. A replay that is not undone shows.
#include "common.h"

int main(int argc, char **argv) {
    set_up();
    struct buffer buffer = new_buffer();
    aclrtFuncHandle function = new_grow("in_place");
    for (long i = 0; i < NUMBER(1, 3); i++) {
        struct grow_args args = expect_growth(&buffer, i);
        LAUNCH(function, 4, stream, args);
    }
    print_buffer(&buffer);
    tear_down();
}
