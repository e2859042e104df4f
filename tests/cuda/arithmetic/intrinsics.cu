// Holds the intrinsics of cuda_fp16.h, cuda_bf16.h and cuda_fp8.h to those headers' host code, and the SIMD
// intrinsics to plain loops. Build it with -arch=compute_80 or later.
#include "../check.h"

#include <algorithm>
#include <cmath>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

constexpr unsigned CASES = 2048, MAX_RESULTS = 32;

struct Results {
    uint32_t values[MAX_RESULTS];
    int lines[MAX_RESULTS];
    unsigned count;

    template <class T> HOST_DEVICE void add(int line, T value)
    {
        static_assert(sizeof value <= sizeof values[0]);
        values[count] = 0;
        memcpy(&values[count], &value, sizeof value);
        lines[count++] = line;
    }
};

// Halves are widened first: ptxas 13.0 turns the store of a half's low byte into a conversion to an integer.
#define RESULT(value) out.add(__LINE__, value)

template <class T> HOST_DEVICE T from_bits(uint32_t bits)
{
    T value;
    memcpy((void *)&value, &bits, sizeof value);
    return value;
}

// Which NaN comes out is not specified.
HOST_DEVICE float one_nan(float a) { return a == a ? a : from_bits<float>(0x7fffffff); }

// Mostly within the range of the narrow types.
HOST_DEVICE float some_float(unsigned i)
{
    uint32_t bits = scramble(i);
    return from_bits<float>(i % 8 ? (bits & 0x87fff000) + 0x37000000 : bits);
}

template <class Half, class Pair> HOST_DEVICE void arithmetic(unsigned i, Results &out)
{
    Pair x = from_bits<Pair>(scramble(2 * i)), y = from_bits<Pair>(scramble(2 * i + 1));
    Half a = x.x, b = y.x;
    RESULT(one_nan(__hadd_rn(a, b)));
    RESULT(one_nan(__hsub_rn(a, b)));
    RESULT(one_nan(__hmul_rn(a, b)));
    RESULT(one_nan(__hadd_sat(a, b)));
    RESULT(one_nan(__hmul_sat(a, b)));
    RESULT(one_nan(__hneg(a)));
    RESULT(one_nan(__habs(a)));
    RESULT(one_nan(__hmin(a, b)));
    RESULT(one_nan(__hmax_nan(a, b)));
    RESULT(one_nan(__hadd2_rn(x, y).y));
    RESULT(one_nan(__hsub2_rn(x, y).x));
    RESULT(one_nan(__hmul2_rn(x, y).y));
    RESULT(one_nan(__hmax2(x, y).y));
    RESULT(__hlt(a, b));
    RESULT(__hgeu(a, b));
    RESULT(__hisnan(a));
    RESULT(__hle2(x, y));
    RESULT(__hgtu2_mask(x, y));
    RESULT(__hbne2(x, y));
    RESULT(int(a));
    RESULT((unsigned short)(a));
    RESULT(one_nan(Half(some_float(i))));
    RESULT(one_nan(Half(double(some_float(i)) * (1 + 0x1p-40))));
    RESULT(float(Half(int(scramble(i)) >> i % 32)));
}

HOST_DEVICE void conversions(unsigned i, Results &out)
{
    float a = some_float(i), b = some_float(i + CASES);
    RESULT(one_nan(__float2half_rz(a)));
    RESULT(one_nan(__float2half_rd(a)));
    RESULT(one_nan(__float2half_ru(a)));
    RESULT(one_nan(__float2bfloat16_rz(a)));
    RESULT(one_nan(__float2bfloat16_rd(a)));
    RESULT(one_nan(__float2bfloat16_ru(a)));
    RESULT(one_nan(__floats2half2_rn(a, b).y));
    RESULT(one_nan(__floats2bfloat162_rn(a, b).x));
    RESULT(float(__uint2half_ru(scramble(i) >> i % 32)));
    RESULT(float(__short2half_rd(short(scramble(i)))));
    RESULT(__nv_fp8x2_e4m3(make_float2(a, b)));
    RESULT(__nv_fp8x2_e5m2(make_float2(a, b)));
    RESULT(__nv_fp8x2_e4m3(from_bits<__half2>(scramble(i))));
    RESULT(__nv_fp8_e5m2(from_bits<__nv_bfloat16>(scramble(i))));
    RESULT(one_nan(float(from_bits<__nv_fp8_e4m3>(i))));
    RESULT(one_nan(float2(from_bits<__nv_fp8x2_e5m2>(scramble(i))).y));
}

template <class Element, class F> uint32_t each_element(uint32_t x, uint32_t y, F function, bool sum = false)
{
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Element)) {
        int value = function(Element(x >> shift), Element(y >> shift));
        result += sum ? value : uint32_t(std::make_unsigned_t<Element>(value)) << shift;
    }
    return result;
}

#ifdef __CUDA_ARCH__
#define SIMD(intrinsic, Element, expression, sum) RESULT(intrinsic(x, y))
#else
#define SIMD(intrinsic, Element, expression, sum) \
    RESULT(each_element<Element>(                 \
        x, y, [](int a, int b) { return expression; }, sum))
#endif

HOST_DEVICE void simd(unsigned i, Results &out)
{
    uint32_t x = scramble(2 * i), y = x ^ (scramble(2 * i + 1) & scramble(i));
    SIMD(__vadd2, uint16_t, a + b, false);
    SIMD(__vsub4, uint8_t, a - b, false);
    SIMD(__vaddss2, int16_t, std::clamp(a + b, -32768, 32767), false);
    SIMD(__vaddus4, uint8_t, std::min(a + b, 255), false);
    SIMD(__vsubss4, int8_t, std::clamp(a - b, -128, 127), false);
    SIMD(__vsubus2, uint16_t, std::max(a - b, 0), false);
    SIMD(__vavgs4, int8_t, (a + b) / 2 + (a + b) % 2, false);
    SIMD(__vavgu2, uint16_t, (a + b + 1) / 2, false);
    SIMD(__vabsdiffs2, int16_t, std::abs(a - b), false);
    SIMD(__vabsdiffu4, uint8_t, std::abs(a - b), false);
    SIMD(__vsads4, int8_t, std::abs(a - b), true);
    SIMD(__vsadu2, uint16_t, std::abs(a - b), true);
    SIMD(__vmins4, int8_t, std::min(a, b), false);
    SIMD(__vmaxu2, uint16_t, std::max(a, b), false);
    SIMD(__vcmpeq4, uint8_t, -(a == b), false);
    SIMD(__vcmplts2, int16_t, -(a < b), false);
    SIMD(__vsetgeu4, uint8_t, a >= b, false);
}

template <auto function> __global__ void run(Results *results)
{
    function(thread_index(), results[thread_index()]);
}

template <auto function> void check_like_host(const char *what)
{
    DeviceArray<Results> results(CASES);
    run<function><<<CASES / 128, 128>>>(results);
    std::vector<Results> got = results.read();
    bool failed[MAX_RESULTS] = {};
    for (unsigned i = 0; i < CASES; i++) {
        Results wanted = {};
        function(i, wanted);
        for (unsigned n = 0; n < wanted.count; n++)
            failed[n] =
                failed[n] || !check_equal(wanted.lines[n], what, i, got[i].values[n], wanted.values[n]);
    }
}

// Sums of small whole numbers are exact in any order.
template <class Half, class Pair> __global__ void count(Half *singles, Pair *pairs)
{
    atomicAdd(&singles[threadIdx.x % 2], Half(1.0f));
    atomicAdd(pairs, Pair(Half(1.0f), Half(-2.0f)));
}

template <class Half, class Pair> void check_atomics()
{
    DeviceArray<Half> singles(2);
    DeviceArray<Pair> pairs(1);
    count<Half, Pair><<<2, 50>>>(singles, pairs);
    CHECK_EQUAL(float(singles.read()[0]), 50);
    CHECK_EQUAL(float(singles.read()[1]), 50);
    CHECK_EQUAL(float(pairs.read()[0].x), 100);
    CHECK_EQUAL(float(pairs.read()[0].y), -200);
}

int main()
{
    check_like_host<arithmetic<__half, __half2>>("half");
    check_like_host<arithmetic<__nv_bfloat16, __nv_bfloat162>>("bfloat16");
    check_like_host<conversions>("conversions");
    check_like_host<simd>("simd");
    check_atomics<__half, __half2>();
    check_atomics<__nv_bfloat16, __nv_bfloat162>();
    return verdict();
}
