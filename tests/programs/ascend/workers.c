// Registers the stub of `inherited` and then forks, as a Python parent does. The worker launches it
// 3 times, and ends without tearing down.
#include "common.h"

int main(void) {
    static char stub;
    struct softnpu_kernel kernel = kernel_of("inherited", SOFTNPU_GROW, SOFTNPU_VECTOR);
    struct softnpu_bytes elf = softnpu_elf(&kernel, 1);
    aclrtBinHandle binary;
    int status;
    CHECK(rtDevBinaryRegister(&(rtDevBinary){RT_BINARY_MAGIC_ELF, 0, elf.data, elf.size}, &binary));
    CHECK(rtFunctionRegister(binary, &stub, "stub", "inherited", 0));
    if (!fork()) {
        set_up();
        struct buffer buffer = new_buffer();
        for (int i = 0; i < 3; i++) {
            struct grow_args args = expect_growth(&buffer, i);
            CHECK(rtKernelLaunch(&stub, 1, &args, sizeof args, NULL, stream));
        }
        print_buffer(&buffer);
        _exit(0);
    }
    wait(&status);
    CHECK(status);
}
