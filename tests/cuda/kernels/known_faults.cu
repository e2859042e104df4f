// Inputs that other simulators have got wrong. Operands arrive as parameters, so nothing is folded.
#include "../check.h"

__device__ __noinline__ int add_one(int x) { return x + 1; }
__device__ __noinline__ int twice(int x) { return x * 2; }
__device__ int (*callees[])(int) = {add_one, twice};

// test_kernels.py turns these bounds into .reqntid and .maxnreg, and gives the pointer a .ptr attribute.
extern "C" __global__ void __launch_bounds__(32, 1) call_through_pointer(int *results, int argument)
{
    results[threadIdx.x] = callees[threadIdx.x % 2](argument);
}

__global__ void rounding(float one, float tiny, int odd, float factor, uint32_t *bits)
{
    asm("add.rm.f32 %0, %1, %2;" : "=r"(bits[0]) : "f"(one), "f"(tiny));
    asm("add.rp.f32 %0, %1, %2;" : "=r"(bits[1]) : "f"(one), "f"(tiny));
    asm("cvt.rz.f32.s32 %0, %1;" : "=r"(bits[2]) : "r"(odd));
    asm("fma.rn.f32 %0, %1, %1, %2;" : "=r"(bits[3]) : "f"(factor), "f"(-one));
}

__global__ void field_past_the_top(uint32_t value, uint32_t start, uint32_t *fields)
{
    asm("bfe.u32 %0, %1, %2, 8;" : "=r"(fields[0]) : "r"(value), "r"(start));
    asm("bfe.s32 %0, %1, %2, 8;" : "=r"(fields[1]) : "r"(value), "r"(start));
}

__global__ void high_half(int64_t a, int64_t b, int64_t *high)
{
    asm("mul.hi.s64 %0, %1, %2;" : "=l"(*high) : "l"(a), "l"(b));
}

static int64_t high_half_of(int64_t a, int64_t b)
{
    DeviceArray<int64_t> high(1);
    high_half<<<1, 1>>>(a, b, high);
    return high.read()[0];
}

int main()
{
    DeviceArray<int> called(32);
    call_through_pointer<<<1, 32>>>(called, 10);
    CHECK_EACH(called, i % 2 ? 20 : 11);

    DeviceArray<uint32_t> rounded(4), fields(2);
    rounding<<<1, 1>>>(1, 0x1p-24f, 16777219, 1 + 0x1p-12f, rounded);
    const uint32_t wanted[] = {0x3f800000, 0x3f800001, 0x4b800001, 0x3a000400 /* 2^-11 + 2^-24 */};
    CHECK_EACH(rounded, wanted[i]);
    field_past_the_top<<<1, 1>>>(0xffffffff, 32, fields);
    CHECK_EACH(fields, i == 0 ? 0 : 0xffffffff);

    CHECK_EQUAL(high_half_of(-1, 1), -1);
    CHECK_EQUAL(high_half_of(-(1ll << 32), 1ll << 32), -1);
    CHECK_EQUAL(high_half_of(INT64_MIN, INT64_MIN), 1ll << 62);
    return verdict();
}
