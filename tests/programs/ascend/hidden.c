// Launches `hidden`, whose result depends on a counter that no pointer in sight leads to.
#include "common.h"

int main(void) {
    uint32_t counter = 1;
    set_up();
    struct buffer buffer = new_buffer();
    struct grow_args args = expect_growth(&buffer, counter * 3 + 1);
    args.addend = ~(uintptr_t)to_device(&counter, sizeof counter);
    LAUNCH(new_kernel("hidden", SOFTNPU_HIDDEN, SOFTNPU_VECTOR), 1, stream, args);
    print_buffer(&buffer);
    tear_down();
}
