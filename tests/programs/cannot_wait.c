// A first launch that is unsafe to replay for the reason in argv[1], and a second that is safe.
#include "common.h"
#include <semaphore.h>

static cl_kernel kernel;
static sem_t launched;

static void launch_from_callback(cl_event event, cl_int status, void *data) {
    (void)event, (void)status, (void)data;
    launch(kernel, 1);
    sem_post(&launched);
}

int main(int argc, char **argv) {
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    kernel = new_kernel("grow", buffer);
    size_t size = N;
    cl_event event;
    if (IS("user-event") || IS("behind-user-event")) {
        event = clCreateUserEvent(context, NULL);
        int direct = IS("user-event");
        if (!direct) CHECK(clEnqueueBarrierWithWaitList(queue, 1, &event, NULL));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, direct, direct ? &event : NULL, NULL));
        CHECK(clSetUserEventStatus(event, CL_COMPLETE));
    } else if (IS("mapped")) {
        void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 512, 4, 0, NULL, NULL, NULL);
        launch_sized(queue, kernel, 16, NULL);
        CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    } else if (IS("callback")) {
        sem_init(&launched, 0, 0);
        CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
        CHECK(clSetEventCallback(event, CL_COMPLETE, launch_from_callback, NULL));
        CHECK(clFlush(queue));
        sem_wait(&launched);
    } else if (IS("no-room")) {
        cl_ulong capacity, largest;
        CHECK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, 8, &capacity, NULL));
        CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 8, &largest, NULL));
        cl_mem large = NULL;
        for (cl_ulong used = largest / 2; used < capacity; used += largest / 2)
            large = clCreateBuffer(context, 0, largest / 2, NULL, NULL);
        clCreateBuffer(context, 0, largest / 4, NULL, NULL);
        launch(new_kernel("grow", large), 1);
    }
    launch(kernel, 1);
    print_buffer(buffer);
}
