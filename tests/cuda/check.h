// What the self-checking programs share. Each prints PASS, or a line for every check that failed.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

#include <cuda_runtime.h>

#define HOST_DEVICE __host__ __device__

inline int failed_checks;

template <class T> void print_value(T value)
{
    if constexpr (std::is_floating_point_v<T>)
        std::printf("%.17g", double(value));
    else
        std::printf("%lld (0x%llx)", (long long)value, (unsigned long long)value);
}

// `index` is negative for a value that is not part of an array.
template <class T, class U> bool check_equal(int line, const char *what, long index, T got, U wanted)
{
    if (got == T(wanted))
        return true;
    failed_checks++;
    std::printf("FAIL line %d: %s", line, what);
    if (index >= 0)
        std::printf("[%ld]", index);
    std::printf(": got ");
    print_value(got);
    std::printf(", wanted ");
    print_value(T(wanted));
    std::printf("\n");
    return false;
}

#define CHECK_EQUAL(got, wanted) check_equal(__LINE__, #got, -1, got, wanted)

// Nothing after a failed call can be trusted.
inline void check_call(int line, const char *what, cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    std::printf("FAIL line %d: %s: %s\n", line, what, cudaGetErrorName(status));
    std::exit(1);
}

#define CHECK_CALL(call) check_call(__LINE__, #call, call)

// An array in device memory, which converts to a pointer for a launch.
template <class T> class DeviceArray
{
  public:
    explicit DeviceArray(size_t count) : DeviceArray(std::vector<T>(count)) {}
    explicit DeviceArray(const std::vector<T> &values) : count(values.size())
    {
        CHECK_CALL(cudaMalloc(&items, count * sizeof(T)));
        CHECK_CALL(cudaMemcpy(items, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() { cudaFree(items); }
    operator T *() const { return items; }

    // Waits for the kernels, and reports their errors against the caller's line.
    std::vector<T> read(int line = __builtin_LINE()) const
    {
        std::vector<T> values(count);
        check_call(line, "the launch", cudaGetLastError());
        check_call(line, "the kernel",
                   cudaMemcpy(values.data(), items, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }

  private:
    T *items;
    size_t count;
};

// Reports only the first element that differs from `wanted(index)`.
template <class T, class F> void check_each(int line, const char *what, const DeviceArray<T> &array, F wanted)
{
    std::vector<T> got = array.read(line);
    for (unsigned i = 0; i < got.size() && check_equal(line, what, i, got[i], wanted(i)); i++)
        continue;
}

// Compares each element with an expression in its index, `i`.
#define CHECK_EACH(array, ...) check_each(__LINE__, #array, array, [&](unsigned i) { return __VA_ARGS__; })

// The value of each bit depends on all of the input's.
HOST_DEVICE constexpr uint32_t scramble(uint32_t x)
{
    x = (x ^ x >> 16 ^ 0x5bd1e995) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    return x ^ x >> 16;
}

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <auto function, class T> __global__ void apply(T *results)
{
    results[thread_index()] = function(thread_index());
}

// Runs a function of the thread's index in blocks whose last warp is partly filled.
template <auto function, class F> void check_function(int line, const char *what, F wanted)
{
    constexpr unsigned blocks = 2, threads = 75;
    using Result = decltype(function(0));
    DeviceArray<Result> results(blocks * threads);
    apply<function, Result><<<blocks, threads>>>(results);
    check_each(line, what, results, wanted);
}

#define CHECK_FUNCTION(function, ...) \
    check_function<function>(__LINE__, #function, [&](unsigned i) { return __VA_ARGS__; })
#define CHECK_LIKE_HOST(function) CHECK_FUNCTION(function, function(i))

// The program's exit status.
inline int verdict()
{
    CHECK_CALL(cudaGetLastError());
    CHECK_CALL(cudaDeviceSynchronize());
    if (!failed_checks)
        std::puts("PASS");
    return failed_checks != 0;
}
