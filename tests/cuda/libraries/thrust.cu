// Thrust's algorithms against the standard library's. Needs -arch=sm_80.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include "inputs.h"

using thrust::device_vector;

template <class T> static std::vector<T> to_host(const device_vector<T> &items)
{
    std::vector<T> copy(items.size());
    thrust::copy(items.begin(), items.end(), copy.begin());
    return copy;
}

static void sorts()
{
    std::vector<int> keys = random_items<int>(item_count, -1000000000, 2000000000);
    device_vector<int> radix = keys, merge = keys, origins = positions(item_count);
    thrust::sort(radix.begin(), radix.end());
    thrust::stable_sort_by_key(merge.begin(), merge.end(), origins.begin(), ByLastDigits());

    CHECK_SAME(to_host(origins), sorted_order(keys, ByLastDigits()));
    std::sort(keys.begin(), keys.end());
    CHECK_SAME(to_host(radix), keys);
}

static void scans()
{
    std::vector<int> items = random_items<int>(item_count, -500, 1000), wanted(item_count);
    device_vector<int> input = items, output(item_count);

    thrust::inclusive_scan(input.begin(), input.end(), output.begin());
    std::inclusive_scan(items.begin(), items.end(), wanted.begin());
    CHECK_SAME(to_host(output), wanted);

    thrust::exclusive_scan(input.begin(), input.end(), output.begin(), 7);
    std::exclusive_scan(items.begin(), items.end(), wanted.begin(), 7);
    CHECK_SAME(to_host(output), wanted);
}

static void reductions()
{
    std::vector<double> items = random_items<double>(item_count, -50000, 100000);
    device_vector<double> input = items;
    CHECK_EQUAL(thrust::reduce(input.begin(), input.end()), std::reduce(items.begin(), items.end()));
    CHECK_EQUAL(thrust::max_element(input.begin(), input.end()) - input.begin(),
                std::max_element(items.begin(), items.end()) - items.begin());
}

static void selections()
{
    std::vector<int> items = random_items<int>(item_count, 0, 5), wanted;
    device_vector<int> input = items, output(item_count);

    output.erase(thrust::copy_if(input.begin(), input.end(), output.begin(), IsOdd()), output.end());
    std::copy_if(items.begin(), items.end(), std::back_inserter(wanted), IsOdd());
    CHECK_SAME(to_host(output), wanted);

    input.erase(thrust::unique(input.begin(), input.end()), input.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
    CHECK_SAME(to_host(input), items);
}

// Thrust counts by sorting and then summing each run of equal keys.
static void histogram()
{
    constexpr int bins = 97;
    std::vector<int> items = random_items<int>(item_count, 0, bins), wanted(bins);
    for (int item : items)
        wanted[item]++;

    device_vector<int> input = items, ones(item_count, 1), values(bins), counts(bins);
    thrust::sort(input.begin(), input.end());
    thrust::reduce_by_key(input.begin(), input.end(), ones.begin(), values.begin(), counts.begin());
    CHECK_SAME(to_host(values), positions(bins));
    CHECK_SAME(to_host(counts), wanted);
}

int main()
{
    sorts();
    scans();
    reductions();
    selections();
    histogram();
    return verdict();
}
