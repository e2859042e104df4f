// The host's side of HIP. `calls module FILE` loads module.cu's code object, and `calls` checks the rest.
#include "check.h"

#include <fstream>
#include <hip/hip_ext.h>
#include <iterator>
#include <string>
#include <thread>

#pragma clang diagnostic ignored "-Wdeprecated-declarations"

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor = 5;

__global__ void add(int *values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void use_symbols() { table[threadIdx.x] *= factor; }
__global__ __launch_bounds__(128) void with_lds(int *out)
{
    __shared__ int fixed[4096];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = 1;
    dynamic[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = dynamic[blockDim.x - 1 - threadIdx.x] + fixed[0];
}

static void check_device()
{
    int value, least;
    hipDeviceProp_t properties;
    OK(hipGetDeviceCount(&value));
    EQUAL(value, 1);
    GIVES(hipErrorInvalidDevice, hipSetDevice(1));
    OK(hipGetDeviceProperties(&properties, 0));
    std::printf("%s %d %d.%d %d\n", properties.gcnArchName, properties.gcnArch, properties.major,
                properties.minor, properties.multiProcessorCount);
    EQUAL(properties.warpSize, 64);
    EQUAL(properties.sharedMemPerBlock, 65536);
    OK(hipDeviceGetAttribute(&value, hipDeviceAttributeMultiprocessorCount, 0));
    EQUAL(value, properties.multiProcessorCount);
    GIVES(hipErrorInvalidValue, hipDeviceGetAttribute(&value, hipDeviceAttribute_t(5000), 0));
    OK(hipRuntimeGetVersion(&value));
    EQUAL(value, HIP_VERSION);
    OK(hipDeviceGetStreamPriorityRange(&least, &value));
    TRUE(least == 1 && value == -1);
    size_t limit;
    OK(hipDeviceGetLimit(&limit, hipLimitMallocHeapSize));
    EQUAL(limit, properties.totalGlobalMem);

    hipCtx_t context, popped;
    OK(hipCtxCreate(&context, 0, 0));
    OK(hipCtxPopCurrent(&popped));
    TRUE(popped == context);
    GIVES(hipErrorInvalidContext, hipCtxPopCurrent(&popped));

    EQUAL(hipFree(&value), hipErrorInvalidValue);
    EQUAL(hipPeekAtLastError(), hipErrorInvalidValue);
    EQUAL(hipGetLastError(), hipErrorInvalidValue);
    EQUAL(hipGetLastError(), hipSuccess);

    volatile float third = 1.0f / 3;
    volatile _Float16 narrow = third;
    TRUE(float(narrow) == 0.333251953125f);
}

static void check_memory()
{
    size_t before, after, total, size;
    int *device, *pinned, *managed, own[64] = {};
    OK(hipMemGetInfo(&before, &total));
    GIVES(hipErrorOutOfMemory, hipMalloc(&device, total + 1));
    OK(hipMalloc(&device, 1 << 20));
    OK(hipMemGetInfo(&after, &total));
    EQUAL(before - after, 1 << 20);
    OK(hipHostMalloc(&pinned, 256, hipHostMallocMapped | hipHostMallocNonCoherent));
    OK(hipMallocManaged(&managed, 256));
    OK(hipHostRegister(own, sizeof own, hipHostRegisterDefault));
    for (int *values : {pinned, managed, &own[0]}) {
        values[63] = 4;
        add<<<1, 64>>>(values, 3);
        OK(hipDeviceSynchronize());
        EQUAL(values[63], 7);
    }
    OK(hipHostUnregister(own));

    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, device + 1));
    TRUE(attributes.memoryType == hipMemoryTypeDevice && !attributes.hostPointer && !attributes.isManaged);
    OK(hipPointerGetAttributes(&attributes, managed));
    TRUE(attributes.isManaged && attributes.hostPointer == managed);
    GIVES(hipErrorInvalidValue, hipPointerGetAttributes(&attributes, own));
    void *base;
    OK(hipMemGetAddressRange(&base, &size, device + 9));
    TRUE(base == device && size == 1 << 20);
    int mode;
    OK(hipMemAdvise(managed, 256, hipMemAdviseSetCoarseGrain, 0));
    OK(hipMemRangeGetAttribute(&mode, sizeof mode, hipMemRangeAttributeCoherencyMode, managed, 256));
    EQUAL(mode, hipMemRangeCoherencyModeCoarseGrain);

    OK(hipMemsetD32(device, 0x01020304, 4));
    OK(hipMemsetD16(device + 1, 0xaabb, 1));
    OK(hipMemsetD8(device + 2, 0xcc, 3));
    OK(hipMemcpyDtoH(own, device, 16));
    TRUE(own[0] == 0x01020304 && own[1] == 0x0102aabb && own[2] == 0x01cccccc);
    OK(hipStreamWriteValue64(nullptr, device, 0x500000006, 0));
    OK(hipMemcpy(own, device, 8, hipMemcpyHostToDevice)); // the pointers decide the direction
    TRUE(own[0] == 6 && own[1] == 5);
    GIVES(hipErrorInvalidValue, hipMemcpy(device + (1 << 18) - 1, own, 8, hipMemcpyHostToDevice));
    OK(hipFree(device));
    GIVES(hipErrorInvalidValue, hipFree(device));
    OK(hipFree(pinned));
    OK(hipFree(managed));

    OK(hipMallocAsync((void **)&device, 256, nullptr));
    OK(hipMemsetAsync(device, 1, 256));
    EQUAL(read_device(device + 63), 0x01010101);
    OK(hipFreeAsync(device, nullptr));
}

static void check_boxes()
{
    char in[3][4][5], out[2][2][2] = {};
    for (size_t i = 0; i < sizeof in; i++)
        ((char *)in)[i] = char(i);
    hipMemcpy3DParms copy = {};
    copy.extent = make_hipExtent(5, 4, 3);
    copy.srcPtr = make_hipPitchedPtr(in, 5, 5, 4);
    OK(hipMalloc3D(&copy.dstPtr, copy.extent));
    EQUAL(copy.dstPtr.pitch, 256);
    copy.kind = hipMemcpyHostToDevice;
    OK(hipMemcpy3D(&copy));

    HIP_MEMCPY3D back = {};
    back.srcMemoryType = hipMemoryTypeDevice, back.srcDevice = copy.dstPtr.ptr;
    back.srcPitch = 256, back.srcHeight = 4, back.srcXInBytes = 3, back.srcY = 2, back.srcZ = 1;
    back.dstMemoryType = hipMemoryTypeHost, back.dstHost = out, back.dstPitch = back.dstHeight = 2;
    back.WidthInBytes = back.Height = back.Depth = 2;
    OK(hipDrvMemcpy3D(&back));
    TRUE(out[0][0][0] == in[1][2][3] && out[1][1][1] == in[2][3][4]);

    OK(hipMemset2D(copy.dstPtr.ptr, 256, 99, 1, 2));
    hip_Memcpy2D rows = {0, 1, hipMemoryTypeDevice, nullptr, copy.dstPtr.ptr, nullptr, 256,
                         0, 0, hipMemoryTypeHost,   out,     nullptr,         nullptr, 2,
                         2, 2};
    OK(hipMemcpyParam2D(&rows));
    TRUE(out[0][0][0] == 99 && out[0][0][1] == in[0][1][1] && out[0][1][0] == in[0][2][0]);
    GIVES(hipErrorInvalidPitchValue, hipMemcpy2D(out, 1, copy.dstPtr.ptr, 256, 2, 2, hipMemcpyDeviceToHost));
}

static void check_symbols()
{
    int value = 7, *address;
    size_t size;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(factor), &value, sizeof value));
    use_symbols<<<1, 4>>>();
    OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(table), sizeof value, 12));
    EQUAL(value, 28);
    OK(hipGetSymbolAddress((void **)&address, HIP_SYMBOL(table)));
    EQUAL(read_device(address), 7);
    OK(hipGetSymbolSize(&size, HIP_SYMBOL(table)));
    EQUAL(size, 16);
    GIVES(hipErrorInvalidValue, hipMemcpyToSymbol(HIP_SYMBOL(table), &value, sizeof value, 13));
    GIVES(hipErrorInvalidSymbol, hipGetSymbolSize(&size, (const void *)&value));

    OK(hipDeviceReset());
    use_symbols<<<1, 4>>>();
    OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(table), sizeof value, 12));
    EQUAL(value, 20);
}

static void check_launches()
{
    int *values = device_zeros<int>(1024), amount = 2, blocks, threads;
    void *arguments[] = {&values, &amount};
    OK(hipLaunchKernel((const void *)add, 1, 1024, arguments, 0, nullptr));
    hipLaunchKernelGGL(add, 4, 256, 0, 0, values, 10);
    OK(hipLaunchCooperativeKernel(add, 16, 64, arguments, 0, nullptr));
    OK(hipConfigureCall(2, 512));
    OK(hipSetupArgument(&values, sizeof values, 0));
    OK(hipSetupArgument(&amount, sizeof amount, 8));
    OK(hipLaunchByPtr((const void *)add));
    EQUAL(read_device(values + 1023), 16);
    with_lds<<<1, 128, 48 << 10>>>(values);
    EQUAL(read_device(values + 1), 127);

    LAUNCH_GIVES(hipErrorInvalidConfiguration, add<<<1, 1025>>>(values, 0));
    LAUNCH_GIVES(hipErrorInvalidConfiguration, add<<<0, 64>>>(values, 0));
    LAUNCH_GIVES(hipErrorInvalidConfiguration, add<<<1 << 22, 1024>>>(values, 0));
    LAUNCH_GIVES(hipErrorLaunchFailure, with_lds<<<1, 192, 1024>>>(values));
    LAUNCH_GIVES(hipErrorInvalidValue, with_lds<<<1, 64, (48 << 10) + 1>>>(values));
    GIVES(hipErrorInvalidDeviceFunction, hipLaunchKernel(&amount, 1, 1, arguments, 0, nullptr));
    GIVES(hipErrorCooperativeLaunchTooLarge,
          hipLaunchCooperativeKernel(add, 1 << 20, 64, arguments, 0, nullptr));

    hipFuncAttributes attributes;
    OK(hipFuncGetAttributes(&attributes, (const void *)with_lds));
    TRUE(attributes.sharedSizeBytes == 16384 && attributes.maxThreadsPerBlock == 128 &&
         attributes.numRegs > 0);
    OK(hipFuncSetCacheConfig((const void *)with_lds, hipFuncCachePreferL1));
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, with_lds, 128, 4096));
    EQUAL(blocks, 3);
    OK(hipOccupancyMaxPotentialBlockSize(&blocks, &threads, with_lds, 0, 0));
    EQUAL(threads, 128);
    TRUE(std::strstr(hipKernelNameRefByPtr((const void *)add, nullptr), "add"));
}

static void check_streams()
{
    int *values = device_zeros<int>(64), *seen, priority;
    hipStream_t first, second;
    hipEvent_t start, stop;
    float milliseconds;
    OK(hipHostMalloc(&seen, sizeof *seen));
    OK(hipStreamCreateWithPriority(&first, hipStreamNonBlocking, -7));
    OK(hipStreamGetPriority(first, &priority));
    EQUAL(priority, -1);
    OK(hipStreamCreate(&second));
    OK(hipEventCreateWithFlags(&start, hipEventReleaseToSystem));
    OK(hipEventCreate(&stop));
    OK(hipDeviceSynchronize());

    hipExtLaunchKernelGGL(add, 1, 64, 0, first, start, stop, 0, values, 5);
    OK(hipStreamWaitEvent(second, stop, 0));
    OK(hipMemcpyAsync(seen, values, sizeof *seen, hipMemcpyDeviceToHost, second));
    OK(hipStreamAddCallback(
        second, [](hipStream_t, hipError_t, void *data) { *(int *)data *= 2; }, seen, 0));
    while (hipStreamQuery(second) == hipErrorNotReady)
        continue;
    EQUAL(*seen, 10);
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    TRUE(milliseconds > 0 && milliseconds < 0.1f);

    std::thread([&] {
        add<<<1, 64, 0, hipStreamPerThread>>>(values, 1);
        OK(hipMemcpy_spt(seen, values, sizeof *seen, hipMemcpyDeviceToHost));
    }).join();
    EQUAL(*seen, 6);

    hipGraph_t graph;
    hipGraphExec_t exec;
    hipGraphNode_t nodes[2], fill;
    hipKernelNodeParams parameters;
    size_t count = 2;
    OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
    add<<<1, 64, 0, first>>>(values, 100);
    OK(hipMemcpyAsync(seen, values, sizeof *seen, hipMemcpyDeviceToHost, first));
    OK(hipStreamEndCapture(first, &graph));
    OK(hipGraphGetNodes(graph, nodes, &count));
    hipMemsetParams zeros = {values + 1, 4, 1, 0, 77, 1};
    OK(hipGraphAddMemsetNode(&fill, graph, nodes, 1, &zeros));
    OK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    OK(hipGraphLaunch(exec, first));
    OK(hipGraphKernelNodeGetParams(nodes[0], &parameters));
    EQUAL(parameters.blockDim.x, 64);
    int amount = 1000;
    void *arguments[] = {&values, &amount};
    parameters.kernelParams = arguments;
    OK(hipGraphExecKernelNodeSetParams(exec, nodes[0], &parameters));
    OK(hipGraphLaunch(exec, first));
    OK(hipStreamSynchronize(first));
    EQUAL(*seen, 1106);
    EQUAL(read_device(values + 1), 77);
    OK(hipFree(values));
    GIVES(hipErrorInvalidValue, hipGraphLaunch(exec, first));

    OK(hipStreamDestroy(first));
    GIVES(hipErrorInvalidHandle, hipStreamSynchronize(first));
    OK(hipEventDestroy(stop));
    GIVES(hipErrorInvalidHandle, hipEventRecord(stop));
}

static void check_module(hipModule_t module)
{
    hipFunction_t scale, group_sizes;
    GIVES(hipErrorNotFound, hipModuleGetFunction(&scale, module, "absent"));
    OK(hipModuleGetFunction(&scale, module, "scale"));
    OK(hipModuleGetFunction(&group_sizes, module, "group_sizes"));
    struct {
        char factor;
        int *values;
        long long step;
    } packed = {-3, device_zeros<int>(256), 20};
    void *arguments[] = {&packed.factor, &packed.values, &packed.step};
    OK(hipModuleLaunchKernel(scale, 2, 1, 1, 128, 1, 1, 0, nullptr, arguments, nullptr));
    EQUAL(read_device(packed.values + 200), 420);

    void *bias;
    size_t size;
    OK(hipModuleGetGlobal(&bias, &size, module, "bias"));
    OK(hipMemset(bias, 0, size));
    size = sizeof packed;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    OK(hipModuleLaunchKernel(scale, 2, 1, 1, 128, 1, 1, 0, nullptr, nullptr, extra));
    EQUAL(read_device(packed.values + 200), -580);
    GIVES(hipErrorInvalidValue, hipModuleLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));

    int *sizes = device_zeros<int>(2);
    arguments[0] = &sizes;
    OK(hipExtModuleLaunchKernel(group_sizes, 100, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
    EQUAL(read_device(sizes), 64 * 64);
    EQUAL(read_device(sizes + 1), 36 * 36);
    int *threads;
    OK(hipModuleGetGlobal((void **)&threads, &size, module, "threads"));
    TRUE(size == sizeof(int) && *threads == 105);
    OK(hipModuleUnload(module));
    GIVES(hipErrorInvalidHandle, hipModuleGetFunction(&scale, module, "scale"));
}

static int check_module_file(const char *path)
{
    hipModule_t module;
    if (hipError_t error = hipModuleLoad(&module, path))
        return std::puts(hipGetErrorName(error)), 1;
    check_module(module);
    {
        std::ifstream file(path, std::ios::binary);
        std::string image(std::istreambuf_iterator<char>(file), {});
        OK(hipModuleLoadData(&module, image.data()));
        image.assign(image.size(), 0);
    }
    check_module(module);
    return verdict();
}

int main(int argc, char **argv)
{
    int count = -1;
    if (hipError_t error = hipGetDeviceCount(&count))
        return std::printf("%s %d\n", hipGetErrorString(error), count), 1;
    if (argc > 2)
        return check_module_file(argv[2]);
    if (argc > 1 && argv[1] == std::string("errors")) {
        for (int code = 0; code < 1100; code++)
            std::puts(hipGetErrorName(hipError_t(code)));
        return 0;
    }
    if (argc > 1) {
        GIVES(hipErrorNotSupported, hipIpcCloseMemHandle(nullptr));
        GIVES(hipErrorNotSupported, hipIpcCloseMemHandle(nullptr));
        return verdict();
    }
    check_device();
    check_memory();
    check_boxes();
    check_symbols();
    check_launches();
    check_streams();
    return verdict();
}
