// Helpers shared by the microbenchmarks. Each is an ordinary CUDA program that prints CSV, on a real card or
// under Heddle. The default sizes suit a card; arguments make a run small enough to simulate quickly.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_runtime.h>

#define CHECK(call)                                                              \
    do {                                                                         \
        cudaError_t status = (call);                                             \
        if (status != cudaSuccess) {                                             \
            std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
            std::exit(1);                                                        \
        }                                                                        \
    } while (0)

// Every argument is a positive whole number.
struct Arguments {
    std::vector<long> values;

    Arguments(int argc, char **argv, const char *usage)
    {
        for (int i = 1; i < argc; i++) {
            char *end;
            values.push_back(std::strtol(argv[i], &end, 10));
            if (*end || values.back() < 1) {
                std::fprintf(stderr, "usage: %s %s\n", argv[0], usage);
                std::exit(2);
            }
        }
    }

    long at(size_t index, long fallback) const { return index < values.size() ? values[index] : fallback; }

    std::vector<long> from(size_t index, const std::vector<long> &fallback) const
    {
        return index < values.size() ? std::vector<long>(values.begin() + index, values.end()) : fallback;
    }
};

template <class T> T *device_array(size_t count)
{
    T *array;
    CHECK(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

// What a kernel that times itself leaves behind. Storing `sink` keeps its work from being optimised away.
struct Timing {
    long long cycles;
    double sink;
};

template <class Launch> double cycles_of(Launch launch)
{
    static Timing *device = device_array<Timing>(1);
    launch(device);
    CHECK(cudaGetLastError());
    Timing timing;
    CHECK(cudaMemcpy(&timing, device, sizeof timing, cudaMemcpyDeviceToHost));
    return double(timing.cycles);
}

// Times the whole block through `iterations` calls of `step`, after one that warms the instruction cache.
template <class T, class Step> __device__ void time_block(Timing *timing, int iterations, T value, Step step)
{
    long long start = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        __syncthreads();
        start = clock64();
#pragma unroll 1
        for (int i = pass ? iterations : 1; i > 0; i--)
            value = step(value);
    }
    __syncthreads();
    long long cycles = clock64() - start;
    if (threadIdx.x == 0)
        timing->cycles = cycles;
    timing->sink = double(value);
}

template <class Launch> double microseconds_of(Launch launch)
{
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventRecord(start));
    launch();
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventSynchronize(stop));
    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return 1000.0 * milliseconds;
}
