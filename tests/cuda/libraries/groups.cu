// Cooperative groups against sums on the host. Needs -arch=sm_80.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "inputs.h"

namespace cg = cooperative_groups;

constexpr unsigned blocks = 3, block_threads = 128, threads = blocks * block_threads;

HOST_DEVICE int item(unsigned thread) { return int(scramble(thread) % 2001) - 1000; }

// Over the threads of [first, end) that `member` accepts.
template <class F> static int sum_of(unsigned first, unsigned end, F member)
{
    int sum = 0;
    for (unsigned thread = first; thread < end; thread++)
        sum += member(thread) ? item(thread) : 0;
    return sum;
}

static int sum_of(unsigned first, unsigned end)
{
    return sum_of(first, end, [](unsigned) { return true; });
}

template <unsigned size> __global__ void in_tiles(int *sums, float *maxima, int *prefixes, int *last)
{
    auto tile = cg::tiled_partition<size>(cg::this_thread_block());
    unsigned thread = thread_index();
    sums[thread] = cg::reduce(tile, item(thread), cg::plus<int>());
    maxima[thread] = cg::reduce(tile, float(item(thread)), cg::greater<float>());
    prefixes[thread] = cg::exclusive_scan(tile, item(thread));
    last[thread] = tile.shfl(item(thread), size - 1);
}

// A tile of more than a warp works through shared memory.
template <unsigned size> static void tiles()
{
    DeviceArray<int> sums(threads), prefixes(threads), last(threads);
    DeviceArray<float> maxima(threads);
    in_tiles<size><<<blocks, block_threads>>>(sums, maxima, prefixes, last);

    std::vector<int> greatest(threads / size, -1000);
    for (unsigned i = 0; i < threads; i++)
        greatest[i / size] = std::max(greatest[i / size], item(i));
    CHECK_EACH(sums, sum_of(i - i % size, i - i % size + size));
    CHECK_EACH(maxima, greatest[i / size]);
    CHECK_EACH(prefixes, sum_of(i - i % size, i));
    CHECK_EACH(last, item(i | (size - 1)));
}

HOST_DEVICE unsigned label(unsigned thread) { return scramble(~thread) % 5; }

__global__ void in_partitions(int *by_label, int *by_sign)
{
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    unsigned thread = thread_index();
    by_label[thread] = cg::reduce(cg::labeled_partition(warp, label(thread)), item(thread), cg::plus<int>());
    by_sign[thread] = cg::inclusive_scan(cg::binary_partition(warp, item(thread) < 0), item(thread));
}

static void partitions()
{
    DeviceArray<int> by_label(threads), by_sign(threads);
    in_partitions<<<blocks, block_threads>>>(by_label, by_sign);
    CHECK_EACH(by_label, sum_of(i & ~31, (i | 31) + 1, [&](unsigned j) { return label(j) == label(i); }));
    CHECK_EACH(by_sign, sum_of(i & ~31, i + 1, [&](unsigned j) { return (item(j) < 0) == (item(i) < 0); }));
}

// One thread of each coalesced group reserves room for all. The result does not depend on how they group.
__global__ void keep_odd(int *kept, int *count)
{
    int value = item(thread_index());
    if (!IsOdd()(value))
        return;
    cg::coalesced_group group = cg::coalesced_threads();
    int start = group.thread_rank() == 0 ? atomicAdd(count, group.size()) : 0;
    kept[group.shfl(start, 0) + group.thread_rank()] = value;
}

static void coalesced_groups()
{
    std::vector<int> wanted;
    for (unsigned i = 0; i < threads; i++)
        if (IsOdd()(item(i)))
            wanted.push_back(item(i));
    DeviceArray<int> kept(wanted.size()), count(1);
    keep_odd<<<blocks, block_threads>>>(kept, count);

    std::vector<int> got = kept.read();
    std::sort(got.begin(), got.end());
    std::sort(wanted.begin(), wanted.end());
    CHECK_EACH(count, wanted.size());
    CHECK_SAME(got, wanted);
}

__global__ void reverse_blocks(const int *items, int *reversed)
{
    __shared__ alignas(16) int staged[block_threads];
    cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, staged, items + blockIdx.x * block_threads, sizeof staged);
    cg::wait(block);
    reversed[thread_index()] = staged[block_threads - 1 - threadIdx.x];
}

static void asynchronous_copies()
{
    std::vector<int> items = random_items<int>(threads, 0, 1000000);
    DeviceArray<int> input(items), reversed(threads);
    reverse_blocks<<<blocks, block_threads>>>(input, reversed);
    CHECK_EACH(reversed, items[i ^ (block_threads - 1)]);
}

// Each step of this scan reads what other blocks wrote in the step before.
__global__ void scan_grid(int *sums)
{
    cg::grid_group grid = cg::this_grid();
    unsigned thread = grid.thread_rank();
    sums[thread] = item(thread);
    for (unsigned distance = 1; distance < grid.size(); distance *= 2) {
        grid.sync();
        int earlier = thread >= distance ? sums[thread - distance] : 0;
        grid.sync();
        sums[thread] += earlier;
    }
}

static void grid_barriers()
{
    constexpr unsigned many_blocks = 40;
    DeviceArray<int> sums(many_blocks * block_threads);
    int *argument = sums;
    void *arguments[] = {&argument};
    CHECK_CALL(cudaLaunchCooperativeKernel(scan_grid, many_blocks, block_threads, arguments));
    int sum = 0;
    CHECK_EACH(sums, sum += item(i));
}

int main()
{
    tiles<4>();
    tiles<32>();
    tiles<64>();
    partitions();
    coalesced_groups();
    asynchronous_copies();
    grid_barriers();
    return verdict();
}
