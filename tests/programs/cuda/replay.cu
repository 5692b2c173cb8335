// Kernels whose results a careless replay would change.
#include <atomic>
#include <stdint.h>
#include <thread>

#include "check.h"

__device__ int calls;

extern "C" {
__global__ void in_place(int *data) { data[threadIdx.x] = data[threadIdx.x] * 2 + 1; }
__global__ void uses_variable(int *data) { static __device__ int own; *data += ++calls + ++own; }
__global__ void through_table(int **table) { *table[threadIdx.x] += 1; }
__global__ void hidden_pointer(uintptr_t inverted, int *seen) { *seen = ++*(int *)~inverted; }
__global__ void in_pool(int *data) { *data += 5; }
__global__ void on_pinned(int *data) { *data += 1; }
__global__ void table_to_pinned(int **table) { **table += 1; }
__global__ void on_managed(int *data) { *data += 1; }
__global__ void prints() { printf("once\n"); }
__global__ void background(int *data) { *data += 1; }
}

static int *zeros() {
    int *data;
    CHECK(cudaMalloc(&data, 1024));
    CHECK(cudaMemset(data, 0, 1024));
    return data;
}

static int **table_of(int *entry) {
    int **table = (int **)zeros();
    CHECK(cudaMemcpy(table, &entry, sizeof entry, cudaMemcpyHostToDevice));
    return table;
}

static int first(int *data) {
    int value;
    CHECK(cudaMemcpy(&value, data, 4, cudaMemcpyDefault));
    return value;
}

int main() {
    int *data = zeros(), *listed = zeros(), *hidden = zeros(), *seen = zeros(), *other = zeros();
    int *pinned, *beat, *managed, *pooled;
    CHECK(cudaMallocHost(&pinned, 4));
    CHECK(cudaMallocHost(&beat, 4));
    CHECK(cudaMallocManaged(&managed, 4));
    CHECK(cudaMallocAsync(&pooled, 4, 0));
    CHECK(cudaMemset(pooled, 0, 4));
    CHECK(cudaDeviceSynchronize());
    *pinned = *beat = *managed = 0;

    // Meanwhile one thread launches, and another writes to pinned memory.
    std::atomic<bool> done(false);
    int launched = 0, beats = 0;
    std::thread launcher([&] {
        for (; !done; launched++) background<<<1, 1, 0, cudaStreamPerThread>>>(other);
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    });
    std::thread writer([&] {
        for (; !done; beats++) *(volatile int *)beat += 1, std::this_thread::yield();
    });

    for (int i = 0; i < 2; i++) in_place<<<1, 32>>>(data);
    uses_variable<<<1, 1>>>(data);
    through_table<<<1, 1>>>(table_of(listed));
    hidden_pointer<<<1, 1>>>(~(uintptr_t)hidden, seen);
    in_pool<<<1, 1>>>(pooled);
    on_pinned<<<1, 1>>>(pinned);
    table_to_pinned<<<1, 1>>>(table_of(pinned));
    on_managed<<<1, 1>>>(managed);
    prints<<<1, 1>>>();
    done = true;
    launcher.join();
    writer.join();
    CHECK(cudaDeviceSynchronize());
    for (int *result : {data, listed, hidden, seen, pooled, pinned, managed}) printf("%d ", first(result));
    printf("%d %d\n", first(other) == launched, *beat == beats);
}
