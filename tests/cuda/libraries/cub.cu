// CUB's algorithms over a device, a block and a warp, against the standard library's. Needs -arch=sm_80.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "inputs.h"

// A first call asks how much scratch memory the second needs.
#define RUN(algorithm, ...)                                 \
    do {                                                    \
        size_t bytes = 0;                                   \
        CHECK_CALL(algorithm(nullptr, bytes, __VA_ARGS__)); \
        DeviceArray<char> scratch(bytes);                   \
        CHECK_CALL(algorithm(scratch, bytes, __VA_ARGS__)); \
    } while (0)

// CUB deduces its iterators' types, so it needs real pointers.
template <class T> static T *pointer(const DeviceArray<T> &array) { return array; }

// CUB sorts an input that fits one block with a different kernel.
static void sort(int count)
{
    std::vector<float> keys = random_items<float>(count, -4000, 8000);
    DeviceArray<float> input(keys), sorted(count);
    DeviceArray<int> values(positions(count)), origins(count);
    RUN(cub::DeviceRadixSort::SortPairsDescending, pointer(input), pointer(sorted), pointer(values),
        pointer(origins), count);

    std::vector<int> order = sorted_order(keys, std::greater<float>());
    CHECK_SAME(origins.read(), order);
    CHECK_EACH(sorted, keys[order[i]]);
}

static void scan()
{
    std::vector<long long> items = random_items<long long>(item_count, -1000, 4000000000);
    DeviceArray<long long> input(items), sums(item_count);
    RUN(cub::DeviceScan::ExclusiveSum, pointer(input), pointer(sums), item_count);
    std::exclusive_scan(items.begin(), items.end(), items.begin(), 0LL);
    CHECK_SAME(sums.read(), items);
}

static void reduce()
{
    std::vector<int> items = random_items<int>(item_count, -40000, 90000);
    DeviceArray<int> input(items), result(1);
    RUN(cub::DeviceReduce::Sum, pointer(input), pointer(result), item_count);
    CHECK_EACH(result, std::accumulate(items.begin(), items.end(), 0));
    RUN(cub::DeviceReduce::Min, pointer(input), pointer(result), item_count);
    CHECK_EACH(result, *std::min_element(items.begin(), items.end()));
}

static void select()
{
    std::vector<int> items = random_items<int>(item_count, 0, 1000000), wanted;
    DeviceArray<int> input(items), selected(item_count), count(1);
    RUN(cub::DeviceSelect::If, pointer(input), pointer(selected), pointer(count), item_count, IsOdd());

    std::copy_if(items.begin(), items.end(), std::back_inserter(wanted), IsOdd());
    CHECK_EACH(count, wanted.size());
    wanted.resize(item_count);
    CHECK_SAME(selected.read(), wanted);
}

// Up to 256 bins are counted in shared memory, and more in global memory.
static void histogram(int bins)
{
    constexpr int width = 3;
    std::vector<int> items = random_items<int>(item_count, -10, bins * width + 20), wanted(bins);
    DeviceArray<int> input(items), counts(bins);
    RUN(cub::DeviceHistogram::HistogramEven, pointer(input), pointer(counts), bins + 1, 0, bins * width,
        item_count);

    for (int item : items)
        if (item >= 0 && item < bins * width)
            wanted[item / width]++;
    CHECK_SAME(counts.read(), wanted);
}

constexpr int block_threads = 96;

__global__ void within_block(const int *items, int *sorted, int *prefixes, int *warp_sums)
{
    using Sort = cub::BlockRadixSort<int, block_threads, 1>;
    using Scan = cub::BlockScan<int, block_threads>;
    using Reduce = cub::WarpReduce<int>;
    __shared__ Sort::TempStorage for_sort;
    __shared__ Scan::TempStorage for_scan;
    __shared__ Reduce::TempStorage for_reduce[block_threads / 32];

    unsigned thread = threadIdx.x;
    int keys[1] = {items[thread]};
    Scan(for_scan).InclusiveSum(keys[0], prefixes[thread]);
    int sum = Reduce(for_reduce[thread / 32]).Sum(keys[0]);
    if (thread % 32 == 0)
        warp_sums[thread / 32] = sum;
    Sort(for_sort).Sort(keys);
    sorted[thread] = keys[0];
}

static void block_and_warp()
{
    std::vector<int> items = random_items<int>(block_threads, -100000, 200000);
    DeviceArray<int> input(items), sorted(block_threads), prefixes(block_threads), sums(block_threads / 32);
    within_block<<<1, block_threads>>>(input, sorted, prefixes, sums);

    auto first = items.begin();
    CHECK_EACH(prefixes, std::accumulate(first, first + i + 1, 0));
    CHECK_EACH(sums, std::accumulate(first + 32 * i, first + 32 * (i + 1), 0));
    std::sort(items.begin(), items.end());
    CHECK_SAME(sorted.read(), items);
}

int main()
{
    sort(500);
    sort(item_count);
    scan();
    reduce();
    select();
    histogram(100);
    histogram(1000);
    block_and_warp();
    return verdict();
}
