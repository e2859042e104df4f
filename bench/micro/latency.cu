// The latency of a global load against the footprint: one thread follows a cycle of pointers, one in each
// 128-byte line. The steps are the L1, the L2 and DRAM.
#include "micro.h"

#include <numeric>

struct alignas(128) Line {
    const Line *next;
};

constexpr int UNROLL = 16;

// The cycle jumps `step` lines at a time, so that neighbours in time are far apart in memory.
__global__ void link(Line *lines, unsigned count, unsigned step)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        lines[i].next = &lines[(i + step) % count];
}

__global__ void chase(Timing *timing, const Line *lines, unsigned count, unsigned step, int iterations)
{
    // The whole block walks the cycle once, in order, which leaves the caches as a long chase would.
    unsigned long long seen = 0;
    for (unsigned i = threadIdx.x; i - threadIdx.x < count; i += blockDim.x) {
        if (i < count)
            seen |= (unsigned long long)lines[(unsigned long long)i * step % count].next;
        __syncthreads();
    }
    if (seen == 1)
        timing->sink = 0;
    __syncthreads();
    if (threadIdx.x)
        return;

    const Line *line = lines;
    long long start = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2 && line; pass++) { // the first warms the instruction cache
        start = clock64();
#pragma unroll 1
        for (int i = pass ? iterations : 1; i > 0; i--)
#pragma unroll
            for (int j = 0; j < UNROLL; j++)
                asm volatile("ld.global.u64 %0, [%0];" : "+l"(line));
    }
    if (line)
        timing->cycles = clock64() - start;
}

int main(int argc, char **argv)
{
    Arguments arguments(argc, argv, "[LOADS [KIB...]]");
    int iterations = (arguments.at(0, 2048) + UNROLL - 1) / UNROLL;
    std::puts("footprint_kib,cycles_per_load");
    for (long kib : arguments.from(1, {16, 64, 128, 192, 256, 384, 512, 1024, 4096, 8192, 16384, 24576, 32768,
                                       49152, 65536, 131072, 262144})) {
        unsigned count = kib * 1024 / sizeof(Line), step = unsigned(count * 0.618);
        while (std::gcd(step, count) != 1)
            step++;
        Line *lines = device_array<Line>(count);
        link<<<(count + 255) / 256, 256>>>(lines, count, step);
        double cycles =
            cycles_of([&](Timing *timing) { chase<<<1, 512>>>(timing, lines, count, step, iterations); });
        std::printf("%ld,%.1f\n", kib, cycles / (iterations * UNROLL));
        CHECK(cudaFree(lines));
    }
}
