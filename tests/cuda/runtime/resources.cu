// Pools, the kernels' heap, cooperative launches, hints and batches. Every expectation is meant to hold on a
// real H100; no nvcc flags are needed.
#include <atomic>
#include <thread>

#include <cooperative_groups.h>

#include "check.h"

__global__ void store(int *out, int value) { *out = value; }
__global__ void try_malloc(int *got, size_t bytes) { *got = malloc(bytes) != nullptr; }

__global__ void count_blocks(int *counts)
{
    atomicAdd(counts, 1);
    cooperative_groups::this_grid().sync();
    atomicAdd(counts + 1, *(volatile int *)counts);
}

static cudaStream_t stream;

static size_t figure(cudaMemPool_t pool, cudaMemPoolAttr attribute)
{
    size_t value = 1;
    OK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static void pools()
{
    cudaMemPool_t standard, pool, current;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, 0};
    OK(cudaDeviceGetDefaultMemPool(&standard, 0));
    GIVES(cudaErrorInvalidValue, cudaMemPoolDestroy(standard));
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaDeviceSetMemPool(0, pool));

    const size_t size = 1 << 20;
    int *a, *b, value = 0;
    OK(cudaMallocAsync(&a, size, stream));
    OK(cudaMallocFromPoolAsync(&b, size, pool, stream));
    store<<<1, 1, 0, stream>>>(a, 5);
    OK(cudaMemcpyAsync(b, a, sizeof(int), cudaMemcpyDefault, stream));
    OK(cudaFreeAsync(a, stream));
    OK(cudaMallocAsync(&a, size, stream));
    store<<<1, 1, 0, stream>>>(a, 6);
    EQUAL(read_device(a) * 10 + read_device(b), 65);
    EQUAL(figure(pool, cudaMemPoolAttrUsedMemCurrent), 2 * size);
    EQUAL(figure(standard, cudaMemPoolAttrUsedMemCurrent), 0);

    size_t all = ~size_t(0);
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
    OK(cudaFreeAsync(a, stream));
    OK(cudaFree(b));
    OK(cudaStreamSynchronize(stream));
    TRUE(figure(pool, cudaMemPoolAttrUsedMemCurrent) <= size); // a card still counts one of the two
    EQUAL(figure(pool, cudaMemPoolAttrUsedMemHigh), 2 * size);
    TRUE(figure(pool, cudaMemPoolAttrReservedMemCurrent) >= 2 * size);
    OK(cudaMemPoolTrimTo(pool, 0));
    EQUAL(figure(pool, cudaMemPoolAttrReservedMemCurrent), 0);
    EQUAL(figure(pool, cudaMemPoolAttrUsedMemCurrent), 0);
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &value));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolReuseFollowEventDependencies, &value));
    EQUAL(value, 1);
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &value));
    EQUAL(value, 0);

    // An allocation outlives its pool.
    OK(cudaMallocAsync(&a, size, stream));
    OK(cudaMemPoolDestroy(pool));
    store<<<1, 1, 0, stream>>>(a, 7);
    EQUAL(read_device(a), 7);
    OK(cudaDeviceGetMemPool(&current, 0));
    TRUE(current == standard);

    // Together these are far more than the device has.
    size_t free_bytes, total_bytes;
    OK(cudaMemGetInfo(&free_bytes, &total_bytes));
    for (int i = 0; i < 40; i++) {
        OK(cudaMallocAsync(&b, free_bytes / 8 + i / 2 * 512, stream));
        store<<<1, 1, 0, stream>>>(b, i);
        OK(cudaFreeAsync(b, stream));
    }
    GIVES(cudaErrorMemoryAllocation, cudaMallocAsync(&b, 2 * total_bytes, stream));
    OK(cudaStreamSynchronize(stream));
    EQUAL(figure(standard, cudaMemPoolAttrReservedMemCurrent), 0);
}

static void heap(size_t limit)
{
    int *got = device_zeros<int>(1);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, limit));
    try_malloc<<<1, 1>>>(got, 16 << 20);
    EQUAL(read_device(got), limit > 16 << 20);
    GIVES(cudaErrorInvalidValue, cudaDeviceSetLimit(cudaLimitMallocHeapSize, 2 * limit));
}

static void cooperative_launch()
{
    cudaDeviceProp p;
    int per_core, *counts = device_zeros<int>(2);
    void *arguments[] = {&counts};
    OK(cudaGetDeviceProperties(&p, 0));
    TRUE(p.cooperativeLaunch && p.memoryPoolsSupported);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_core, count_blocks, 32, 0));
    GIVES(cudaErrorCooperativeLaunchTooLarge,
          cudaLaunchCooperativeKernel((void *)count_blocks, per_core * p.multiProcessorCount + 1, 32,
                                      arguments));
    OK(cudaLaunchCooperativeKernel((void *)count_blocks, 20, 32, arguments));
    EQUAL(read_device(counts + 1), 640 * 640);

    // A preference for the L1 leaves room for fewer blocks.
    int with_less;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_core, store, 32, 20000));
    OK(cudaFuncSetAttribute(store, cudaFuncAttributePreferredSharedMemoryCarveout, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&with_less, store, 32, 20000));
    TRUE(per_core == 11 && with_less == 1);
}

static int range_attribute(cudaMemRangeAttribute attribute, const char *start, size_t size)
{
    int value = 99;
    OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, start, size));
    return value;
}

static void hints()
{
    const size_t part = 1 << 16;
    char *managed;
#if CUDART_VERSION >= 13000
    const cudaMemLocation host = {cudaMemLocationTypeHost, 0};
#else
    const int host = cudaCpuDeviceId;
#endif
    OK(cudaMallocManaged(&managed, 3 * part));
    OK(cudaMemAdvise(managed, 3 * part, cudaMemAdviseSetReadMostly, host));
    OK(cudaMemAdvise(managed + part, part, cudaMemAdviseUnsetReadMostly, host));
    OK(cudaMemAdvise(managed, part, cudaMemAdviseSetPreferredLocation, host));
    EQUAL(range_attribute(cudaMemRangeAttributeReadMostly, managed + 2 * part, part), 1);
    EQUAL(range_attribute(cudaMemRangeAttributeReadMostly, managed, 3 * part), 0);
    EQUAL(range_attribute(cudaMemRangeAttributePreferredLocation, managed, part), cudaCpuDeviceId);
    EQUAL(range_attribute(cudaMemRangeAttributePreferredLocation, managed, 2 * part), cudaInvalidDeviceId);
    EQUAL(range_attribute(cudaMemRangeAttributeLastPrefetchLocation, managed, part), cudaInvalidDeviceId);
    OK(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachSingle));
    GIVES(cudaErrorInvalidValue,
          cudaStreamAttachMemAsync(stream, device_zeros<int>(1), 0, cudaMemAttachSingle));

    cudaStream_t copy;
    cudaStreamAttrValue value = {}, told = {};
    value.accessPolicyWindow = {managed, part, 0.5f, cudaAccessPropertyPersisting,
                                cudaAccessPropertyStreaming};
    OK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 20));
    OK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
    OK(cudaStreamCreate(&copy));
    OK(cudaStreamCopyAttributes(copy, stream));
    OK(cudaStreamGetAttribute(copy, cudaStreamAttributeAccessPolicyWindow, &told));
    TRUE(told.accessPolicyWindow.base_ptr == managed && told.accessPolicyWindow.hitRatio == 0.5f);
    value.accessPolicyWindow.hitRatio = 2;
    GIVES(cudaErrorInvalidValue,
          cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
    OK(cudaCtxResetPersistingL2Cache());

    char bus[32];
    int ordinal = -1;
    OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
    OK(cudaDeviceGetByPCIBusId(&ordinal, bus));
    EQUAL(ordinal, 0);
}

static void batches()
{
    int *device = device_zeros<int>(3), first = 1, second = 2;
#if CUDART_VERSION >= 13000
    void *to[] = {device, device + 1};
    const void *from[] = {&first, &second};
    size_t sizes[] = {sizeof(int), sizeof(int)}, starts[] = {0, 1};
    cudaMemcpyAttributes attributes[] = {{cudaMemcpySrcAccessOrderStream},
                                         {cudaMemcpySrcAccessOrderDuringApiCall}};
    OK(cudaMemcpyBatchAsync(to, from, sizes, 2, attributes, starts, 2, stream));
    second = 0;
    EQUAL(read_device(device) * 10 + read_device(device + 1), 12);
#endif
    store<<<1, 1>>>(device, first + second);
    OK(cudaMemcpyPeer(device + 2, 0, device, 0, sizeof(int)));
    EQUAL(read_device(device + 2), first + second);
    cudaMemcpy3DPeerParms box = {};
    box.srcPtr = box.dstPtr = make_cudaPitchedPtr(device, sizeof(int), sizeof(int), 3);
    box.dstPos.y = 1;
    box.extent = make_cudaExtent(sizeof(int), 1, 1);
    OK(cudaMemcpy3DPeer(&box));
    EQUAL(read_device(device + 1), first + second);
}

static void callback_that_waits_for_a_call()
{
    static std::atomic<int> stage;
    int *out = device_zeros<int>(1), value = 0;
    cudaStream_t apart;
    OK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    std::thread helper([&] {
        while (stage != 1)
            std::this_thread::yield();
        store<<<1, 1, 0, apart>>>(out, 3);
        OK(cudaMemcpyAsync(&value, out, sizeof value, cudaMemcpyDefault, apart));
        OK(cudaStreamSynchronize(apart));
        stage = 2;
        OK(cudaStreamSynchronize(stream));
        EQUAL(stage, 3);
    });
    auto wait = [](void *) {
        for (stage = 1; stage != 2;)
            std::this_thread::yield();
        stage = 3;
    };
    OK(cudaLaunchHostFunc(stream, wait, nullptr));
    OK(cudaStreamSynchronize(stream));
    helper.join();
    EQUAL(value, 3);
}

int main()
{
    heap(8 << 20);
    OK(cudaDeviceReset());
    heap(64 << 20);
    OK(cudaStreamCreate(&stream));
    pools();
    cooperative_launch();
    batches();
    callback_that_waits_for_a_call();
    hints();
    OK(cudaDeviceReset());
    return verdict();
}
