// Obeys each character of stdin, and answers with a line once that is over: 'a' and 'b' launch
// `alpha` and `beta`, and 'g' a graph of `in_graph`. It fails if a launch did not count once.
#include "check.h"

#define KERNEL(name) extern "C" __global__ void name(int *count) { ++*count; }
KERNEL(alpha)
KERNEL(beta)
KERNEL(in_graph)

int main() {
    int *count, counted = 0, launched = 0;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaMalloc(&count, 4));
    CHECK(cudaMemset(count, 0, 4));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    in_graph<<<1, 1, 0, stream>>>(count);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&runnable, graph));
    for (int order; counted == launched && (order = getchar()) != EOF;) {
        if (order == 'a') alpha<<<1, 1, 0, stream>>>(count);
        if (order == 'b') beta<<<1, 1, 0, stream>>>(count);
        if (order == 'g') CHECK(cudaGraphLaunch(runnable, stream));
        launched += order == 'a' || order == 'b' || order == 'g';
        CHECK(cudaMemcpy(&counted, count, 4, cudaMemcpyDeviceToHost));
        puts("ok");
        fflush(stdout);
    }
    return counted != launched;
}
