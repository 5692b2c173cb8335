// Two launches that change SVM, which they reach as argv[1] says.
#include "common.h"

static void *new_svm(cl_svm_mem_flags flags, const void *contents, size_t size) {
    void *made = clSVMAlloc(context, CL_MEM_READ_WRITE | flags, size, 0);
    CHECK(!made);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, made, contents, size, 0, NULL, NULL));
    return made;
}

int main(int argc, char **argv) {
    set_up(KERNELS
           "kernel void chase(global ulong *first) {\n"
           "  global uint *a = (global uint *)*(global ulong *)*first; a[get_global_id(0)] += 7; }\n");
    cl_uint values[N];
    count_up(values, N);
    cl_uint *data = new_svm(IS("fine") ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0, values, sizeof values);
    void *second = new_svm(0, &data, sizeof data), *first = new_svm(0, &second, sizeof second);
    // Memory that the launch cannot reach must not stand in its way, mapped or not.
    void *bystander = new_svm(0, values, sizeof values);
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, IS("mapped") ? data : bystander, 4, 0, NULL, NULL));

    cl_kernel kernel = new_kernel(IS("direct") || IS("as-buffer") ? "grow" : "chase", NULL);
    if (IS("in-buffer") || IS("as-buffer")) {
        cl_mem buffer = IS("in-buffer") ? clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof second, &second, NULL)
                                        : clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof values, data, NULL);
        SET(kernel, 0, buffer);
    } else {
        CHECK(clSetKernelArgSVMPointer(kernel, 0, IS("direct") ? (void *)data : first));
    }
    void *indirect[] = {second, data};
    if (!IS("undeclared") && !IS("direct") && !IS("as-buffer"))
        CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof indirect, indirect));
    launch(kernel, 2);
    if (IS("mapped")) CHECK(clEnqueueSVMUnmap(queue, data, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, values, data, sizeof values, 0, NULL, NULL));
    print_values(values, N);
}
