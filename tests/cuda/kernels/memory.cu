// Every state space and access width, generic addresses, parameters and special registers.
#include "../check.h"

HOST_DEVICE uint64_t local_arrays(uint32_t id)
{
    int8_t bytes[13];
    uint64_t words[11], sum = 0;
    for (uint32_t i = 0; i < 13; i++)
        bytes[(i + id) % 13] = int8_t(scramble(id + i));
    for (uint32_t i = 0; i < 11; i++)
        words[(i + id) % 11] = uint64_t(id) << 3 * i;
    for (uint32_t i = 0; i < id % 10; i++)
        sum += words[scramble(i + id) % 11] += bytes[sum % 13];
    return sum;
}

__constant__ uint32_t constant_words[8] = {10, 11, 12, 13, 14, 15, 16, 17};
__constant__ int16_t uploaded[64];
__device__ uint32_t global_words[8] = {20, 21, 22, 23, 24, 25}; // the rest is zero
__device__ const uint32_t *pointers[] = {&global_words[3], &constant_words[5], nullptr};
__device__ const char *greeting = "heddle";
__device__ double fractions[2][2] = {{0.5, -1.25}, {3}};

struct Node {
    int8_t value;
    const Node *next;
};

__device__ Node last_node = {-7, nullptr}, first_node = {3, &last_node};

__device__ int initialised_data(uint32_t id)
{
    int sum = pointers[id % 3] ? *pointers[id % 3] : 0;
    for (const Node *node = id & 1 ? &first_node : &last_node; node; node = node->next)
        sum += node->value;
    return sum + greeting[id % 7] + int(4 * fractions[id / 2 % 2][id % 2]) + uploaded[id % 64];
}

static void check_initialised_data()
{
    int16_t values[64];
    for (int i = 0; i < 64; i++)
        values[i] = int16_t(-100 * i);
    CHECK_CALL(cudaMemcpyToSymbol(uploaded, values, sizeof values));
    const int pointed_at[] = {23, 15, 0}, quarters[] = {2, -5, 12, 0};
    CHECK_FUNCTION(initialised_data, pointed_at[i % 3] + (i & 1 ? -4 : -7) + "heddle"[i % 7] +
                                         quarters[i % 4] + values[i % 64]);
}

__device__ __noinline__ uint32_t load(const uint32_t *address) { return *address; }
__device__ __noinline__ void store(uint32_t *address, uint32_t value) { *address = value; }

// One instruction reaches a different space in each lane.
__global__ void generic_addresses(uint32_t *scratch, uint32_t *results)
{
    __shared__ uint32_t shared[64];
    uint32_t id = threadIdx.x, local[2] = {1, 1};
    shared[id] = scratch[id] = 1;
    uint32_t *places[] = {&shared[id], &local[id / 4 % 2], &scratch[id]};
    if (id % 4 < 3)
        store(places[id % 4], 100 + id);
    const uint32_t *source = id % 4 < 3 ? places[id % 4] : &constant_words[id % 8];
    uint32_t space =
        __isShared(source) + 2 * __isLocal(source) + 4 * __isGlobal(source) + 8 * __isConstant(source);
    uint32_t directly = shared[id] + local[0] + local[1] + scratch[id];
    results[id] = space << 24 | directly << 12 | load(source);
}

// Copies global -> shared -> local -> global, in reverse order.
template <class T> __global__ void copy_through_every_space(const T *in, T *out, unsigned zero)
{
    __shared__ T shared[64];
    T local[2];
    shared[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    local[zero] = shared[63 - threadIdx.x];
    local[1 - zero] = __ldg(&in[0]);
    out[threadIdx.x] = local[2 * zero];
}

static std::vector<uint8_t> random_bytes(unsigned count)
{
    std::vector<uint8_t> bytes(count);
    for (unsigned i = 0; i < count; i++)
        bytes[i] = uint8_t(scramble(i));
    return bytes;
}

template <class T> void check_width()
{
    constexpr unsigned size = sizeof(T);
    std::vector<uint8_t> bytes = random_bytes(64 * size);
    DeviceArray<uint8_t> in(bytes), out(65 * size);
    copy_through_every_space<<<1, 64>>>((T *)(uint8_t *)in, (T *)(uint8_t *)out, 0);
    check_each(__LINE__, __PRETTY_FUNCTION__, out,
               [&](unsigned i) { return i < 64 * size ? bytes[(63 - i / size) * size + i % size] : 0; });
}

template <class... Types> void check_widths() { (check_width<Types>(), ...); }

// The register is wider than the value in memory.
__global__ void extend(const uint64_t *in, int64_t *out)
{
    const uint64_t *from = &in[threadIdx.x];
    int64_t *to = &out[9 * threadIdx.x];
    int32_t word;
    int16_t low, high;
    asm("ld.s8 %0, [%1];" : "=l"(to[0]) : "l"(from));
    asm("ld.u8 %0, [%1+1];" : "=l"(to[1]) : "l"(from));
    asm("ld.s16 %0, [%1+2];" : "=l"(to[2]) : "l"(from));
    asm("ld.u16 %0, [%1+-2];" : "=l"(to[3]) : "l"(from + 1));
    asm("ld.s32 %0, [%1+4];" : "=l"(to[4]) : "l"(from));
    asm("ld.u32 %0, [%1];" : "=l"(to[5]) : "l"(from));
    asm("ld.s8 %0, [%1+3];" : "=r"(word) : "l"(from));
    asm("ld.v2.s8 {%0, %1}, [%2+4];" : "=h"(low), "=h"(high) : "l"(from));
    to[6] = word;
    to[7] = low;
    to[8] = high;
}

static void check_extension()
{
    std::vector<uint64_t> words(32);
    std::memcpy(words.data(), random_bytes(256).data(), 256);
    std::vector<int64_t> wanted;
    for (uint64_t x : words)
        wanted.insert(wanted.end(),
                      {int8_t(x), uint8_t(x >> 8), int16_t(x >> 16), uint16_t(x >> 48), int32_t(x >> 32),
                       uint32_t(x), int8_t(x >> 24), int8_t(x >> 32), int8_t(x >> 40)});
    DeviceArray<uint64_t> in(words);
    DeviceArray<int64_t> extended(wanted.size());
    extend<<<1, 32>>>(in, extended);
    CHECK_EACH(extended, wanted[i]);
}

// The pointers are equal, which the compiler cannot know: no load may pass a store.
__global__ void overlapping_accesses(uint32_t *words, uint8_t *bytes, uint32_t *results)
{
    uint32_t id = thread_index();
    uint32_t before = words[id];
    words[id] = 0x11223344;
    bytes[4 * id + 1] = uint8_t(id);
    uint32_t merged = words[id];
    words[id] = merged + 0x01000000;
    results[id] = before + merged + bytes[4 * id + 3];
}

// Neighbouring bytes of one word come from different blocks.
__global__ void interleave_bytes(uint8_t *bytes)
{
    bytes[threadIdx.x * gridDim.x + blockIdx.x] = uint8_t(blockIdx.x + 1);
}

__shared__ uint16_t module_shared[64];
extern __shared__ uint64_t dynamic_shared[];

__device__ __noinline__ uint32_t read_module_shared(uint32_t index)
{
    return module_shared[index] + uint32_t(dynamic_shared[index] >> 32);
}

__global__ void kinds_of_shared_memory(uint32_t *results)
{
    __shared__ uint8_t odd_sized[67];
    uint32_t id = threadIdx.x, dynamic_bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(dynamic_bytes));
    odd_sized[id] = uint8_t(id + blockIdx.x);
    module_shared[id] = uint16_t(id * 100);
    dynamic_shared[id] = uint64_t(id * 10000) << 32;
    __syncthreads();
    results[thread_index()] = odd_sized[63 - id] + read_module_shared(id ^ 1) + dynamic_bytes;
}

struct Large {
    int8_t first;
    double real;
    uint32_t words[900];
    int16_t last;
};

__global__ void by_value(int8_t before, Large large, int16_t after, int *results)
{
    large.words[threadIdx.x] += 1; // in this thread's own copy
    results[threadIdx.x] =
        before + large.first + int(large.real) + large.words[threadIdx.x * 14] + large.last + after;
}

__global__ void by_address(const __grid_constant__ Large large, int *results)
{
    results[threadIdx.x] = load(&large.words[threadIdx.x * 14]) + large.last;
}

static void check_parameters()
{
    Large large = {-1, 20, {}, -300};
    for (uint32_t i = 0; i < 900; i++)
        large.words[i] = 1000 * i;
    DeviceArray<int> results(64);
    by_value<<<1, 64>>>(-4, large, -50, results);
    CHECK_EACH(results, 14000 * i - 335 + (i == 0));
    by_address<<<1, 64>>>(large, results);
    CHECK_EACH(results, 14000 * i - 300);
}

// Lanes are numbered along x, then y, then z, whatever the warp's size.
__global__ void coordinates(uint32_t *results)
{
    uint32_t thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    uint32_t block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z), lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    results[block * blockDim.x * blockDim.y * blockDim.z + thread] =
        (lane == thread % warpSize) + 2 * gridDim.z + 8 * thread + 1024 * block;
}

__global__ void clock_and_core(uint32_t *results)
{
    uint32_t core, cores;
    long long start = clock64();
    asm volatile("mov.u32 %0, %%smid; mov.u32 %1, %%nsmid;" : "=r"(core), "=r"(cores));
    results[thread_index()] = core < cores && clock64() > start;
}

int main()
{
    CHECK_LIKE_HOST(local_arrays);
    check_initialised_data();
    check_widths<uint8_t, int16_t, float, int64_t, char2, uchar4, short2, ushort4, int2, float4, double2>();
    check_extension();
    check_parameters();

    DeviceArray<uint32_t> scratch(64), generic(64);
    generic_addresses<<<1, 64>>>(scratch, generic);
    CHECK_EACH(generic,
               1 << (24 + i % 4) | (i % 4 < 3 ? (103 + i) << 12 | (100 + i) : 4 << 12 | (10 + i % 8)));

    DeviceArray<uint32_t> words(std::vector<uint32_t>(128, 5)), overlapped(128);
    overlapping_accesses<<<2, 64>>>(words, (uint8_t *)(uint32_t *)words, overlapped);
    CHECK_EACH(overlapped, 5 + 0x11220044 + (i << 8) + 0x12);
    CHECK_EACH(words, 0x12220044 + (i << 8));

    DeviceArray<uint8_t> interleaved(7 * 40);
    interleave_bytes<<<7, 40>>>(interleaved);
    CHECK_EACH(interleaved, i % 7 + 1);

    DeviceArray<uint32_t> from_shared(3 * 64);
    kinds_of_shared_memory<<<3, 64, 512>>>(from_shared);
    CHECK_EACH(from_shared, 63 - i % 64 + i / 64 + (i % 64 ^ 1) * 10100 + 512);

    DeviceArray<uint32_t> positions(12 * 105), sound(4 * 32);
    coordinates<<<dim3(2, 3, 2), dim3(5, 7, 3)>>>(positions);
    CHECK_EACH(positions, 5 + 8 * (i % 105) + 1024 * (i / 105));
    clock_and_core<<<4, 32>>>(sound);
    CHECK_EACH(sound, 1);
    return verdict();
}
