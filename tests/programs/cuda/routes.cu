// Launches by every route, each under its own name. With an argument, it ends by _exit.
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include "check.h"

#define KERNEL(name) extern "C" __global__ void name(int *count) { atomicAdd(count, 1); }
KERNEL(plain)
KERNEL(per_thread)
KERNEL(cooperative)
KERNEL(clustered)
KERNEL(packed)
KERNEL(graph_first)
KERNEL(graph_second)
KERNEL(refused)

int main(int argc, char **) {
    int *count, host = 0;
    CHECK(cudaMalloc(&count, 4096));
    CHECK(cudaMemset(count, 0, 4096));
    CHECK(cudaMemcpy(count, &host, 4, cudaMemcpyHostToDevice));

    nvtxRangePushA("direct");
    for (int i = 0; i < 5; i++) plain<<<dim3(4, 2), dim3(32, 2)>>>(count);
    nvtxRangePop();
    per_thread<<<1, 1, 0, cudaStreamPerThread>>>(count);
    void *arguments[] = {&count};
    CHECK(cudaLaunchCooperativeKernel((void *)cooperative, 2, 32, arguments));

    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config = {4, 32, 0, 0, &cluster, 1};
    CHECK(cudaLaunchKernelEx(&config, clustered, count));

    CUfunction function;
    size_t size = sizeof count;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &count, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, 0};
    CHECK(cudaGetFuncBySymbol(&function, (void *)packed));
    CHECK(cuLaunchKernel(function, 1, 1, 1, 8, 1, 1, 0, 0, 0, extra));
    CHECK(cudaGetFuncBySymbol(&function, (void *)refused));
    printf("refused with %d\n", cuLaunchKernel(function, 1, 1, 1, 5000, 1, 1, 0, 0, arguments, 0));

    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    graph_first<<<1, 1, 0, stream>>>(count);
    graph_second<<<1, 2, 0, stream>>>(count);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph));
    nvtxRangePushA("graph");
    for (int i = 0; i < 3; i++) CHECK(cudaGraphLaunch(runnable, stream));
    nvtxRangePop();

    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(count + 512, count, 64, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy(&host, count + 512, 4, cudaMemcpyDeviceToHost));
    printf("%d threads ran\n", host);
    fflush(stdout);
    if (argc > 1) _exit(0);
    CHECK(cudaDeviceReset());
}
