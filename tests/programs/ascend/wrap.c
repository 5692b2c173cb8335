// More launches on one stream than there are task ids: 70,000, or as the argument says. `plain`
// alternates with the mixed `mixed` (2 blocks). The ids' period is odd, so each id serves both.
#include "common.h"

int main(int argc, char **argv) {
    set_up();
    struct buffer buffer = new_buffer();
    aclrtFuncHandle plain = new_grow("plain"), mixed = new_kernel("mixed", SOFTNPU_GROW, SOFTNPU_CUBE_LED);
    for (long i = 0; i < NUMBER(1, 70000); i++) {
        if (i % 2) grow_mixed(mixed, 2, stream, &buffer, i);
        else grow(plain, stream, &buffer, i);
    }
    print_buffer(&buffer);
    tear_down();
}
