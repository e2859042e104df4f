// Small kernels that each press on one part of the timing model:
//
//   probes KERNEL BLOCKS THREADS [A [B [C]]] [KERNEL ...]
//
// Every kernel takes the same buffer of zeros and three numbers. The buffer starts outside the caches, and
// the program prints a checksum of its first words. A kernel named `&KERNEL` goes to a stream of its own.
#include "workload.h"

#include <cctype>
#include <cstring>

constexpr size_t BUFFER_WORDS = 16 << 20, CHECKED_WORDS = 4096, TABLE_WORDS = 4096;

__device__ __align__(1024) unsigned buffer[BUFFER_WORDS];
__constant__ unsigned table[TABLE_WORDS];
extern __shared__ unsigned scratch[];

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ unsigned load(const unsigned *address)
{
    unsigned value;
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(address));
    return value;
}

// Makes a value matter without a store, since no kernel computes this one.
__device__ void keep(unsigned *data, unsigned value)
{
    if (value == 0xdeadbeef)
        *data = value;
}

#define PROBE(name, a, b, c) extern "C" __global__ void name(unsigned *data, int a, int b, int c)

PROBE(empty, , , shared_bytes) {}

// Each thread reads or writes 16 bytes a trip, and the grid sweeps `trips` consecutive stretches.
PROBE(stream, trips, reads, writes)
{
    size_t threads = gridDim.x * blockDim.x;
    uint4 *from = (uint4 *)data + thread_number(), *to = from + (reads ? threads * trips : 0);
    unsigned sum = 0;
    if (reads && writes) {
#pragma unroll 4
        for (int trip = 0; trip < trips; trip++)
            to[trip * threads] = __ldg(&from[trip * threads]);
    } else if (reads) {
#pragma unroll 4
        for (int trip = 0; trip < trips; trip++) {
            uint4 value = from[trip * threads];
            sum += value.x ^ value.y ^ value.z ^ value.w;
        }
    } else {
        for (int trip = 0; trip < trips; trip++)
            to[trip * threads] = make_uint4(0, 0, 0, 0);
    }
    keep(data, sum);
}

// One word for each thread, `stride` words apart, loaded `repeats` times in a dependent chain.
PROBE(gather, stride, offset, repeats)
{
    unsigned value = 0;
#pragma unroll 1
    for (int i = 0; i < repeats; i++)
        value = load(data + thread_number() * stride + offset + value);
    keep(data, value);
}

// Stores `words` consecutive words for each thread, one at a time, `stride` words apart.
PROBE(scatter, stride, words, offset)
{
#pragma unroll 1
    for (int i = 0; i < words; i++)
        data[thread_number() * stride + offset + i] = 0;
}

// All threads walk the same `lines`, `stride` lines apart, `laps` times.
PROBE(chase, lines, stride, laps)
{
    unsigned value = 0;
    for (int lap = 0; lap < laps; lap++)
#pragma unroll 1
        for (int line = 0; line < lines; line++)
            value = load(data + line * stride * 32 + value);
    keep(data, value);
}

// Each thread stores a word and loads it back.
PROBE(update, repeats, , )
{
#pragma unroll 1
    for (int i = 0; i < repeats; i++) {
        unsigned value = load(&data[thread_number()]);
        asm volatile("st.global.u32 [%0], %1;" ::"l"(&data[thread_number()]), "r"(value + 1) : "memory");
    }
}

PROBE(wide_loads, , , )
{
    unsigned sum = 0;
#pragma unroll
    for (int i = 0; i < 100; i++) {
        uint4 value;
        asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                     : "l"(data));
        sum += value.x + value.y + value.z + value.w;
    }
    keep(data, sum);
}

// One store and `loads` independent loads of shared memory, with lanes `stride` words apart.
PROBE(banks, stride, loads, shared_bytes)
{
    volatile unsigned *word = &scratch[threadIdx.x % 32 * stride];
    *word = 0;
    unsigned sum = 0;
#pragma unroll 8
    for (int i = 0; i < loads; i++)
        sum += *word;
    keep(data, sum);
}

PROBE(local_array, words, , )
{
    unsigned array[64];
#pragma unroll 1
    for (int i = 0; i < words; i++)
        array[i] = threadIdx.x + i;
    unsigned sum = 0;
#pragma unroll 1
    for (int i = 0; i < words; i++)
        sum += array[words - 1 - i];
    data[thread_number()] = sum;
}

PROBE(constants, lines, stride, laps)
{
    unsigned value = 0;
    for (int lap = 0; lap < laps; lap++)
#pragma unroll 1
        for (int line = 0; line < lines; line++)
            value = table[line * stride * 32 + value];
    keep(data, value);
}

// Threads take tickets, and record them: a race that only the model's timing decides.
PROBE(tickets, counters, , shared_bytes)
{
    scratch[0] = 0;
    __syncthreads();
    unsigned in_group = atomicAdd(&scratch[0], 1);
    unsigned in_grid = atomicAdd(&data[thread_number() % counters], 1);
    data[counters + thread_number()] = in_grid * 1024 + in_group;
}

PROBE(barriers, count, , )
{
#pragma unroll 1
    for (int i = 0; i < count; i++)
        __syncthreads();
}

PROBE(fences, count, , )
{
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        data[thread_number()] = i;
        __threadfence();
    }
}

// The lanes of a warp take turns, so each waits for another that has diverged from it.
PROBE(relay, , , )
{
    volatile unsigned *turn = data;
    while (*turn != threadIdx.x)
        ;
    *turn = threadIdx.x + 1;
}

// The warp ends without waiting for a load that goes past the L1.
PROBE(bypass, , , )
{
    asm volatile("{ .reg .u32 t; ld.volatile.global.u32 t, [%0]; }" ::"l"(data + thread_number()));
}

// Independent multiply-adds with three register operands each, and some integer work beside them.
PROBE(operands, trips, , )
{
    float x[8];
    unsigned bits[2] = {threadIdx.x, blockIdx.x};
    for (int i = 0; i < 8; i++)
        x[i] = threadIdx.x * i;
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
#pragma unroll
        for (int i = 0; i < 32; i++) {
            asm volatile("fma.rn.f32 %0, %1, %2, %0;"
                         : "+f"(x[i % 8])
                         : "f"(x[(i + 2) % 8]), "f"(x[(i + 4) % 8]));
            if (i % 2)
                asm volatile("xor.b32 %0, %0, %1;"
                             : "+r"(bits[i / 2 % 2])
                             : "r"(__float_as_uint(x[(i + 3) % 8])));
        }
    }
    keep(data, bits[0] + bits[1]);
}

// A loop whose body is 16 KiB of machine code.
PROBE(long_code, laps, , )
{
    unsigned value = threadIdx.x;
#pragma unroll 1
    for (int lap = 0; lap < laps; lap++) {
#pragma unroll
        for (int i = 0; i < 1024; i++)
            asm volatile("mad.lo.u32 %0, %0, %0, 1;" : "+r"(value));
    }
    keep(data, value);
}

// As written, each load is used before the next one starts.
PROBE(unrolled, , , )
{
    unsigned sum = 0;
#pragma unroll
    for (int i = 0; i < 8; i++)
        asm volatile("{ .reg .u32 t; ld.global.u32 t, [%1]; add.u32 %0, %0, t; }"
                     : "+r"(sum)
                     : "l"(data + i * 32));
    keep(data, sum);
}

struct Probe {
    const char *name;
    void (*kernel)(unsigned *, int, int, int);
    bool c_is_shared_bytes;
};

static const Probe probes[] = {
    {"empty", empty, true},     {"stream", stream},         {"gather", gather},
    {"scatter", scatter},       {"chase", chase},           {"update", update},
    {"wide_loads", wide_loads}, {"banks", banks, true},     {"local_array", local_array},
    {"constants", constants},   {"tickets", tickets, true}, {"barriers", barriers},
    {"fences", fences},         {"bypass", bypass},         {"operands", operands},
    {"long_code", long_code},   {"unrolled", unrolled},     {"relay", relay},
};

static const Probe &probe_named(const char *name)
{
    for (const Probe &probe : probes)
        if (!std::strcmp(probe.name, name))
            return probe;
    std::printf("FAIL: no probe named %s\n", name);
    std::exit(1);
}

int main(int argc, char **argv)
{
    unsigned *data;
    CHECK(cudaGetSymbolAddress((void **)&data, buffer));
    for (int next = 1; next < argc;) {
        const char *name = argv[next++];
        cudaStream_t queue = nullptr;
        if (*name == '&') {
            name++;
            CHECK(cudaStreamCreate(&queue));
        }
        const Probe &probe = probe_named(name);
        int numbers[5] = {1, 1};
        for (int i = 0; i < 5 && next < argc && std::isdigit(*argv[next]); i++)
            numbers[i] = std::atoi(argv[next++]);
        int shared_bytes = probe.c_is_shared_bytes ? numbers[4] : 0;
        probe.kernel<<<numbers[0], numbers[1], shared_bytes, queue>>>(data, numbers[2], numbers[3],
                                                                      numbers[4]);
        CHECK(cudaGetLastError());
    }
    unsigned checksum = 0;
    for (unsigned word : to_host(data, CHECKED_WORDS))
        checksum = checksum * 31 + word;
    std::printf("%u\n", checksum);
}
