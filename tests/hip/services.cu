// What kernels ask of the host and of each other. The argument names the scenario.
#include "check.h"

#include <cassert>
#include <hip/hip_cooperative_groups.h>
#include <string>

#define FORMATS(n, text)                                                                                \
    "%d %u %5.2f|%-6s|%c %llx %hhd %*d %e %% %s, and a format that is too long for one packet to hold " \
    "%ld\n",                                                                                            \
        -n, 0u - n, 1.5f * n, "ab", 'a' + n, 0x123456789abull * n, 100 * n, 4, n, 1e100 * n, text, -5l * n

__global__ void formats(int n, const char *text, int *length) { *length = printf(FORMATS(n, text)); }

__global__ void every_thread()
{
    if (threadIdx.x % 3 != 1)
        printf("%d %d %s\n", int(blockIdx.x), int(threadIdx.x),
               threadIdx.x % 2 ? "odd" : "even, which is a string of many more than fifty-six characters");
}

__managed__ int counter = 40;
__global__ void counts() { atomicAdd(&counter, 1); }

__global__ void asserts(int limit) { assert(threadIdx.x < limit); }

typedef long Answer __attribute__((ext_vector_type(2)));
extern "C" __device__ Answer __ockl_hostcall_preview(unsigned, long, long, long, long, long, long, long,
                                                     long);
__global__ void asks(unsigned service) { __ockl_hostcall_preview(service, 0, 0, 0, 0, 0, 0, 0, 0); }

__global__ void rotates(int *values, int rounds)
{
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int round = 0; round < rounds; round++) {
        int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next + blockIdx.x;
        grid.sync();
    }
}

int main(int argc, char **argv)
{
    std::string scenario = argv[1];
    int *values = device_zeros<int>(1024);
    if (scenario == "formats") {
        OK(hipMemcpy(values + 1, "8 bytes!", 9, hipMemcpyHostToDevice));
        formats<<<1, 1>>>(2, (char *)(values + 1), values);
        int length = read_device(values);
        EQUAL(std::printf(FORMATS(2, "8 bytes!")), length);
    } else if (scenario == "threads") {
        every_thread<<<6, 100>>>();
        OK(hipDeviceSynchronize());
    } else if (scenario == "assert") {
        asserts<<<1, 64>>>(64);
        OK(hipDeviceSynchronize());
        asserts<<<1, 64>>>(63);
        GIVES(hipErrorLaunchFailure, hipDeviceSynchronize());
    } else if (scenario == "unknown") {
        asks<<<1, 64>>>(77);
        GIVES(hipErrorLaunchFailure, hipDeviceSynchronize());
    } else if (scenario == "fault") {
        formats<<<1, 1>>>(2, (char *)16, values);
        GIVES(hipErrorIllegalAddress, hipDeviceSynchronize());
        OK(hipDeviceReset());
        EQUAL(read_device(device_zeros<int>(1)), 0);
    } else if (scenario == "managed") {
        EQUAL(counter++, 40);
        counts<<<2, 100>>>();
        OK(hipDeviceSynchronize());
        EQUAL(counter, 241);
        OK(hipDeviceReset());
        counts<<<1, 1>>>();
        OK(hipDeviceSynchronize());
        EQUAL(counter, 41);
    } else if (scenario == "grid") {
        int rounds = 5;
        void *arguments[] = {&values, &rounds};
        OK(hipLaunchCooperativeKernel(rotates, 8, 128, arguments, 0, nullptr));
        EQUAL(read_device(values + 5 * 128), 5 + 6 + 7 + 0 + 1);
    }
    return verdict();
}
