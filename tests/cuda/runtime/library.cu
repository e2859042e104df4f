// A shared library with a kernel and a CUDA runtime of its own.
#include "check.h"

__global__ void triple(int *value) { *value *= 3; }

extern "C" int triple_on_device(int value)
{
    int *device = device_zeros<int>(1);
    OK(cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice));
    triple<<<1, 1>>>(device);
    return read_device(device);
}
