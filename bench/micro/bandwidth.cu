// Streaming bandwidth against the footprint, with accesses that skip the L1. A launch moves a fixed amount of
// data, sweeping a smaller footprint again and again. The steps are the L2 and DRAM.
#include "micro.h"

#include <algorithm>

constexpr int THREADS = 256, UNROLL = 4, TILE = THREADS * UNROLL;

// Block b works on tile b % tiles of READS arrays and WRITES more, which lie one after another.
template <int READS, int WRITES> __global__ void stream(float4 *data, unsigned tiles)
{
    size_t array = size_t(tiles) * TILE;
    float4 *tile = data + size_t(blockIdx.x % tiles) * TILE + threadIdx.x;
    float4 sums[UNROLL];
#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
        sums[i] = make_float4(0, 0, 0, 0);
#pragma unroll
        for (int from = 0; from < READS; from++) {
            float4 value = __ldcg(&tile[from * array + i * THREADS]);
            sums[i] = from ? make_float4(sums[i].x + value.x, sums[i].y + value.y, sums[i].z + value.z,
                                         sums[i].w + value.w)
                           : value;
        }
    }
    float total = 0;
#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
        if (WRITES)
            __stcg(&tile[READS * array + i * THREADS], sums[i]);
        total += sums[i].x + sums[i].y + sums[i].z + sums[i].w;
    }
    // The data is all zeros, but the compiler cannot know.
    if (!WRITES && total == 1)
        tile->x = total;
}

template <int READS, int WRITES>
void measure(const char *name, float4 *data, long footprint_kib, long traffic_kib, int repeats)
{
    constexpr long block_kib = (READS + WRITES) * TILE * sizeof(float4) / 1024;
    unsigned tiles = std::max(footprint_kib / block_kib, 1L);
    unsigned blocks = std::max<long>(traffic_kib / block_kib, tiles);
    double best = 1e30;
    for (int i = 0; i < repeats; i++) {
        stream<READS, WRITES><<<tiles, THREADS>>>(data, tiles); // leaves the L2 in its steady state
        best =
            std::min(best, microseconds_of([&] { stream<READS, WRITES><<<blocks, THREADS>>>(data, tiles); }));
    }
    std::printf("%s,%ld,%.0f\n", name, footprint_kib, blocks * block_kib * 1.024 / best);
}

int main(int argc, char **argv)
{
    Arguments arguments(argc, argv, "[REPEATS [TRAFFIC_KIB [FOOTPRINT_KIB...]]]");
    int repeats = arguments.at(0, 5);
    long traffic_kib = arguments.at(1, 2048 * 1024);
    std::puts("kernel,footprint_kib,gb_per_s");
    for (long kib : arguments.from(2, {2048, 4096, 16384, 32768, 65536, 262144, 1048576})) {
        size_t count = std::max<size_t>(kib * 1024 / sizeof(float4), 3 * TILE);
        float4 *data = device_array<float4>(count);
        CHECK(cudaMemset(data, 0, count * sizeof(float4)));
        measure<1, 0>("read", data, kib, traffic_kib, repeats);
        measure<0, 1>("write", data, kib, traffic_kib, repeats);
        measure<1, 1>("copy", data, kib, traffic_kib, repeats);
        measure<2, 1>("add", data, kib, traffic_kib, repeats);
        CHECK(cudaFree(data));
    }
}
