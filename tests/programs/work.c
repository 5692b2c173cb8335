// work STEPS LAUNCHES: the time of `churn` is in proportion to STEPS, and that of `steady` is fixed.
#include "common.h"

int main(int argc, char **argv) {
    CHECK(argc != 3);
    set_up("#define LOOP(steps) size_t i = get_global_id(0); uint x = a[i];"
           " for (int k = 0; k < steps; k++) x = (x * 3 + 1) ^ (x >> 7); a[i] = x;\n"
           "kernel void churn(global uint *a, int steps) { LOOP(steps) }\n"
           "kernel void steady(global uint *a) { LOOP(300) }\n");
    cl_mem buffer = new_buffer(0);
    cl_kernel churn = new_kernel("churn", buffer), steady = new_kernel("steady", buffer);
    int steps = atoi(argv[1]);
    SET(churn, 1, steps);
    for (int i = atoi(argv[2]); i > 0; i--) launch(churn, 1), launch(steady, 1);
    print_buffer(buffer);
}
