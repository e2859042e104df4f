// Shared-memory loads against the stride between lanes, in words. Each load depends on the last, so one warp
// shows the latency, and 32 warps the cycles that a load holds the banks.
#include "micro.h"

constexpr int UNROLL = 16, WORDS = 2048;

__global__ void strided(Timing *timing, int stride, int iterations)
{
    __shared__ unsigned words[WORDS];
    unsigned *word = &words[threadIdx.x % 32 * stride % WORDS];
    unsigned address = unsigned(__cvta_generic_to_shared(word));
    *word = address;
    time_block(timing, iterations, address, [](unsigned next) {
#pragma unroll
        for (int i = 0; i < UNROLL; i++)
            asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(next)::"memory");
        return next;
    });
}

int main(int argc, char **argv)
{
    Arguments arguments(argc, argv, "[LOADS [STRIDE...]]");
    int iterations = (arguments.at(0, 4096) + UNROLL - 1) / UNROLL;
    std::puts("stride,latency_cycles,cycles_per_warp_load");
    for (long stride : arguments.from(1, {1, 2, 3, 4, 8, 16, 32, 33})) {
        auto cycles_per_load = [&](int warps) {
            auto launch = [&](Timing *timing) { strided<<<1, 32 * warps>>>(timing, stride, iterations); };
            return cycles_of(launch) / (iterations * UNROLL * warps);
        };
        double latency = cycles_per_load(1);
        std::printf("%ld,%.2f,%.2f\n", stride, latency, cycles_per_load(32));
    }
}
