// Launches 5 times, learns of their end as argv[1] says, and at once ends as argv[2] says.
#include "common.h"
#include <sys/resource.h>

static const char *ending;

static void end(void) {
    if (!strcmp(ending, "kill")) raise(SIGKILL);
    if (!strcmp(ending, "crash")) *(volatile int *)8 = 1;
    if (!strcmp(ending, "exec")) execlp("echo", "echo", "replaced", NULL);
    _exit(3);
}

static void on_complete(cl_event event, cl_int status, void *data) {
    (void)event, (void)status, (void)data;
    end();
}

static void *finish(void *unused) {
    CHECK(clFinish(queue));
    end();
    return unused;
}

int main(int argc, char **argv) {
    ending = argv[2];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    set_up(KERNELS);
    cl_mem buffer = new_buffer(0);
    cl_kernel kernel = new_kernel("grow", buffer);
    cl_event last;
    cl_int state = CL_QUEUED;
    launch(kernel, 4);
    launch_sized(queue, kernel, N, &last);
    CHECK(clFlush(queue));

    if (IS("finish")) CHECK(clFinish(queue));
    if (IS("read")) print_buffer(buffer);
    if (IS("map")) clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, NULL);
    if (IS("wait")) CHECK(clWaitForEvents(1, &last));
    while (IS("poll") && state != CL_COMPLETE)
        CHECK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    if (IS("released")) {
        CHECK(clReleaseCommandQueue(queue));
        CHECK(clWaitForEvents(1, &last));
    }
    if (IS("other-queue")) {
        cl_command_queue other = new_queue(0);
        CHECK(clEnqueueMarkerWithWaitList(other, 1, &last, NULL));
        CHECK(clFinish(other));
    }
    if (IS("other-thread")) pthread_create(&(pthread_t){0}, NULL, finish, NULL);
    if (IS("callback")) CHECK(clSetEventCallback(last, CL_COMPLETE, on_complete, NULL));
    while (IS("other-thread") || IS("callback")) pause();
    end();
}
