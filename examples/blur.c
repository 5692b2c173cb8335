// An ordinary OpenCL program: it blurs an image twenty times, and then adjusts its brightness.
//     cc examples/blur.c -o blur -lOpenCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char *SOURCE =
    "kernel void blur(global const float *in, global float *out) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), last = get_global_size(0) - 1;\n"
    "    float sum = 0;\n"
    "    for (int dy = -1; dy <= 1; dy++)\n"
    "        for (int dx = -1; dx <= 1; dx++)\n"
    "            sum += in[clamp(y + dy, 0, last) * (last + 1) + clamp(x + dx, 0, last)];\n"
    "    out[y * (last + 1) + x] = sum / 9;\n"
    "}\n"
    "kernel void brighten(global float *image) { image[get_global_id(0)] *= 1.01f; }\n";

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
    exit(1);
}

int main(void) {
    enum { SIDE = 512, PIXELS = SIDE * SIDE };
    static float image[PIXELS];
    for (int i = 0; i < PIXELS; i++) image[i] = i % 7;

    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building");
    cl_kernel blur = clCreateKernel(program, "blur", NULL);
    cl_kernel brighten = clCreateKernel(program, "brighten", NULL);
    cl_mem buffers[2];
    for (int i = 0; i < 2; i++) buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof image, NULL, NULL);

    check(clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, sizeof image, image, 0, NULL, NULL), "writing");
    for (int i = 0; i < 20; i++) {
        clSetKernelArg(blur, 0, sizeof(cl_mem), &buffers[i % 2]);
        clSetKernelArg(blur, 1, sizeof(cl_mem), &buffers[1 - i % 2]);
        check(clEnqueueNDRangeKernel(queue, blur, 2, NULL, (size_t[]){SIDE, SIDE}, NULL, 0, NULL, NULL), "blur");
    }
    clSetKernelArg(brighten, 0, sizeof(cl_mem), &buffers[0]);
    for (int i = 0; i < 5; i++)
        check(clEnqueueNDRangeKernel(queue, brighten, 1, NULL, (size_t[]){PIXELS}, NULL, 0, NULL, NULL), "brighten");
    check(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof image, image, 0, NULL, NULL), "reading");
    printf("centre pixel: %.4f\n", image[PIXELS / 2 + SIDE / 2]);
}
