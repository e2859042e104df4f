// The cost of a branch that splits a warp: its lanes take 1 to 32 different paths of equal length through a
// tree of branches, and meet again.
#include "micro.h"

constexpr int PATH_LENGTH = 32;

// Each path has a constant of its own, so the compiler cannot merge them.
template <int FIRST, int COUNT> __device__ unsigned walk(unsigned path, unsigned value)
{
    if constexpr (COUNT == 1) {
#pragma unroll
        for (int i = 0; i < PATH_LENGTH; i++)
            asm volatile("mad.lo.u32 %0, %0, %0, %1;" : "+r"(value) : "n"(FIRST + 1));
        return value;
    } else if (path < FIRST + COUNT / 2) {
        return walk<FIRST, COUNT / 2>(path, value);
    } else {
        return walk<FIRST + COUNT / 2, COUNT / 2>(path, value);
    }
}

__global__ void diverge(Timing *timing, unsigned paths, int iterations)
{
    unsigned path = threadIdx.x % paths;
    time_block(timing, iterations, threadIdx.x, [=](unsigned value) {
        value = walk<0, 32>(path, value);
        __syncwarp();
        return value;
    });
}

int main(int argc, char **argv)
{
    Arguments arguments(argc, argv, "[ITERATIONS [PATHS...]]");
    int iterations = arguments.at(0, 256);
    std::puts("paths,cycles_per_iteration");
    for (long paths : arguments.from(1, {1, 2, 4, 8, 16, 32})) {
        double cycles = cycles_of([&](Timing *timing) { diverge<<<1, 32>>>(timing, paths, iterations); });
        std::printf("%ld,%.1f\n", paths, cycles / iterations);
    }
}
