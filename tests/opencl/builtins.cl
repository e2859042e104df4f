/* The builtins that Heddle supplies for PTX. AMD's own library is held to the same values. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define CHECK(condition) \
    if (!(condition))    \
    *out = __LINE__
#define NEAR(got, wanted) CHECK(fabs((float)(got) - (wanted)) < 2e-3f * fabs(wanted))

__attribute__((noinline)) short2 compare(const short2 *numbers, const half2 *reals)
{
    return (numbers[0] == numbers[1]) + (short)2 * (reals[0] == reals[1]) +
           (short)4 * isequal(reals[2], reals[3]);
}

__attribute__((noinline)) int compress(char16 letters) { return letters.s0 + letters.sf; }

/* Leaves 0, or the line of a check that failed. */
kernel void answer(global int *out)
{
    int one = *out; /* which the compiler cannot know */
    float x = one;
    half h = x;
    *out = 0;

    CHECK(get_global_size(2 + one) == 1 && get_local_size(3) == 1 && get_num_groups(3) == 1);
    double negative_nan = as_double(-(long)one);
    CHECK(as_int(sign(as_float(-one))) == 0 && as_long(sign((double3)negative_nan).z) == 0);
    CHECK(sign(-3 * x) == -1 && sign(0x1p-1070 * x) == 1 && as_int(sign(x * -0.f)) == INT_MIN);
    int4 powers;
    double4 parts = frexp((double4)(negative_nan, -12 * x, 0x3p-1070 * x, x * INFINITY), &powers);
    CHECK(isnan(parts.x) && parts.y == -0.75 && parts.z == 0.75 && parts.w == INFINITY);
    CHECK(all(powers == (int4)(0, 4, -1068, 0)));
    NEAR(native_sin(x), 0.841471f);
    NEAR(native_cos((float3)x).z, 0.540302f);
    NEAR(native_tan(x), 1.557408f);
    NEAR(native_exp(x), 2.718282f);
    NEAR(native_exp10(x + 1), 100.f);
    NEAR(native_log(x + 1), 0.693147f);
    NEAR(native_log10(x + 1), 0.301030f);
    NEAR(native_powr(x + 2, 2.5f), 15.58846f);
    NEAR(native_divide(x, 3), 0.333333f);
    NEAR(native_rsqrt(x + 1), 0.707107f);
    CHECK(sub_sat(one - 1, INT_MIN * one) == INT_MAX &&
          sub_sat((long2)(one - 1), (long2)LONG_MIN).y == LONG_MAX);
    CHECK(abs_diff(INT_MAX * one, -9 * one) == 0x80000008 &&
          abs_diff((long3)LONG_MIN, (long3)one).z == 0x8000000000000001);
    CHECK(mad_sat(3L * one << 31, 1L << 31, 5L) == LONG_MAX &&
          mad_sat(3L * one << 31, 1L << 31, LONG_MIN) == 1L << 62);
    CHECK(mad_sat((long2)-one, (long2)LONG_MAX, (long2)-2).x == LONG_MIN);
    CHECK(convert_float_rtz(INT_MAX * one) == 0x1.fffffep30f &&
          convert_double2_rtn((ulong2)-one).y == 0x1.fffffffffffffp63);
    CHECK(convert_int_sat(x * NAN) == 0 && convert_char2_sat_rte((float2)as_float(-one)).y == 0);
    CHECK(convert_uchar_sat_rtp(254.5 * x) == 255 && convert_long_sat(0x1p63f * x) == LONG_MAX);
    ushort stored[8];
    vstore_half_rtp(1e-9f * x, 0, (half *)stored);
    vstorea_half3_rtn((double3)(1, 1, -1e-300 * x), 1, (half *)stored);
    CHECK(stored[0] == 1 && stored[4] == 0x3c00 && stored[6] == 0x8001);
    CHECK(mad_hi(one << 30, 16, 3) == 7 && mad_hi((ulong2)-one, (ulong2)-one, (ulong2)1).y == ULONG_MAX);
    CHECK(smoothstep(0.0, 4.0, (double2)(x, 9)).x == 0.15625);
    CHECK(fma(x + 0x1p-12f, x + 0x1p-12f, -x) == 0x1p-11f + 0x1p-24f);

    constant char *letters = "abcdefghijklmnopqrstuvwxyz";
    CHECK(compress(vload16(0, letters + one)) == 'b' + 'q');

    local long counter;
    counter = 1L << 40;
    CHECK(atom_inc(&counter) == 1L << 40 && atom_sub(&counter, 2L) == (1L << 40) + 1);
    CHECK(atom_min(&counter, -5L) == (1L << 40) - 1 && atom_max((local ulong *)&counter, 9UL) == (ulong)-5);
    CHECK(atom_cmpxchg(&counter, -5L, 6L) == -5 && atom_xor(&counter, 3L) == 6 &&
          atom_xchg(&counter, 0L) == 5);
    mem_fence(CLK_GLOBAL_MEM_FENCE);

    NEAR(exp(h), 2.718282f);
    NEAR(atan2((half4)h, (half4)2).w, 0.463648f);
    CHECK(as_ushort(nextafter(h, (half)0)) == 0x3bff && as_ushort(nextafter(h - 1, -h)) == 0x8001);
    CHECK(convert_half_rtp(2048 + one) == 2050 && convert_half_rtz(2050UL + one) == 2050);
    CHECK(convert_half2_rtn((float2)(-x - 0x1p-20f)).y == -1 - 0x1p-10f);
    CHECK(convert_char_sat(h * 300) == 127 && convert_int3_rtp((half3)(h / 4)).z == 1);
    CHECK(isnormal(h) == 1 && isnormal((half2)(h * HALF_MIN / 2, h)).x == 0 && signbit((half2)-h).y == -1);
    CHECK(all(select((half2)h, (half2)5, (short2)(one, -one)) == (half2)(1, 5)));
    CHECK(select(h, (half)5, (ushort)one) == 5 && isnan(nan((ushort)one)));
    short2 numbers[] = {(short2)(one, 2), (short2)(1, 3)};
    half2 reals[] = {(half2)(h, 2), (half2)(0, 2), (half2)(h, 2), (half2)h};
    CHECK(all(compare(numbers, reals) == (short2)(-5, -2)));
    half whole, list[] = {h, 2, 3, 4};
    CHECK(fract(-h * HALF_MIN, &whole) == 0x1.ffcp-1f && whole == -1);
    CHECK(dot(shuffle(vload2(1, list), (ushort2)(one, 0)), (half2)(10, 1)) == 43);

    printf("%v4hlf|%#v2hhx|%v3hd|%v2ld|%.1v8lf|%5.2f|%s|%c%%\n", (float4)(x, 2, 3, 4), (uchar2)(one, 255),
           (short3)(-one, 2, 3), (long2)(one, LONG_MIN), (double8)x, x, "text", 'z');
}
