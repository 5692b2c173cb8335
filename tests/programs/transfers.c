// Each kind of transfer, in sizes that can be told apart in a sum.
#include "common.h"

int main(void) {
    set_up(KERNELS);
    cl_mem a = new_buffer(0), b = new_buffer(0);
    cl_uint host[N] = {0}, pattern = 7;
    size_t origin[3] = {0}, rectangle[] = {8, 3, 1}, pixels[] = {4, 2, 1};
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_mem image = clCreateImage(context, 0, &format, &description, NULL, NULL);
    cl_int status;

    CHECK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, 100, host, 0, NULL, NULL));
    CHECK(clEnqueueWriteBufferRect(queue, a, CL_FALSE, origin, origin, rectangle, 0, 0, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, pixels, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, a, b, 0, 0, 200, 0, NULL, NULL));
    CHECK(clEnqueueCopyImageToBuffer(queue, image, b, origin, pixels, 0, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, b, &pattern, 4, 0, 400, 0, NULL, NULL));
    void *mapped = clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, &status);
    CHECK(status);
    CHECK(clEnqueueUnmapMemObject(queue, b, mapped, 0, NULL, NULL));
    void *svm = clSVMAlloc(context, CL_MEM_READ_WRITE, 1024, 0);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, svm, host, 1000, 0, NULL, NULL));
    print_buffer(b);
}
