// Kernels that go wrong. The argument picks one, and the program prints the error that it was given.
// Without an argument only sound kernels run.
#include "../check.h"

#include <string>

constexpr unsigned CULPRIT = 37;

extern "C" __global__ void bad_global(int *address)
{
    if (threadIdx.x == CULPRIT)
        *address = 1; // faults: bad_global
}

extern "C" __global__ void bad_shared(int *results, int far)
{
    __shared__ int values[64];
    values[threadIdx.x == CULPRIT ? far : threadIdx.x] = far; // faults: bad_shared
    __syncthreads();
    results[threadIdx.x] = values[63 - threadIdx.x];
}

extern "C" __global__ void bad_local(int *results, int far)
{
    volatile int values[8];
    for (int i = 0; i < 8; i++)
        values[i] = i;
    results[threadIdx.x] = values[threadIdx.x == CULPRIT ? far : threadIdx.x % 8]; // faults: bad_local
}

// Each warp waits for the other at a barrier of its own. A real GPU hangs.
extern "C" __global__ void crossed_barriers()
{
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;");
    else
        asm volatile("bar.sync 2, 64;");
}

// test_kernels.py replaces this kernel's opcode with an invented one.
extern "C" __global__ void reverse_bits(uint32_t *results) { results[threadIdx.x] = __brev(threadIdx.x); }

extern "C" __global__ void count_bits(uint32_t *results) { results[threadIdx.x] = __popc(threadIdx.x); }

static void print_error()
{
    cudaError_t at_launch = cudaGetLastError(), later = cudaDeviceSynchronize();
    std::puts(cudaGetErrorName(at_launch != cudaSuccess ? at_launch : later));
}

int main(int argc, char **argv)
{
    std::string fault = argc > 1 ? argv[1] : "";
    DeviceArray<int> words(64);
    DeviceArray<uint32_t> results(32);
    if (fault == "null") {
        bad_global<<<1, 64>>>(nullptr);
    } else if (fault == "wild") {
        bad_global<<<1, 64>>>((int *)0x123456789000);
    } else if (fault == "misaligned") {
        bad_global<<<1, 64>>>((int *)((char *)(int *)words + 2));
    } else if (fault == "shared") {
        bad_shared<<<1, 64>>>(words, 1 << 20);
    } else if (fault == "local") {
        bad_local<<<1, 64>>>(words, 1 << 20);
    } else if (fault == "deadlock") {
        crossed_barriers<<<1, 64>>>();
    } else {
        reverse_bits<<<1, 32>>>(results);
        if (fault == "opcode")
            print_error();
        else
            CHECK_EQUAL(results.read()[3], 0xc0000000);
        count_bits<<<1, 32>>>(results);
        CHECK_EACH(results, __builtin_popcount(i));
        return verdict();
    }
    print_error();
}
