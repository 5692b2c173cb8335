// Launches `through_table` twice. It changes three buffers that only a table in device memory names.
#include "common.h"

int main(void) {
    set_up();
    struct buffer buffers[3] = {new_buffer(), new_buffer(), new_buffer()};
    uint32_t *table[3] = {buffers[0].data, buffers[1].data, buffers[2].data};
    struct { void *table; uint64_t count, addend, entries; } args = {to_device(table, sizeof table), N, 0, 3};
    aclrtFuncHandle function = new_kernel("through_table", SOFTNPU_GROW_EACH, SOFTNPU_VECTOR);
    for (args.addend = 1; args.addend <= 2; args.addend++) {
        LAUNCH(function, 2, stream, args);
        for (int i = 0; i < 3; i++) expect_growth(&buffers[i], args.addend);
    }
    for (int i = 0; i < 3; i++) print_buffer(&buffers[i]);
    tear_down();
}
