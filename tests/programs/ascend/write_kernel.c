// Writes a kernel object that holds `add_7` to the file that its argument names. With a second
// argument, its kernel has that name and does nothing.
#include "common.h"

int main(int argc, char **argv) {
    struct softnpu_kernel kernels[] = {kernel_of("add_7", SOFTNPU_ADD_TILED, SOFTNPU_VECTOR)};
    if (argc > 2) kernels[0] = kernel_of(argv[2], SOFTNPU_NOTHING, SOFTNPU_VECTOR);
    struct softnpu_bytes elf = softnpu_elf(kernels, LENGTH(kernels));
    FILE *file = argc > 1 ? fopen(argv[1], "w") : stdout;
    EXPECT(fwrite(elf.data, elf.size, 1, file), 1);
}
