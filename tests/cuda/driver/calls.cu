// The driver API, alone and beside the runtime. Link with -lcuda. Each argument is a file built from
// module.cu.
#define CUDA_ENABLE_DEPRECATED
#include <thread>

#include <cuda_runtime.h>

#include "check.h"

__global__ void store(unsigned *out, unsigned value) { *out = value; }

static CUfunction load_add()
{
    CUmodule module;
    CUfunction add = nullptr;
    OK(cuModuleLoadData(&module, ADD_PTX));
    OK(cuModuleGetFunction(&add, module, "add"));
    return add;
}

static CUdeviceptr zeros(size_t bytes)
{
    CUdeviceptr address = 0;
    OK(cuMemAlloc(&address, bytes));
    OK(cuMemsetD8(address, 0, bytes));
    OK(cuCtxSynchronize());
    return address;
}

static CUcontext current()
{
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    return context;
}

static void starting()
{
    int count;
    const char *words;
    GIVES(CUDA_ERROR_NOT_INITIALIZED, cuDeviceGetCount(&count));
    OK(cuGetErrorName(CUDA_ERROR_INVALID_HANDLE, &words));
    TRUE(words == std::string("CUDA_ERROR_INVALID_HANDLE"));
    OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &words));
    TRUE(words == std::string("out of memory"));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuGetErrorName(CUresult(99), &words));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuInit(1));
    OK(cuInit(0));
    OK(cuDeviceGetCount(&count));
    CUdevice device;
    GIVES(CUDA_ERROR_INVALID_DEVICE, cuDeviceGet(&device, count));
    char bus[32];
    OK(cuDeviceGetPCIBusId(bus, sizeof bus, 0));
    OK(cuDeviceGetByPCIBusId(&device, bus));
    EQUAL(device, 0);
    CUdeviceptr address;
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc(&address, 4));
}

static void contexts()
{
    CUcontext first = create_context(), second = create_context(), popped, owner;
    TRUE(current() == second);
    CUdeviceptr of_second = zeros(4);
    OK(cuCtxPopCurrent(&popped));
    TRUE(popped == second && current() == first);
    CUdeviceptr of_first = zeros(4);
    OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, of_second));
    TRUE(owner == second);
    std::thread([&] {
        TRUE(current() == nullptr);
        OK(cuCtxSetCurrent(first));
        OK(launch_add(load_add(), of_first, 1));
        OK(cuCtxSynchronize());
    }).join();
    OK(cuCtxDestroy(second));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, of_second));
    EQUAL(read_device(of_first), 101);
    OK(cuCtxDestroy(first));
    TRUE(current() == nullptr);
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuCtxPopCurrent(&popped));

    unsigned flags;
    int active;
    OK(cuDevicePrimaryCtxRetain(&first, 0));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    TRUE(active && current() == nullptr);
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    TRUE(!active);
}

static void beside_the_runtime()
{
    unsigned *out;
    cudaStream_t stream;
    CUcontext primary;
    OK(cudaMalloc(&out, 128));
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    TRUE(current() == primary);
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cudaStreamCreate(&stream));
    store<<<1, 1, 0, stream>>>(out, 5);
    OK(launch_add(load_add(), CUdeviceptr(out), 1, stream));
    OK(cuStreamSynchronize(stream));
    EQUAL(read_device(CUdeviceptr(out)), 106);

    cudaFunction_t function;
    unsigned value = 9;
    void *arguments[] = {&out, &value};
    OK(cudaGetFuncBySymbol(&function, (void *)store));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    EQUAL(read_device(CUdeviceptr(out)), 9);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemFree(CUdeviceptr(out) + 4));
    OK(cudaGetLastError());

    cudaDeviceProp properties;
    char name[256];
    size_t bytes;
    int cores;
    OK(cudaGetDeviceProperties(&properties, 0));
    OK(cuDeviceGetName(name, sizeof name, 0));
    OK(cuDeviceTotalMem(&bytes, 0));
    OK(cuDeviceGetAttribute(&cores, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    TRUE(!std::strcmp(name, properties.name) && bytes == properties.totalGlobalMem);
    EQUAL(cores, properties.multiProcessorCount);

    int blocks, threads, wanted_blocks, wanted_threads;
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, nullptr, 40000, 200));
    OK(cudaOccupancyMaxPotentialBlockSize(&wanted_blocks, &wanted_threads, store, 40000, 200));
    EQUAL(blocks, wanted_blocks);
    EQUAL(threads, wanted_threads);

#if CUDA_VERSION >= 13000
    cudaLibrary_t library;
    cudaKernel_t kernel;
    OK(cudaLibraryLoadData(&library, ADD_PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cudaLibraryGetKernel(&kernel, library, "add"));
    OK(cudaLaunchKernel(kernel, 1, 1, arguments));
    EQUAL(read_device(CUdeviceptr(out)), 118);
    OK(cudaLibraryUnload(library));
    CUresult (*get_current)(CUcontext *);
    OK(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", (void **)&get_current, 12000, cudaEnableDefault));
    CUcontext context;
    OK(get_current(&context));
    TRUE(context == primary);
#endif
}

static void entry_points()
{
    void *first, *second;
    CUdriverProcAddressQueryResult status;
    OK(cuGetProcAddress("cuMemAlloc", &first, 3020, 0, &status));
    CUdeviceptr address;
    OK(((decltype(&cuMemAlloc))first)(&address, 4));
    OK(cuMemFree(address));
    OK(cuGetProcAddress("cuCtxCreate", &first, 11030, 0, nullptr));
    OK(cuGetProcAddress("cuCtxCreate", &second, 11040, 0, nullptr));
    TRUE(first && second && first != second);
    OK(cuGetProcAddress("cuStreamQuery", &first, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
    OK(cuGetProcAddress("cuStreamQuery", &second, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                        nullptr));
    TRUE(first && second && first != second);
    cuGetProcAddress("cuLibraryLoadData", &first, 11080, 0, &status);
    TRUE(!first && status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    cuGetProcAddress("cuInvented", &first, 12000, 0, &status);
    TRUE(!first && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

static void modules()
{
    CUmodule module, other;
    CUfunction add;
    CUdeviceptr bias, out = zeros(128);
    size_t bytes;
    unsigned count, one = 1;
    OK(cuModuleLoadData(&module, ADD_PTX));
    OK(cuModuleLoadData(&other, ADD_PTX));
    GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetFunction(&add, module, "absent"));
    GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetGlobal(&bias, &bytes, module, "absent"));
    OK(cuModuleGetFunctionCount(&count, module));
    EQUAL(count, 2);
    OK(cuModuleGetGlobal(&bias, &bytes, module, "bias"));
    EQUAL(bytes, 4);
    OK(cuMemcpyHtoD(bias, &one, 4));
    CHECK_ADD(other);
    OK(cuModuleUnload(other));
    OK(cuModuleGetFunction(&add, module, "add"));
    OK(cuFuncGetModule(&other, add));
    TRUE(other == module);
    OK(launch_add(add, out, 2));
    EQUAL(read_device(out), 3);
    GIVES(CUDA_ERROR_FILE_NOT_FOUND, cuModuleLoad(&module, "absent.ptx"));

    CUlibrary library;
    CUkernel kernel;
    OK(cuLibraryLoadData(&library, ADD_PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&kernel, library, "add"));
    OK(launch_add(CUfunction(kernel), out, 0));
    OK(cuKernelGetFunction(&add, kernel));
    OK(launch_add(add, out, 0));
    EQUAL(read_device(out), 203);
    OK(cuLibraryUnload(library));
}

static void images(const char *path)
{
    CUmodule module = nullptr;
    OK(cuModuleLoad(&module, path));
    CHECK_ADD(module);
    OK(cuModuleLoadData(&module, read_file(path).c_str()));
    CHECK_ADD(module);
}

static void linking()
{
    char library[] =
        PTX_HEADER ".visible .func (.param .u32 y) plus_100(.param .u32 x)\n"
                   "{ .reg .b32 %r; ld.param.u32 %r, [x]; add.u32 %r, %r, 100; st.param.u32 [y], %r; ret; }";
    char user[] = PTX_HEADER ".extern .func (.param .u32 y) plus_100(.param .u32 x);\n"
                             ".visible .entry add(.param .u64 out, .param .u32 amount)\n"
                             "{ .reg .b32 %r; .reg .b64 %p; .param .u32 x; .param .u32 y;\n"
                             "ld.param.u32 %r, [amount]; st.param.u32 [x], %r; call (y), plus_100, (x);\n"
                             "ld.param.u32 %r, [y]; ld.param.u64 %p, [out]; st.u32 [%p+124], %r; ret; }";
    CUlinkState linker;
    void *cubin;
    size_t size;
    OK(cuLinkCreate(0, nullptr, nullptr, &linker));
    OK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, user, sizeof user, "user", 0, nullptr, nullptr));
    OK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, library, sizeof library, "library", 0, nullptr, nullptr));
    OK(cuLinkComplete(linker, &cubin, &size));
    std::string kept((char *)cubin, size);
    OK(cuLinkDestroy(linker));
    CUmodule module;
    OK(cuModuleLoadData(&module, kept.data()));
    CHECK_ADD(module);
}

static void launches()
{
    CUfunction add = load_add();
    struct {
        CUdeviceptr out;
        unsigned amount;
    } packed = {zeros(128), 1};
    size_t size = 12;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                     CU_LAUNCH_PARAM_END};
    void *arguments[] = {&packed.out, &packed.amount};
    OK(cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
    OK(cuCtxSynchronize());
    GIVES(CUDA_ERROR_INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, extra));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));

    CUstream stream;
    CUevent start, end;
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cuEventCreate(&start, 0));
    OK(cuEventCreate(&end, 0));
    CUlaunchConfig config = {1, 1, 1, 32, 1, 1, 50000, stream, nullptr, 0};
    GIVES(CUDA_ERROR_INVALID_VALUE, cuLaunchKernelEx(&config, add, arguments, nullptr));
    OK(cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000));
    int value, called = 0;
    OK(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, add));
    EQUAL(value, 50000);
    OK(cuEventRecord(start, stream));
    OK(cuLaunchKernelEx(&config, add, arguments, nullptr));
    OK(cuLaunchHostFunc(
        stream, [](void *flag) { *(int *)flag = 1; }, &called));
    OK(cuEventRecord(end, stream));
    OK(cuEventSynchronize(end));
    float milliseconds = 0;
    OK(cuEventElapsedTime(&milliseconds, start, end));
    TRUE(called && milliseconds > 0);
    EQUAL(read_device(packed.out + 124), 202);
    OK(cuStreamDestroy(stream));
}

static void memory()
{
    CUdeviceptr rows, base;
    size_t pitch, size;
    unsigned char host[4][16], back[2][3] = {};
    for (int i = 0; i < 64; i++)
        host[i / 16][i % 16] = i;
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemAlloc(&rows, 0));
    OK(cuMemAllocPitch(&rows, &pitch, 16, 4, 4));
    CUDA_MEMCPY2D in = {};
    in.srcMemoryType = CU_MEMORYTYPE_HOST, in.srcHost = host, in.srcPitch = 16;
    in.dstMemoryType = CU_MEMORYTYPE_DEVICE, in.dstDevice = rows, in.dstPitch = pitch;
    in.WidthInBytes = 16, in.Height = 4;
    OK(cuMemcpy2D(&in));
    CUDA_MEMCPY3D out = {};
    out.srcMemoryType = CU_MEMORYTYPE_DEVICE, out.srcDevice = rows, out.srcPitch = pitch, out.srcHeight = 2;
    out.srcXInBytes = 5, out.srcY = 1;
    out.dstMemoryType = CU_MEMORYTYPE_HOST, out.dstHost = back, out.dstPitch = 3, out.dstHeight = 1;
    out.WidthInBytes = 3, out.Height = 1, out.Depth = 2;
    OK(cuMemcpy3D(&out));
    TRUE(back[0][0] == 21 && back[1][2] == 55);

    OK(cuMemsetD32(rows, 0x01020304, 4));
    OK(cuMemsetD2D16(rows + 2, pitch, 0xaabb, 1, 2));
    EQUAL(read_device(rows), 0xaabb0304);
    EQUAL(read_device(rows + 12), 0x01020304);
    EQUAL(read_device(rows + pitch), 0xaabb1110);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemsetD32(rows + 1, 0, 1));
    OK(cuStreamWriteValue32(nullptr, rows + 4, 77, 0));
    EQUAL(read_device(rows + 4), 77);
    OK(cuMemAllocAsync(&base, 4, nullptr));
    OK(cuMemcpyDtoDAsync(base, rows, 4, nullptr));
    EQUAL(read_device(base), 0xaabb0304);
    OK(cuMemFreeAsync(base, nullptr));

    OK(cuMemGetAddressRange(&base, &size, rows + 9));
    TRUE(base == rows && size == 4 * pitch);
    void *pinned;
    unsigned type, managed = 0;
    OK(cuMemAllocHost(&pinned, 4));
    OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUdeviceptr(pinned)));
    EQUAL(type, CU_MEMORYTYPE_HOST);
    OK(cuMemAllocManaged(&base, 4, CU_MEM_ATTACH_GLOBAL));
    OK(cuPointerGetAttribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, base));
    TRUE(managed);
    GIVES(CUDA_ERROR_INVALID_VALUE,
          cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUdeviceptr(host)));
}

// Pieces A, B and A again, side by side. The second A has been through a file descriptor.
static void virtual_memory()
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    size_t size;
    CUdeviceptr base;
    CUmemGenericAllocationHandle pieces[3];
    OK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemCreate(&pieces[0], size + 1, &properties, 0));
    OK(cuMemAddressReserve(&base, 3 * size, 4 * size, 0, 0));
    EQUAL(base % (4 * size), 0);
    int file = -1;
    OK(cuMemCreate(&pieces[1], size, &properties, 0));
    properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    OK(cuMemCreate(&pieces[0], size, &properties, 0));
    OK(cuMemExportToShareableHandle(&file, pieces[0], properties.requestedHandleTypes, 0));
    OK(cuMemImportFromShareableHandle(&pieces[2], (void *)size_t(file), properties.requestedHandleTypes));
    for (int i : {2, 0, 1})
        OK(cuMemMap(base + i * size, size, 0, pieces[i], 0));
    for (auto piece : pieces)
        OK(cuMemRelease(piece));
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuMemSetAccess(base, 3 * size, &access, 1));

    std::vector<unsigned> ones(32, 1);
    OK(cuMemcpyHtoD(base + size - 64, ones.data(), 128));
    OK(launch_add(load_add(), base + size - 64, 2));
    EQUAL(read_device(base + size), 103);
    EQUAL(read_device(base + 3 * size - 4), 103);
    OK(cuMemUnmap(base, size));
    EQUAL(read_device(base + 3 * size - 4), 103);
    OK(cuMemUnmap(base + size, 2 * size));
    OK(cuMemAddressFree(base, 3 * size));

    int can_compress = -1;
    OK(cuDeviceGetAttribute(&can_compress, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 0));
    properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_NONE;
    properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
    OK(cuMemCreate(&pieces[0], size, &properties, 0));
    CUmemAllocationProp granted = {};
    OK(cuMemGetAllocationPropertiesFromHandle(&granted, pieces[0]));
    EQUAL(granted.allocFlags.compressionType == CU_MEM_ALLOCATION_COMP_GENERIC, can_compress);
    OK(cuMemRelease(pieces[0]));
}

// Reads the named texture at (0.75, 0.25) if the object is 0, and otherwise the object.
static const char SAMPLE_PTX[] = PTX_HEADER R"(
.global .texref named;
.visible .entry sample(.param .u64 out, .param .u64 object)
{
    .reg .f32 %f<6>;
    .reg .b64 %p, %object;
    .reg .pred %is_named;
    ld.param.u64 %p, [out];
    ld.param.u64 %object, [object];
    setp.eq.u64 %is_named, %object, 0;
    mov.f32 %f4, 0.75;
    mov.f32 %f5, 0.25;
    @%is_named tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [named, {%f4, %f5}];
    @!%is_named tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%object, {%f4, %f5}];
    st.f32 [%p], %f0;
    ret;
}
)";

static void textures()
{
    float texels[2][2] = {{8, 16}, {32, 64}};
    CUarray array;
    CUDA_ARRAY_DESCRIPTOR shape = {2, 2, CU_AD_FORMAT_FLOAT, 1}, answer;
    OK(cuArrayCreate(&array, &shape));
    OK(cuArrayGetDescriptor(&answer, array));
    TRUE(!std::memcmp(&answer, &shape, sizeof shape));
    for (size_t x : {0, 4}) {
        CUDA_MEMCPY2D column = {};
        column.srcMemoryType = CU_MEMORYTYPE_HOST, column.srcHost = texels, column.srcPitch = 8;
        column.dstMemoryType = CU_MEMORYTYPE_ARRAY, column.dstArray = array;
        column.srcXInBytes = column.dstXInBytes = x, column.WidthInBytes = 4, column.Height = 2;
        OK(cuMemcpy2D(&column));
    }

    CUmodule module;
    CUfunction sample;
    CUtexObject object = 0;
    CUdeviceptr out = zeros(4);
    OK(cuModuleLoadData(&module, SAMPLE_PTX));
    OK(cuModuleGetFunction(&sample, module, "sample"));
    auto sampled = [&] {
        void *arguments[] = {&out, &object};
        OK(cuLaunchKernel(sample, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
        return read_device<float>(out);
    };
    CUtexref named;
    CUarray bound;
    OK(cuModuleGetTexRef(&named, module, "named"));
    OK(cuTexRefSetArray(named, array, CU_TRSA_OVERRIDE_FORMAT));
    OK(cuTexRefSetFlags(named, 0));
    EQUAL(sampled(), 8);
    OK(cuTexRefSetFlags(named, CU_TRSF_NORMALIZED_COORDINATES));
    EQUAL(sampled(), 16);
    OK(cuTexRefGetArray(&bound, named));
    TRUE(bound == array);

    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY, {{array}}};
    CUDA_TEXTURE_DESC texture = {};
    texture.addressMode[0] = texture.addressMode[1] = CU_TR_ADDRESS_MODE_CLAMP;
    texture.filterMode = CU_TR_FILTER_MODE_LINEAR;
    OK(cuTexObjectCreate(&object, &resource, &texture, nullptr));
    EQUAL(sampled(), 10);
    resource = {};
    OK(cuTexObjectGetResourceDesc(&resource, object));
    TRUE(resource.res.array.hArray == array);
    OK(cuTexObjectDestroy(object));
    OK(cuArrayDestroy(array));
}

// A captured launch, then a built one, then a copy to the host.
static void graphs()
{
    CUfunction add = load_add();
    CUdeviceptr out = zeros(128);
    CUstream stream;
    CUgraph graph;
    CUgraphNode nodes[3];
    size_t count = 1;
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(launch_add(add, out, 1, stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphGetNodes(graph, nodes, &count));

    CUDA_KERNEL_NODE_PARAMS kernel;
    unsigned amount = 20, *sum;
    void *arguments[] = {&out, &amount};
    OK(cuGraphKernelNodeGetParams(nodes[0], &kernel));
    TRUE(kernel.func == add && kernel.blockDimX == 32);
    kernel.kernelParams = arguments;
    OK(cuGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel));

    OK(cuMemAllocHost((void **)&sum, 4));
    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = out;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = sum;
    copy.WidthInBytes = 4, copy.Height = copy.Depth = 1;
    OK(cuGraphAddMemcpyNode(&nodes[2], graph, &nodes[1], 1, &copy, current()));
    OK(cuGraphMemcpyNodeGetParams(nodes[2], &copy));
    TRUE(copy.srcDevice == out && copy.dstMemoryType == CU_MEMORYTYPE_HOST && copy.WidthInBytes == 4);

    CUgraphExec exec;
    OK(cuGraphInstantiate(&exec, graph, 0));
    OK(cuGraphLaunch(exec, stream));
    OK(cuGraphLaunch(exec, stream));
    OK(cuStreamSynchronize(stream));
    EQUAL(*sum, 442);
    OK(cuGraphExecDestroy(exec));
    OK(cuGraphDestroy(graph));
}

int main(int count, char **paths)
{
    starting();
    contexts();
    beside_the_runtime();
    entry_points();
    modules();
    for (int i = 1; i < count; i++)
        images(paths[i]);
    linking();
    launches();
    memory();
    virtual_memory();
    textures();
    graphs();
    return verdict();
}
