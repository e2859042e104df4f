// With linked_part.cu, device code that needs -rdc.
#include "check.h"

extern __device__ int offset;
__device__ int add_offset(int value);

__global__ void call_across(int *out) { *out = add_offset(offset * 10); }

int main()
{
    int *out = device_zeros<int>(1), value = 4;
    call_across<<<1, 1>>>(out);
    EQUAL(read_device(out), 77);
    OK(cudaMemcpyToSymbol(offset, &value, sizeof value));
    call_across<<<1, 1>>>(out);
    EQUAL(read_device(out), 44);
    return verdict();
}
