// Allocations, copies, fills and symbols. Every expectation is meant to hold on a real GPU too.
#include "check.h"

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor = 5;
__managed__ int shared_with_host = 40;

__global__ void increment(int *values) { values[threadIdx.x]++; }
__global__ void use_symbols() { table[threadIdx.x] = table[threadIdx.x] * factor + shared_with_host; }
__global__ void bump_managed() { shared_with_host++; }

static cudaPointerAttributes attributes_of(const void *pointer)
{
    cudaPointerAttributes attributes = {};
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes;
}

static void allocations()
{
    char *memory = (char *)1;
    OK(cudaMalloc(&memory, 0));
    TRUE(memory == nullptr);
    GIVES(cudaErrorInvalidValue, cudaMalloc((void **)nullptr, 4));
    GIVES(cudaErrorMemoryAllocation, cudaMalloc(&memory, size_t(1) << 45));
    GIVES(cudaErrorMemoryAllocation, cudaMalloc(&memory, ~size_t(0)));

    size_t before, after, total;
    OK(cudaMemGetInfo(&before, &total));
    OK(cudaMalloc(&memory, 1 << 30));
    OK(cudaMemGetInfo(&after, &total));
    TRUE(after < before && before <= total);
    EQUAL((size_t)memory % 256, 0);
    OK(cudaMemset(memory + (1 << 30) - 1, 9, 1));
    EQUAL(read_device(memory + (1 << 30) - 1), 9);
    EQUAL(attributes_of(memory + 5).type, cudaMemoryTypeDevice);
    TRUE(attributes_of(memory + 5).devicePointer == memory + 5);
    TRUE(attributes_of(memory).hostPointer == nullptr);
    EQUAL(attributes_of(&total).type, cudaMemoryTypeUnregistered);

    GIVES(cudaErrorInvalidValue, cudaFree(memory + 1));
    GIVES(cudaErrorInvalidValue, cudaFree(&total));
    GIVES(cudaErrorInvalidValue, cudaFreeHost(memory));
    OK(cudaFree(memory));
    GIVES(cudaErrorInvalidValue, cudaFree(memory));
    OK(cudaFree(nullptr));

    std::vector<int *> many(20000);
    for (int *&pointer : many)
        OK(cudaMalloc(&pointer, 100));
    OK(cudaMemset(many[12345], 0, 100));
    increment<<<1, 25>>>(many[12345]);
    EQUAL(read_device(many[12345] + 24), 1);
    for (int *pointer : many)
        OK(cudaFree(pointer));
}

static void host_memory()
{
    int *pinned, *mapped;
    GIVES(cudaErrorInvalidValue, cudaHostAlloc(&pinned, 64, 0x100));
    OK(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    unsigned flags = 0;
    OK(cudaHostGetFlags(&flags, pinned));
    EQUAL(flags, cudaHostAllocMapped);
    EQUAL(attributes_of(pinned).type, cudaMemoryTypeHost);
    OK(cudaMemset(pinned, 1, 64));
    EQUAL(pinned[15], 0x01010101);
    increment<<<1, 16>>>(mapped);
    OK(cudaDeviceSynchronize());
    EQUAL(pinned[15], 0x01010102);
    OK(cudaFreeHost(pinned));

    std::vector<int> own(2048, 7);
    GIVES(cudaErrorInvalidValue, cudaHostGetDevicePointer(&mapped, own.data(), 0));
    GIVES(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(own.data()));
    OK(cudaHostRegister(own.data(), 8192, cudaHostRegisterMapped));
    GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(own.data(), 8192, 0));
    OK(cudaHostGetDevicePointer(&mapped, own.data() + 100, 0));
    increment<<<1, 32>>>(mapped);
    OK(cudaDeviceSynchronize());
    EQUAL(own[131], 8);
    EQUAL(own[132], 7);
    OK(cudaHostUnregister(own.data()));
    EQUAL(attributes_of(own.data()).type, cudaMemoryTypeUnregistered);
}

static void managed_memory()
{
    int *managed;
    GIVES(cudaErrorInvalidValue, cudaMallocManaged(&managed, 64, 0));
    OK(cudaMallocManaged(&managed, 64));
    EQUAL(attributes_of(managed).type, cudaMemoryTypeManaged);
    managed[3] = 10;
#if CUDART_VERSION >= 13000
    cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemPrefetchAsync(managed, 64, gpu, 0));
#else
    int gpu = 0;
    OK(cudaMemPrefetchAsync(managed, 64, gpu));
#endif
    OK(cudaMemAdvise(managed, 64, cudaMemAdviseSetPreferredLocation, gpu));
    increment<<<1, 16>>>(managed);
    OK(cudaDeviceSynchronize());
    EQUAL(managed[3], 11);
    OK(cudaFree(managed));
}

static void linear_copies()
{
    int source[4] = {1, 2, 3, 4}, result[4] = {};
    int *a = device_zeros<int>(4), *b = device_zeros<int>(4);
    OK(cudaMemcpy(a, source, 16, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(b, a, 16, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(a, b + 2, 8, cudaMemcpyDefault));
    OK(cudaMemcpy(result, a, 16, cudaMemcpyDefault));
    EQUAL(result[0] * 1000 + result[1] * 100 + result[2] * 10 + result[3], 3434);
    OK(cudaMemcpy(result, source, 16, cudaMemcpyHostToHost));
    EQUAL(result[0], 1);

    // Pageable memory is the program's again as soon as the call returns.
    OK(cudaMemcpyAsync(a, source, 16, cudaMemcpyHostToDevice));
    source[1] = 99;
    OK(cudaMemcpyAsync(result, a, 16, cudaMemcpyDeviceToHost));
    EQUAL(result[1], 2);

    std::vector<char> large(8 << 20);
    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(a, source, 16, cudaMemcpyKind(7)));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(nullptr, source, 16, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(a, nullptr, 16, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(result, source, 16, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(result, a, 16, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(a, large.data(), large.size(), cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(large.data(), a, 20, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidValue, cudaMemset(a, 0, large.size()));
    GIVES(cudaErrorInvalidValue, cudaMemset(result, 0, 16));
    OK(cudaFree(b));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(result, b, 16, cudaMemcpyDeviceToHost));
    OK(cudaFree(a));
}

static void pitched_copies()
{
    char *rows;
    size_t pitch;
    char source[3][5] = {"abcd", "efgh", "ijkl"}, result[3][4];
    OK(cudaMallocPitch(&rows, &pitch, 5, 3));
    EQUAL(pitch, 512);
    OK(cudaMemcpy2D(rows, pitch, source, 5, 4, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(rows + pitch + 1, pitch, '.', 2, 2));
    OK(cudaMemcpy2DAsync(result, 4, rows, pitch, 4, 3, cudaMemcpyDeviceToHost));
    OK(cudaDeviceSynchronize());
    EQUAL(std::memcmp(result, "abcde..hi..l", 12), 0);
    GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(rows, pitch, source, 3, 4, 3, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemset2D(rows, pitch, 0, 4, 100000));
    OK(cudaFree(rows));

    cudaPitchedPtr box;
    OK(cudaMalloc3D(&box, make_cudaExtent(4, 3, 3)));
    OK(cudaMemset3D(box, '-', make_cudaExtent(4, 3, 3)));
    char cube[] = "12345678", whole[37] = {};
    cudaMemcpy3DParms in = {}, out = {};
    in.srcPtr = make_cudaPitchedPtr(cube, 2, 2, 2);
    in.dstPtr = out.srcPtr = box;
    in.dstPos = make_cudaPos(1, 1, 1);
    in.extent = make_cudaExtent(2, 2, 2);
    in.kind = out.kind = cudaMemcpyDefault;
    out.dstPtr = make_cudaPitchedPtr(whole, 4, 4, 3);
    out.extent = make_cudaExtent(4, 3, 3);
    OK(cudaMemcpy3DAsync(&in));
    OK(cudaMemcpy3D(&out));
    EQUAL(std::strcmp(whole, "-----------------12--34------56--78-"), 0);
    OK(cudaFree(box.ptr));
}

static void symbols()
{
    int value = 10, result[4], *address;
    size_t size;
    OK(cudaGetSymbolSize(&size, table));
    EQUAL(size, 16);
    OK(cudaMemcpyFromSymbol(result, factor, 4));
    EQUAL(result[0], 5);
    OK(cudaMemcpyToSymbol(factor, &value, 4));
    OK(cudaMemcpyToSymbolAsync(table, &value, 4, 8));
    shared_with_host += 2;
    use_symbols<<<1, 4>>>();
    bump_managed<<<1, 1>>>();
    OK(cudaMemcpyFromSymbolAsync(result, table, 16));
    OK(cudaDeviceSynchronize());
    EQUAL(result[1], 62);
    EQUAL(result[2], 142);
    EQUAL(shared_with_host, 43);
    EQUAL(attributes_of(&shared_with_host).type, cudaMemoryTypeManaged);
    OK(cudaGetSymbolAddress((void **)&address, table));
    EQUAL(read_device(address + 3), 82);

    GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(value, &value, 4));
    GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(table, result, 16, 4));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(table, result, 4, 0, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidValue, cudaFree(address));
}

int main()
{
    allocations();
    host_memory();
    managed_memory();
    linear_copies();
    pitched_copies();
    symbols();
    return verdict();
}
