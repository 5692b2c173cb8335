// Launches `speak`, which prints, and then `grow`. With "binary" each has a program made from one.
#include "common.h"

#define SPEAK "void say(uint n) { printf(\"kernel says %u\\n\", n); }\n" \
              "kernel void speak(global uint *a) { say(a[3]); }\n"

static cl_program from_binary(const char *source) {
    cl_program built = build(source, "");
    size_t size;
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    CHECK(clBuildProgram(loaded, 1, &device, "", NULL, NULL));
    return loaded;
}

int main(int argc, char **argv) {
    set_up(KERNELS SPEAK);
    cl_mem buffer = new_buffer(0);
    if (IS("binary")) program = from_binary(SPEAK);
    launch_sized(queue, new_kernel("speak", buffer), 1, NULL);
    CHECK(clFinish(queue));
    if (IS("binary")) program = from_binary(KERNELS);
    launch(new_kernel("grow", buffer), 1);
    print_buffer(buffer);
}
