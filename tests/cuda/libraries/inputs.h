// Inputs and comparisons for the programs that hold a library's algorithms to the host's.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "../check.h"

// Several blocks of every algorithm, the last one partly filled.
constexpr int item_count = 30011;

// Whole numbers in [least, least + range), so that floating-point sums are exact in any order.
template <class T> std::vector<T> random_items(int count, long long least, unsigned range, unsigned seed = 0)
{
    std::vector<T> items(count);
    for (int i = 0; i < count; i++)
        items[i] = T(least + scramble(i + scramble(seed)) % range);
    return items;
}

inline std::vector<int> positions(int count)
{
    std::vector<int> items(count);
    std::iota(items.begin(), items.end(), 0);
    return items;
}

// Where each element of the stably sorted keys came from.
template <class T, class Less = std::less<T>>
std::vector<int> sorted_order(const std::vector<T> &keys, Less less = {})
{
    std::vector<int> order = positions(keys.size());
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return less(keys[a], keys[b]); });
    return order;
}

// Reports only the first element that differs.
template <class T>
void check_same(int line, const char *what, const std::vector<T> &got, const std::vector<T> &wanted)
{
    if (!check_equal(line, "the length", -1, got.size(), wanted.size()))
        return;
    for (size_t i = 0; i < got.size() && check_equal(line, what, i, got[i], wanted[i]); i++)
        continue;
}

#define CHECK_SAME(got, wanted) check_same(__LINE__, #got, got, wanted)

struct IsOdd {
    HOST_DEVICE bool operator()(int x) const { return x & 1; }
};

// An order with many ties that no radix sort can be used for.
struct ByLastDigits {
    HOST_DEVICE bool operator()(int a, int b) const { return a % 100 < b % 100; }
};
