// `fill` writes two buffers, `flip` changes the first through its argument, `idle` changes nothing,
// and `overrun` writes word 5 of the second through a sub-buffer that lies before it. `last` and a
// later `flip` change the first again. Its argument picks a variation.
#include "../../include/kernscope.h"
#include "common.h"

static const char *SOURCE = KERNELS
    "kernel void fill(global uint *a, uint n, global uint *b) { size_t i = get_global_id(0); a[i] = n; b[i] = n + 1; }\n"
    "kernel void idle(global uint *a) {}\n"
    "kernel void overrun(global uint *a) { if (!get_global_id(0)) a[256 + 5] = 0x0300; }\n"
    "kernel void last(global uint *a) { if (!get_global_id(0)) a[255] = 0; }\n"
    "kernel void paint(write_only image2d_t to) { if (!get_global_id(0)) write_imageui(to, (int2)(1, 1), (uint4)9); }\n";

static cl_mem half(cl_mem pool, int which) {
    cl_buffer_region region = {which * N * 4, N * 4};
    return clCreateSubBuffer(pool, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

static void CL_CALLBACK destroyed(cl_mem memory, void *flag) {
    (void)memory;
    __atomic_store_n((int *)flag, 1, __ATOMIC_SEQ_CST);
}

static void others(void) {
    cl_uint zeros[16] = {0}, *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * N * 4, 0);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_UNSIGNED_INT32}, &shape, zeros, NULL);
    CHECK(clEnqueueSVMMemFill(queue, shared, zeros, 4, 2 * N * 4, 0, NULL, NULL));
    kernscope_watch(image, 0, 0, "image");
    kernscope_watch(shared + N, 0, N * 4, "svm");
    kernscope_watch(zeros, 0, 4, "stack");
    cl_kernel overrun = new_kernel("overrun", NULL);
    CHECK(clSetKernelArgSVMPointer(overrun, 0, shared));
    launch(new_kernel("paint", image), 1);
    launch(overrun, 1);
    CHECK(clFinish(queue));
    clSVMFree(context, shared);
    launch(new_kernel("grow", new_buffer(0)), 1);
}

int main(int argc, char **argv) {
    set_up(SOURCE);
    if (IS("others")) return others(), clFinish(queue);
    cl_uint number = 2, zeros[2 * N] = {0};
    cl_mem_flags access = IS("hidden") ? CL_MEM_HOST_NO_ACCESS : 0;
    cl_mem pool = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | access, sizeof zeros, zeros, NULL);
    cl_mem neighbour = half(pool, 0), first = new_buffer(0), second = half(pool, 1);
    cl_kernel fill = new_kernel("fill", first), flip = new_kernel("flip", first);
    SET(fill, 1, number);
    SET(fill, 2, second);
    launch(fill, 1);
    uint64_t watch = IS("registered") ? kernscope_watch(second, 16, 8, "<b>weights") : 0;
    launch(flip, 1);
    launch(new_kernel("idle", second), 2);
    if (IS("copies")) CHECK(clEnqueueWriteBuffer(queue, second, CL_TRUE, 40, 4, zeros, 0, NULL, NULL));
    launch(new_kernel("overrun", neighbour), 1);
    if (IS("dies")) raise(SIGKILL);
    kernscope_unwatch(watch);
    if (IS("registered")) launch(new_kernel("grow", second), 1);
    if (IS("releases")) {
        int is_gone = 0;
        CHECK(clSetMemObjectDestructorCallback(first, destroyed, &is_gone));
        CHECK(clFinish(queue));
        CHECK(clReleaseMemObject(first));
        for (int tries = 0; tries < 5000 && !__atomic_load_n(&is_gone, __ATOMIC_SEQ_CST); tries++) usleep(1000);
        printf("gone %d\n", is_gone);
        first = new_buffer(0);
        SET(flip, 0, first);
    }
    launch(new_kernel("last", first), 1);
    launch(flip, 1);
    print_buffer(first);
}
