// run_kernel FILE[+FILE] KERNEL OPTIONS GLOBAL LOCAL ARGUMENT...: launches a kernel once, and prints
// a hash of each buffer. Two files are compiled and linked, with the header "shared.h". Sizes are
// like 64x64, and a LOCAL of 0 lets the driver choose. Arguments:
//   7, 1.5      an int, a float          f256, i256  a buffer of so many floats or ints
//   l256        local memory, in bytes   s256        SVM of so many floats
//   @0          the buffer of argument 0 m16         a square RGBA image
#include "common.h"

static char *read_file(const char *path, size_t *size) {
    static char texts[2][1 << 20];
    static int used;
    FILE *file = fopen(path, "rb");
    CHECK(!file);
    *size = fread(texts[used], 1, sizeof texts[0] - 1, file);
    return texts[used++];
}

static cl_program compiled(const char *path, const char *options) {
    size_t size;
    const char *text = read_file(path, &size), *name = "shared.h", *shared = "#define SHARED 3\n";
    cl_program made = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    cl_program header = clCreateProgramWithSource(context, 1, &shared, NULL, NULL);
    CHECK(clCompileProgram(made, 0, NULL, options, 1, &header, &name, NULL, NULL));
    return made;
}

static cl_program load(char *path, const char *options) {
    cl_int status;
    char *second = strchr(path, '+');
    if (second) {
        *second = 0;
        cl_program parts[] = {compiled(path, options), compiled(second + 1, options)};
        cl_program linked = clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &status);
        CHECK(status);
        return linked;
    }
    size_t size;
    const char *text = read_file(path, &size);
    const unsigned char *bytes = (const unsigned char *)text;
    if (strstr(path, ".cl")) return build(text, options);
    cl_program made = strstr(path, ".spv")
        ? clCreateProgramWithIL(context, text, size, &status)
        : clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(made, 1, &device, options, NULL, NULL));
    return made;
}

// Floats that round, so that another order of operations shows.
static cl_uint *fill(char kind, size_t count) {
    cl_uint *values = malloc(4 * count);
    count_up(values, count);
    for (size_t i = 0; i < count && kind != 'i'; i++) memcpy(&values[i], &(float){(i % 1009 + 1) / 7.3f}, 4);
    return values;
}

int main(int argc, char **argv) {
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = new_queue(0);
    program = load(argv[1], argv[3]);
    cl_kernel kernel = new_kernel(argv[2], NULL);
    size_t global[3], local[3];
    int dimensions = sscanf(argv[4], "%zux%zux%zu", global, global + 1, global + 2);
    sscanf(argv[5], "%zux%zux%zu", local, local + 1, local + 2);

    cl_mem buffers[32] = {0};
    void *shared[32] = {0};
    char **words = argv + 6;
    for (int i = 0; i < argc - 6; i++) {
        char kind = words[i][0];
        size_t count = atol(words[i] + 1);
        cl_int whole = atoi(words[i]);
        float real = atof(words[i]);
        if (kind == 'f' || kind == 'i') {
            buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * count, fill(kind, count), NULL);
            SET(kernel, i, buffers[i]);
        } else if (kind == 's') {
            shared[i] = clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * count, 0);
            CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared[i], fill(kind, count), 4 * count, 0, NULL, NULL));
            CHECK(clSetKernelArgSVMPointer(kernel, i, shared[i]));
        } else if (kind == 'm') {
            cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = count, .image_height = count};
            cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_FLOAT},
                                         &shape, fill(kind, 4 * count * count), NULL);
            SET(kernel, i, image);
        } else if (kind == 'l') {
            CHECK(clSetKernelArg(kernel, i, count, NULL));
        } else if (kind == '@') {
            SET(kernel, i, buffers[count]);
        } else if (strchr(words[i], '.')) {
            SET(kernel, i, real);
        } else {
            SET(kernel, i, whole);
        }
    }
    CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, *local ? local : NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
    for (int i = 0; i < argc - 6; i++) {
        if (!buffers[i] && !shared[i]) continue;
        size_t count = atol(words[i] + 1);
        cl_uint *values = fill('i', count + 1);
        CHECK(shared[i] ? clEnqueueSVMMemcpy(queue, CL_TRUE, values, shared[i], 4 * count, 0, NULL, NULL)
                        : clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, 4 * count, values, 0, NULL, NULL));
        print_values(values, count);
    }
}
