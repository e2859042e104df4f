// Device code that the other programs load. Build it with -fatbin, -cubin -lineinfo, or -dc.
__device__ unsigned bias = 100;

extern "C" __global__ void add(unsigned *out, unsigned amount) { out[threadIdx.x] += amount + bias; }
