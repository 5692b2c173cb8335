// Two launches each on a 2D image, an image array and an image on a buffer.
#include "common.h"

int main(void) {
    set_up("#define K(name, type, at) kernel void name(write_only type to, read_only type from) {"
           "  int i = get_global_id(0); write_imageui(to, at, read_imageui(from, at) * 3 + 1); }\n"
           "K(flat, image2d_t, (int2)(i % 8, i / 8))\n"
           "K(layered, image2d_array_t, (int4)(i % 4, i / 4 % 4, i / 16, 0))\n"
           "K(linear, image1d_buffer_t, i)\n");
    const char *names[] = {"flat", "layered", "linear"};
    cl_image_desc shapes[] = {
        {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8},
        {.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY, .image_width = 4, .image_height = 4, .image_array_size = 4},
        {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 64},
    };
    size_t origin[3] = {0}, regions[][3] = {{8, 8, 1}, {4, 4, 4}, {64, 1, 1}};
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};
    for (int shape = 0; shape < 3; shape++) {
        cl_uint values[N];
        cl_mem images[2];
        cl_int status;
        count_up(values, N);
        for (int i = 0; i < 2; i++) {
            shapes[shape].buffer = shape == 2 ? new_buffer(0) : NULL;
            images[i] = shape == 2 ? clCreateImage(context, 0, &format, &shapes[shape], NULL, &status)
                                   : clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shapes[shape], values, &status);
            CHECK(status);
        }
        for (int i = 0; i < 2; i++) {
            cl_kernel kernel = new_kernel(names[shape], images[!i]);
            SET(kernel, 1, images[i]);
            launch_sized(queue, kernel, 64, NULL);
        }
        CHECK(clEnqueueReadImage(queue, images[0], CL_TRUE, origin, regions[shape], 0, 0, values, 0, NULL, NULL));
        print_values(values, N);
    }
}
