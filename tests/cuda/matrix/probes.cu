// Kernels whose cost or failure is looked at from outside: KERNEL BLOCKS THREADS ROUNDS PITCH. Not for a real
// card. Needs -arch=sm_89.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define KERNEL(name) __global__ void name(unsigned *out, int rounds, unsigned pitch)

// Each round makes four independent products. %0 is the first register of an accumulator and %4 is zero.
#define PRODUCTS(name, Word, kind, instruction)                                                          \
    KERNEL(name)                                                                                         \
    {                                                                                                    \
        Word sums[4][4] = {};                                                                            \
        _Pragma("unroll 4") for (int round = 0; round < rounds;                                          \
                                 round++) for (Word(&sum)[4] :                                           \
                                               sums) asm volatile(instruction ";" : "+" kind(sum[0]),    \
                                                                  "+" kind(sum[1]), "+" kind(sum[2]),    \
                                                                  "+" kind(sum[3]) : kind(Word(pitch))); \
        *out = unsigned(sums[0][0] + sums[1][0] + sums[2][0] + sums[3][0]);                              \
    }
#define SUMS "{%0,%1,%2,%3}"
#define DENSE(name, form) \
    PRODUCTS(name, unsigned, "r", "mma.sync.aligned.row.col." form " " SUMS ",{%4,%4,%4,%4},{%4,%4}," SUMS)

DENSE(f16, "m16n8k16.f32.f16.f16.f32")
DENSE(bf16, "m16n8k16.f32.bf16.bf16.f32")
DENSE(tf32, "m16n8k8.f32.tf32.tf32.f32")
DENSE(e4m3, "m16n8k32.f32.e4m3.e4m3.f32")
DENSE(s8, "m16n8k32.s32.s8.s8.s32")
DENSE(s4, "m16n8k64.s32.s4.s4.s32")
DENSE(b1, "m16n8k256.s32.b1.b1.s32.xor.popc")
PRODUCTS(f64, uint64_t, "l", "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%4},{%4},{%0,%1}")
PRODUCTS(sparse, unsigned, "r",
         "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 " SUMS
         ",{%4,%4,%4,%4},{%4,%4,%4,%4}," SUMS ",0x44444444,0")
#define EIGHT "{%4,%4,%4,%4,%4,%4,%4,%4}"
PRODUCTS(wmma, unsigned, "r",
         "wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16 " SUMS "," EIGHT "," EIGHT "," SUMS)

// %4 is the lane's row, %5 the first row, and %6 the stride in halves.
#define LOADS(name, instruction)                                                               \
    KERNEL(name)                                                                               \
    {                                                                                          \
        __shared__ __align__(128) char rows[4096];                                             \
        unsigned first = unsigned(__cvta_generic_to_shared(rows)), r[4] = {}, sum = 0;         \
        for (int round = 0; round < rounds; round++, sum += r[0])                              \
            asm volatile(instruction ";"                                                       \
                         : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3])                      \
                         : "r"(first + threadIdx.x % 32 * pitch), "r"(first), "r"(pitch / 2)); \
        *out = sum;                                                                            \
    }

LOADS(x1, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0},[%4]")
LOADS(x2, "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1},[%4]")
LOADS(x4, "ldmatrix.sync.aligned.m8n8.x4.shared.b16 " SUMS ",[%4]")
LOADS(wmma_load, "wmma.load.a.sync.aligned.col.m16n16k16.shared.bf16 " SUMS ",[%5],%6")

KERNEL(half_pairs)
{
    for (int round = 0; round < rounds; round++)
        asm volatile("fma.rn.f16x2 %0,%0,%0,%0;" : "+r"(pitch));
    *out = pitch;
}

int main(int count, char **words)
{
#define ROW(name)   \
    {               \
#name, name \
    }
    const struct {
        const char *name;
        void (*kernel)(unsigned *, int, unsigned);
    } kernels[] = {ROW(f16), ROW(bf16), ROW(tf32), ROW(e4m3),      ROW(s8),
                   ROW(s4),  ROW(b1),   ROW(f64),  ROW(sparse),    ROW(wmma),
                   ROW(x1),  ROW(x2),   ROW(x4),   ROW(wmma_load), ROW(half_pairs)};
    unsigned *out;
    cudaMalloc(&out, sizeof *out);
    for (const auto &row : kernels)
        if (count == 6 && std::strcmp(row.name, words[1]) == 0)
            row.kernel<<<std::atoi(words[2]), std::atoi(words[3])>>>(out, std::atoi(words[4]),
                                                                     std::atoi(words[5]));
    cudaError_t status = cudaGetLastError();
    status = status ? status : cudaDeviceSynchronize();
    std::puts(cudaGetErrorName(status));
    return status != cudaSuccess;
}
