// Four threads launch 50 times each, on their own queues and on quarters of one SVM allocation.
#include "common.h"

static cl_uint *data;

static void *run(void *quarter) {
    cl_command_queue own = new_queue(0);
    cl_kernel kernel = new_kernel(quarter ? "grow" : "flip", NULL);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, data + (size_t)quarter * N));
    for (int i = 0; i < 50; i++) {
        launch_sized(own, kernel, N, NULL);
        if (i % 5 == 4) CHECK(clFinish(own));
    }
    return NULL;
}

int main(void) {
    set_up(KERNELS);
    cl_uint values[4 * N];
    count_up(values, 4 * N);
    data = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof values, 0);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, data, values, sizeof values, 0, NULL, NULL));
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) pthread_create(&threads[i], NULL, run, (void *)i);
    for (size_t i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, values, data, sizeof values, 0, NULL, NULL));
    print_values(values, 4 * N);
}
