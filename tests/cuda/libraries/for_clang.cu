// A little of everything that clang's CUDA mode writes differently from nvcc: launches, symbols, frames,
// calls and the math library. Built by clang++ with --cuda-gpu-arch=sm_80, or by nvcc with -arch=sm_80.
#include <cmath>

#include "../check.h"

constexpr unsigned blocks = 2, block_threads = 64, threads = blocks * block_threads;

__constant__ unsigned weights[4] = {3, 5, 7, 11};
__device__ unsigned total;

struct Pair {
    short low;
    double high;
};

HOST_DEVICE __attribute__((noinline)) Pair split(unsigned x) { return {short(x & 0x7fff), (x >> 15) * 0.25}; }

HOST_DEVICE double through_structure(unsigned i)
{
    Pair pair = split(scramble(i));
    return pair.low + pair.high;
}

HOST_DEVICE unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
HOST_DEVICE unsigned recursive(unsigned i) { return fibonacci(i % 8); }

HOST_DEVICE unsigned local_array(unsigned i)
{
    unsigned char counts[19] = {};
    for (unsigned step = 0; step < i; step++)
        counts[scramble(step) % 19]++;
    return counts[i % 19];
}

HOST_DEVICE long long wide_division(unsigned i) { return -(long long)scramble(i) * 99991 / (i + 3); }
HOST_DEVICE long rounded_math(unsigned i) { return lrint(1000 * sin(double(i)) + sqrtf(float(i * i))); }

__global__ void share(unsigned *results)
{
    extern __shared__ unsigned staged[];
    staged[threadIdx.x] = thread_index() * weights[threadIdx.x % 4];
    __syncthreads();
    results[thread_index()] = __shfl_xor_sync(~0u, staged[threadIdx.x ^ 32], 4);
    atomicAdd(&total, thread_index());
}

int main()
{
    CHECK_LIKE_HOST(through_structure);
    CHECK_LIKE_HOST(recursive);
    CHECK_LIKE_HOST(local_array);
    CHECK_LIKE_HOST(wide_division);
    CHECK_LIKE_HOST(rounded_math);

    DeviceArray<unsigned> results(threads);
    share<<<blocks, block_threads, block_threads * sizeof(unsigned)>>>(results);
    unsigned host_weights[4], host_total;
    CHECK_CALL(cudaMemcpyFromSymbol(host_weights, weights, sizeof host_weights));
    CHECK_CALL(cudaMemcpyFromSymbol(&host_total, total, sizeof host_total));
    CHECK_EQUAL(host_weights[3], 11);
    CHECK_EACH(results, (i ^ 36) * host_weights[i % 4]);
    CHECK_EQUAL(host_total, threads * (threads - 1) / 2);
    return verdict();
}
