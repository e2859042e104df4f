// Checks that report a difference and carry on, so that one run shows them all.
#pragma once

#include <cstdio>
#include <cstring>
#include <vector>

#include <hip/hip_runtime.h>

static int failures;

static inline void expect_equal(long long got, long long wanted, const char *text, int line)
{
    if (got != wanted) {
        std::printf("line %d: %s is %lld, wanted %lld\n", line, text, got, wanted);
        failures++;
    }
}

#define EQUAL(got, wanted) expect_equal((long long)(got), (long long)(wanted), #got, __LINE__)
#define TRUE(condition) EQUAL(bool(condition), true)
#define GIVES(wanted, ...) \
    (expect_equal((__VA_ARGS__), wanted, #__VA_ARGS__, __LINE__), (void)hipGetLastError())
#define OK(...) GIVES(hipSuccess, __VA_ARGS__)
#define LAUNCH_GIVES(wanted, ...) GIVES(wanted, ((__VA_ARGS__), hipPeekAtLastError()))

static inline int verdict()
{
    std::puts(failures ? "FAIL" : "PASS");
    return failures != 0;
}

template <class T> T read_device(const T *pointer)
{
    T value{};
    OK(hipMemcpy(&value, pointer, sizeof value, hipMemcpyDeviceToHost));
    return value;
}

template <class T> T *device_zeros(size_t count)
{
    T *pointer = nullptr;
    OK(hipMalloc(&pointer, count * sizeof(T)));
    OK(hipMemset(pointer, 0, count * sizeof(T)));
    return pointer;
}
