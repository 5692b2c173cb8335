// One kernel under each roof, and one far from both.
#include "check.h"

enum { COUNT = 1 << 26, ROUNDS = 4096, TILE = 32, SIDE = 2048 };

extern "C" {
__global__ void saxpy(const float4 *x, float4 *y, float a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 p = x[i], q = y[i];
    y[i] = {a * p.x + q.x, a * p.y + q.y, a * p.z + q.z, a * p.w + q.w};
}

__global__ void polynomial(float *y, float a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = y[i];
#pragma unroll 256
    for (int round = 0; round < ROUNDS; round++) value = value * a + a;
    y[i] = value;
}

__global__ void transpose(const float *x, float *y) {
    __shared__ float tile[TILE][TILE];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[threadIdx.y][threadIdx.x] = x[(top + threadIdx.y) * SIDE + left + threadIdx.x];
    __syncthreads();
    y[(left + threadIdx.y) * SIDE + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
}

int main() {
    float *x, *y, last;
    CHECK(cudaMalloc(&x, COUNT * 4));
    CHECK(cudaMalloc(&y, COUNT * 4));
    CHECK(cudaMemset(x, 0x3f, COUNT * 4));
    CHECK(cudaMemset(y, 0x3f, COUNT * 4));
    saxpy<<<COUNT / 4 / 256, 256>>>((float4 *)x, (float4 *)y, 2);
    polynomial<<<COUNT / 16 / 256, 256>>>(x, 0.5f);
    transpose<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(x, y);
    CHECK(cudaMemcpy(&last, y + COUNT - 1, 4, cudaMemcpyDeviceToHost));
    printf("%g\n", last);
}
