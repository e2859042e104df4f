// The time of an empty kernel against the size of its grid, in a stream of launches back to back. Small grids
// show the fixed cost of a launch, and large ones the rate at which blocks start.
#include "micro.h"

__global__ void empty() {}

// Holds the device while the host queues the launches, so that the host's speed is not measured.
__global__ void hold(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}

int main(int argc, char **argv)
{
    Arguments arguments(argc, argv, "[LAUNCHES [BLOCKS...]]");
    long launches = arguments.at(0, 100);
    constexpr long long HOST_CYCLES_PER_LAUNCH = 40000;
    empty<<<1, 32>>>(); // loads the code
    std::puts("blocks,threads,microseconds_per_launch");
    for (long blocks : arguments.from(1, {1, 128, 1024, 4096, 16384, 65536})) {
        for (int threads : {32, 256, 1024}) {
            hold<<<1, 1>>>(launches * HOST_CYCLES_PER_LAUNCH);
            double microseconds = microseconds_of([&] {
                for (long i = 0; i < launches; i++)
                    empty<<<blocks, threads>>>();
            });
            std::printf("%ld,%d,%.3f\n", blocks, threads, microseconds / launches);
        }
    }
}
