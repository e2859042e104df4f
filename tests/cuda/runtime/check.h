// Checks that report a difference and carry on, so that one run shows them all.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <cuda_runtime.h>

static int failures;

static inline void expect_equal(long long got, long long wanted, const char *text, int line)
{
    if (got != wanted) {
        std::printf("line %d: %s is %lld, wanted %lld\n", line, text, got, wanted);
        failures++;
    }
}

// A call's error must also become the last error, unless it only says "not yet".
static inline void expect_error(cudaError_t got, cudaError_t wanted, const char *text, int line)
{
    cudaError_t last = cudaGetLastError();
    if (got != wanted || last != (got == cudaErrorNotReady ? cudaSuccess : got)) {
        std::printf("line %d: %s gives %s and leaves %s, wanted %s\n", line, text, cudaGetErrorName(got),
                    cudaGetErrorName(last), cudaGetErrorName(wanted));
        failures++;
    }
}

#define EQUAL(got, wanted) expect_equal((long long)(got), (long long)(wanted), #got, __LINE__)
#define TRUE(condition) EQUAL(bool(condition), true)
#define GIVES(wanted, ...) expect_error((__VA_ARGS__), wanted, #__VA_ARGS__, __LINE__)
#define OK(...) GIVES(cudaSuccess, __VA_ARGS__)
#define LAUNCH_GIVES(wanted, ...) \
    expect_error(((__VA_ARGS__), cudaPeekAtLastError()), wanted, #__VA_ARGS__, __LINE__)

static inline int verdict()
{
    std::puts(failures ? "FAIL" : "PASS");
    return failures != 0;
}

template <class T> T read_device(const T *pointer)
{
    T value{};
    OK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

template <class T> T *device_zeros(size_t count)
{
    T *pointer = nullptr;
    OK(cudaMalloc(&pointer, count * sizeof(T)));
    OK(cudaMemset(pointer, 0, count * sizeof(T)));
    OK(cudaDeviceSynchronize());
    return pointer;
}
