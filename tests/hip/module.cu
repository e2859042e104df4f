// Built with --genco, for calls.cu to load.
#include <hip/hip_runtime.h>

__device__ int bias = 1000;
__managed__ int threads = 5;

extern "C" __global__ void scale(char factor, int *values, long long step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = factor * i + step + bias;
}

extern "C" __global__ void group_sizes(int *sizes)
{
    atomicAdd(&sizes[blockIdx.x], blockDim.x);
    atomicAdd(&threads, 1);
}
