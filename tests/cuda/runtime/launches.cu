// Launches, kernels' attributes, the device's properties and faults. Every expectation is meant to hold on a
// real H100 too.
#include "check.h"

struct Mixed {
    char small;
    double wide;
};

__device__ int initialised = 3;

__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void sum(char a, Mixed b, short c, int *out) { *out = a + b.small + int(b.wide) + c; }
__global__ void __launch_bounds__(64) bounded(int *total) { atomicAdd(total, 1); }
__global__ void store(int *where) { *where = initialised++; }

__global__ void through_shared(int *out, int index)
{
    __shared__ volatile int fixed[256];
    extern __shared__ volatile int dynamic[];
    fixed[index % 256] = 1;
    dynamic[index] = index;
    *out = dynamic[index] + fixed[index % 256];
}

static int attribute(cudaDeviceAttr which)
{
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static void device_queries()
{
    int number = -1;
    OK(cudaGetDeviceCount(&number));
    EQUAL(number, 1);
    OK(cudaSetDevice(0));
    GIVES(cudaErrorInvalidDevice, cudaSetDevice(99));
    OK(cudaGetDevice(&number));
    EQUAL(number, 0);
    OK(cudaRuntimeGetVersion(&number));
    EQUAL(number / 1000, CUDART_VERSION / 1000);
    OK(cudaDriverGetVersion(&number));
    TRUE(number >= CUDART_VERSION);

    // Fields from all over the structure, whose layout differs between the versions.
    struct {
        cudaDeviceProp p;
        int after = 12345;
    } guarded;
    cudaDeviceProp &p = guarded.p;
    GIVES(cudaErrorInvalidDevice, cudaGetDeviceProperties(&p, 99));
    OK(cudaGetDeviceProperties(&p, 0));
    EQUAL(guarded.after, 12345);
    TRUE(std::strstr(p.name, "H100"));
    TRUE(p.totalGlobalMem > size_t(70) << 30);
    EQUAL(p.sharedMemPerBlock, 48 << 10);
    EQUAL(p.warpSize, 32);
    EQUAL(p.maxThreadsDim[2], 64);
    EQUAL(p.maxGridSize[1], 65535);
    EQUAL(p.totalConstMem, 64 << 10);
    EQUAL(p.major * 10 + p.minor, 90);
    EQUAL(p.multiProcessorCount, 132);
    EQUAL(p.maxTexture2D[1], 65536);
    EQUAL(p.maxSurfaceCubemapLayered[1], 2046);
    EQUAL(p.unifiedAddressing, 1);
    EQUAL(p.memoryBusWidth, 5120);
    EQUAL(p.l2CacheSize, 50 << 20);
    EQUAL(p.maxThreadsPerMultiProcessor, 2048);
    EQUAL(p.sharedMemPerMultiprocessor, 228 << 10);
    EQUAL(p.regsPerMultiprocessor, 65536);
    EQUAL(p.concurrentManagedAccess, 1);
    EQUAL(p.sharedMemPerBlockOptin, 227 << 10);
    EQUAL(p.maxBlocksPerMultiProcessor, 32);
    EQUAL(p.reservedSharedMemPerBlock, 1024);
    EQUAL(p.hostRegisterSupported, 1);
#if CUDART_VERSION < 13000
    EQUAL(p.clockRate, attribute(cudaDevAttrClockRate));
    EQUAL(p.memoryClockRate, attribute(cudaDevAttrMemoryClockRate));
#else
    EQUAL(p.deviceNumaId, attribute(cudaDevAttrNumaId));
#endif
    EQUAL(attribute(cudaDevAttrMultiProcessorCount), 132);
    EQUAL(attribute(cudaDevAttrClockRate), 1980000);
    GIVES(cudaErrorInvalidValue, cudaDeviceGetAttribute(&number, cudaDeviceAttr(5000), 0));

    size_t limit;
    OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    EQUAL(limit, 1024);
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    EQUAL(limit, 4096);
    GIVES(cudaErrorInvalidValue, cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
}

static void last_error()
{
    EQUAL(cudaSetDevice(-1), cudaErrorInvalidDevice);
    EQUAL(cudaDeviceSynchronize(), cudaSuccess);
    EQUAL(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    EQUAL(cudaGetLastError(), cudaSuccess);
    EQUAL(std::strcmp(cudaGetErrorName(cudaErrorTimeout), "cudaErrorTimeout"), 0);
    EQUAL(std::strcmp(cudaGetErrorString(cudaErrorInvalidValue), "invalid argument"), 0);
    EQUAL(std::strcmp(cudaGetErrorString(cudaError_t(5000)), "unrecognized error code"), 0);
}

static int *launch_and_pass_on(int *total)
{
    count<<<1, 5>>>(total);
    return total;
}

static void ways_to_launch()
{
    int *total = device_zeros<int>(1);
    count<<<dim3(2, 3, 2), dim3(5, 2, 3)>>>(total);
    EQUAL(read_device(total), 360);
    count<<<1, 100>>>(launch_and_pass_on(total));
    EQUAL(read_device(total), 465);

    void *arguments[] = {&total};
    OK(cudaLaunchKernel((void *)count, 1, 10, arguments));
    cudaLaunchAttribute priority = {};
    priority.id = cudaLaunchAttributePriority;
    priority.val.priority = -1;
    cudaLaunchConfig_t config = {2, 10, 0, nullptr, &priority, 1};
    OK(cudaLaunchKernelEx(&config, count, total));
    EQUAL(read_device(total), 495);

    sum<<<1, 1>>>(1, Mixed{20, 300.0}, 4000, total);
    EQUAL(read_device(total), 4321);
    OK(cudaFree(total));
}

static void refused_launches()
{
    int *total = device_zeros<int>(1);
    void *arguments[] = {&total};
    cudaError_t bad_range = CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
    LAUNCH_GIVES(bad_range, count<<<1, 2048>>>(total));
    LAUNCH_GIVES(bad_range, count<<<0, 1>>>(total));
    LAUNCH_GIVES(bad_range, count<<<1, 0>>>(total));
    LAUNCH_GIVES(bad_range, count<<<1, dim3(1, 1, 65)>>>(total));
    LAUNCH_GIVES(bad_range, count<<<1, dim3(65536, 65536)>>>(total));
    LAUNCH_GIVES(bad_range, count<<<dim3(1, 65536), 1>>>(total));
    GIVES(bad_range, cudaLaunchKernel((void *)count, 1, 2048, arguments));
    LAUNCH_GIVES(cudaErrorInvalidValue, count<<<1, 1, (48 << 10) + 1>>>(total));
    LAUNCH_GIVES(cudaErrorInvalidValue, bounded<<<1, 65>>>(total));
    GIVES(cudaErrorInvalidDeviceFunction, cudaLaunchKernel((void *)nullptr, 1, 1, arguments));
    GIVES(cudaErrorInvalidResourceHandle, cudaLaunchKernel((void *)last_error, 1, 1, arguments));
    LAUNCH_GIVES(cudaSuccess, bounded<<<1, 64>>>(total));
    EQUAL(read_device(total), 64);
    OK(cudaFree(total));
}

static int occupancy(int threads, size_t dynamic_shared)
{
    int blocks = -1;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, through_shared, threads, dynamic_shared));
    return blocks;
}

static void attributes_and_occupancy()
{
    cudaFuncAttributes a;
    OK(cudaFuncGetAttributes(&a, bounded));
    EQUAL(a.maxThreadsPerBlock, 64);
    OK(cudaFuncGetAttributes(&a, through_shared));
    EQUAL(a.sharedSizeBytes, 1024);
    EQUAL(a.maxThreadsPerBlock, 1024);
    EQUAL(a.maxDynamicSharedSizeBytes, 47 << 10);
    EQUAL(a.preferredShmemCarveout, -1);
    EQUAL(a.ptxVersion, __CUDA_ARCH_LIST__ / 10);
    TRUE(a.numRegs > 0 && a.numRegs <= 32);

    EQUAL(occupancy(32, 0), 32);
    EQUAL(occupancy(256, 0), 8);
    EQUAL(occupancy(32, 40 << 10), 5);
    EQUAL(occupancy(32, 100 << 10), 0);
    int grid, block;
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, through_shared));
    EQUAL(block, 1024);
    EQUAL(grid, 264);

    int *out = device_zeros<int>(1);
    const cudaFuncAttribute most = cudaFuncAttributeMaxDynamicSharedMemorySize;
    const cudaFuncAttribute carveout = cudaFuncAttributePreferredSharedMemoryCarveout;
    LAUNCH_GIVES(cudaErrorInvalidValue, through_shared<<<1, 1, 100 << 10>>>(out, 25000));
    GIVES(cudaErrorInvalidValue, cudaFuncSetAttribute(through_shared, most, 227 << 10));
    OK(cudaFuncSetAttribute(through_shared, most, 226 << 10));
    EQUAL(occupancy(32, 100 << 10), 2);
    size_t available = 0;
    OK(cudaOccupancyAvailableDynamicSMemPerBlock(&available, through_shared, 2, 32));
    EQUAL(available, 113 << 10); // which overlooks the 1 KiB that is reserved for each block
    EQUAL(occupancy(32, available), 1);
    EQUAL(occupancy(32, available - 1024), 2);
    GIVES(cudaErrorInvalidValue, cudaFuncSetAttribute(through_shared, carveout, 101));
    OK(cudaFuncSetAttribute(through_shared, carveout, 10));
    OK(cudaFuncSetCacheConfig(through_shared, cudaFuncCachePreferL1));
    LAUNCH_GIVES(cudaSuccess, through_shared<<<1, 1, 226 << 10>>>(out, 57000));
    EQUAL(read_device(out), 57001);
    OK(cudaFree(out));
}

static void reset_starts_afresh()
{
    store<<<1, 1>>>(device_zeros<int>(1));
    OK(cudaDeviceReset());
    int *out = device_zeros<int>(1);
    store<<<1, 1>>>(out);
    EQUAL(read_device(out), 3);
}

static void fault_sticks_until_reset(int *address, cudaError_t error)
{
    int *out = device_zeros<int>(1), value;
    store<<<1, 1>>>(address);
    GIVES(error, cudaDeviceSynchronize());
    GIVES(error, cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost));
    GIVES(error, cudaMalloc(&out, 4));
    LAUNCH_GIVES(error, store<<<1, 1>>>(out));
    OK(cudaDeviceReset());
    out = device_zeros<int>(1);
    store<<<1, 1>>>(out);
    EQUAL(read_device(out), 3);
}

int main(int argc, char **argv)
{
    const char *part = argc > 1 ? argv[1] : "";
    if (std::strcmp(part, "null") == 0) {
        fault_sticks_until_reset(nullptr, cudaErrorIllegalAddress);
    } else if (std::strcmp(part, "misaligned") == 0) {
        fault_sticks_until_reset((int *)(device_zeros<char>(8) + 1), cudaErrorMisalignedAddress);
    } else {
        device_queries();
        last_error();
        ways_to_launch();
        refused_launches();
        attributes_and_occupancy();
        reset_starts_afresh();
    }
    return verdict();
}
