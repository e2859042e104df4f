/* cvt. A result of under 32 bits is extended to 32, as its type says. */
#include "isa/ptx/ops/half_rules.h"
#include "isa/ptx/ops/lane.h"

/* Integer to integer */

ALWAYS_INLINE uint32_t as_source(uint32_t a, uint32_t variant)
{
    return extend_type(a, modifiers(variant).source_type);
}
ALWAYS_INLINE uint32_t as_result(uint32_t a, uint32_t variant)
{
    return extend_type(a, modifiers(variant).type);
}

UNARY_LOOP(widen_s32, uint64_t, int32_t, (uint64_t)(int64_t)a);
UNARY_LOOP(widen_u32, uint64_t, uint32_t, a);
UNARY_LOOP(widen_small, uint64_t, uint32_t, (uint64_t)(int64_t)(int32_t)as_source(a, variant));
UNARY_LOOP(low_word, uint32_t, uint64_t, (uint32_t)a);
UNARY_LOOP(narrow_64, uint32_t, uint64_t, as_result((uint32_t)a, variant));
UNARY_LOOP(resize_32, uint32_t, uint32_t, as_result(as_source(a, variant), variant));
UNARY_LOOP(copy_64, uint64_t, uint64_t, a);

ALWAYS_INLINE void set_saturated(const Lane *lane, Int128 value)
{
    set_result(lane, saturate_integer(value, type_bits(lane->with.type), type_is_signed(lane->with.type)));
}

LANE_BY_LANE(saturate) { set_saturated(lane, source_as(lane, 0, lane->with.source_type)); }

static uint32_t saturated_pair(const Lane *lane, unsigned bits, bool is_signed)
{
    uint32_t a = saturate_integer(source_as(lane, 0, TYPE_S32), bits, is_signed) & low_bits(bits);
    uint32_t b = saturate_integer(source_as(lane, 1, TYPE_S32), bits, is_signed) & low_bits(bits);
    return a << bits | b;
}

ALWAYS_INLINE void pack_below_third(const Lane *lane, unsigned bits, bool is_signed)
{
    set_destination(lane, 0, TYPE_U32,
                    source_as(lane, 2, TYPE_B32) << 2 * bits | saturated_pair(lane, bits, is_signed));
}

LANE_BY_LANE(pack_halves) { set_result(lane, saturated_pair(lane, 16, type_is_signed(lane->with.type))); }
LANE_BY_LANE(pack_bytes) { pack_below_third(lane, 8, type_is_signed(lane->with.type)); }
LANE_BY_LANE(pack_bits)
{
    pack_below_third(lane, lane->with.mode & PACK_4_BITS ? 4 : 2, lane->with.mode & PACK_SIGNED);
}

/* To floating point */

UNARY_LOOP(small_to_f32, uint32_t, uint32_t, f32_bits((float)(int32_t)as_source(a, variant)));
UNARY_LOOP(s32_to_f32, uint32_t, int32_t, f32_bits((float)a));
UNARY_LOOP(u32_to_f32, uint32_t, uint32_t, f32_bits((float)a));
UNARY_LOOP(s64_to_f32, uint32_t, int64_t, f32_bits((float)a));
UNARY_LOOP(u64_to_f32, uint32_t, uint64_t, f32_bits((float)a));
UNARY_LOOP(small_to_f64, uint64_t, uint32_t, f64_bits((int32_t)as_source(a, variant)));
UNARY_LOOP(s32_to_f64, uint64_t, int32_t, f64_bits(a));
UNARY_LOOP(u32_to_f64, uint64_t, uint32_t, f64_bits(a));
UNARY_LOOP(s64_to_f64, uint64_t, int64_t, f64_bits((double)a));
UNARY_LOOP(u64_to_f64, uint64_t, uint64_t, f64_bits((double)a));

ALWAYS_INLINE uint64_t widen_float(float a) { return isnan(a) ? widen_nan(f32_bits(a)) : f64_bits(a); }
ALWAYS_INLINE uint32_t narrow_float(double a)
{
    return select_bits(all_ones_if(isnan((float)a)), narrow_nan(f64_bits(a), FORMAT_F32), f32_bits((float)a));
}

/* In machine code the flush is a multiplication, and treats a NaN as that does. */
ALWAYS_INLINE uint32_t flush_source(float a) { return f32_result(f32_flush(a)); }

UNARY_LOOP(f32_to_f64, uint64_t, float, widen_float(a));
UNARY_LOOP(f32_to_f64_ftz, uint64_t, float, widen_float(f32_from_bits(flush_source(a))));
UNARY_LOOP(f64_to_f32, uint32_t, double, narrow_float(a));
UNARY_LOOP(f64_to_f32_ftz, uint32_t, double,
           f32_bits(f32_flush_result(f32_from_bits(narrow_float(a)), (float)(2 * a))));
UNARY_LOOP(flush_f32, uint32_t, float, flush_source(a));
UNARY_LOOP(saturate_f32, uint32_t, float, f32_bits(f32_saturate(flushed(a, variant))));

static uint64_t saturate_if_asked(uint64_t bits, Modifiers with)
{
    return with.sat ? float_bits(f64_saturate(float_value(bits, with.type, false)), with.type) : bits;
}

LANE_BY_LANE(to_float)
{
    Modifiers with = lane->with;
    Int128 a = source_as(lane, 0, with.source_type);
    SoftFloat exact = type_is_float(with.source_type) ? soft_unpack(a, type_format(with.source_type),
                                                                    with.ftz && with.source_type == TYPE_F32)
                                                      : soft_from_integer(a);
    uint64_t bits =
        soft_round(exact, type_format(with.type), with.rounding, with.ftz && with.type == TYPE_F32);
    if (exact.kind == SOFT_NAN && with.source_type == TYPE_F64 && with.type != TYPE_F64)
        bits = narrow_nan(a, type_format(with.type));
    if (exact.kind == SOFT_NAN && type_bits(with.source_type) == 16 && with.type == TYPE_F64)
        bits = widen_nan(f32_bits(narrow_to_f32(a, half_format(with.source_type))));
    set_result(lane, saturate_if_asked(bits, with));
}

/* From floating point to a whole number */

UNARY_LOOP(rint_f32, uint32_t, float, f32_result(rintf(a)));
UNARY_LOOP(trunc_f32, uint32_t, float, f32_result(truncf(a)));
UNARY_LOOP(floor_f32, uint32_t, float, f32_result(floorf(flushed(a, variant))));
UNARY_LOOP(ceil_f32, uint32_t, float, f32_result(ceilf(flushed(a, variant))));
UNARY_LOOP(rint_f64, uint64_t, double, f64_result(rint(a), a));
UNARY_LOOP(trunc_f64, uint64_t, double, f64_result(trunc(a), a));
UNARY_LOOP(floor_f64, uint64_t, double, f64_result(floor(a), a));
UNARY_LOOP(ceil_f64, uint64_t, double, f64_result(ceil(a), a));

UNARY_LOOP(trunc_f32_to_s32, uint32_t, float, f32_to_s32(a));
UNARY_LOOP(trunc_f32_to_u32, uint32_t, float, f32_to_u32(a));
UNARY_LOOP(rint_f32_to_s32, uint32_t, float, f32_to_s32(rintf(a)));
UNARY_LOOP(floor_f32_to_s32, uint32_t, float, f32_to_s32(floorf(flushed(a, variant))));
UNARY_LOOP(trunc_f64_to_s32, uint32_t, double, f64_to_s32(a));
UNARY_LOOP(rint_f64_to_s32, uint32_t, double, f64_to_s32(rint(a)));
UNARY_LOOP(trunc_f64_to_u32, uint32_t, double, f64_to_u32(a));
UNARY_LOOP(trunc_f32_to_s64, uint64_t, float, f64_to_s64(a));
UNARY_LOOP(trunc_f32_to_u64, uint64_t, float, f64_to_u64(a));
UNARY_LOOP(rint_f32_to_s64, uint64_t, float, f64_to_s64(rintf(a)));
UNARY_LOOP(rint_f64_to_s64, uint64_t, double, f64_to_s64(rint(a)));
UNARY_LOOP(trunc_f64_to_u64, uint64_t, double, f64_to_u64(a));
UNARY_LOOP(trunc_f64_to_s64, uint64_t, double, f64_to_s64(a));

static double whole_source(const Lane *lane)
{
    Modifiers with = lane->with;
    double a = float_value(source_as(lane, 0, with.source_type), with.source_type, with.ftz);
    return f64_round_to_integer(a, with.rounding);
}

LANE_BY_LANE(to_whole_number)
{
    double whole = lane->with.sat ? f64_saturate(whole_source(lane)) : whole_source(lane);
    PtxType type = lane->with.type;
    set_result(lane, isnan(whole) ? low_bits(type_bits(type) - 1) : float_bits(whole, type));
}

LANE_BY_LANE(to_integer)
{
    PtxType type = lane->with.type;
    double whole = whole_source(lane);
    if (!isnan(whole))
        set_saturated(lane, (Int128)(fabs(whole) < 0x1p64 ? whole : copysign(0x1p64, whole)));
    else if (lane->with.source_type == TYPE_F64 || type_bits(type) == 64)
        set_result(lane, extend_64(bit(type_bits(type) - 1), type_bits(type), type_is_signed(type)));
    else
        set_result(lane, 0);
}

#define SMALL ".u16|s16|u8|s8"
#define UP_TO_32 SMALL "|u32|s32"
#define INTEGER UP_TO_32 "|u64|s64"

/* .ftz changes nothing where a subnormal would round to zero anyway, or an integer is the source. Nor does
 * .sat on the way from floating point to an integer, which always saturates. */
const Form ptx_convert_forms[] = {
    {"cvt" INT_64 ".s32", "T, S", &widen_s32, {UNIT_INT, 1, 1}},
    {"cvt" INT_64 ".u32", "T, S", &widen_u32, {UNIT_INT, 1, 1}},
    {"cvt" INT_32 INT_64, "T, S", &low_word, {UNIT_NONE}},
    {"cvt" INT_32 INT_32, "T, S", &resize_32, {UNIT_NONE}},
    {"cvt" UP_TO_32 UP_TO_32, "T, S", &resize_32, {UNIT_INT, 1, 1}},
    {"cvt" INT_64 SMALL, "T, S", &widen_small, {UNIT_INT, 2, 2}},
    {"cvt" SMALL INT_64, "T, S", &narrow_64, {UNIT_INT, 1, 1}},
    {"cvt" INT_64 INT_64, "T, S", &copy_64, {UNIT_NONE}},

    {"cvt.rn{.ftz}.f32.s32", "T, S", &s32_to_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rn{.ftz}.f32.u32", "T, S", &u32_to_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rn{.ftz}.f32.s64", "T, S", &s64_to_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rn{.ftz}.f32.u64", "T, S", &u64_to_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND "{.ftz}.f32" SMALL, "T, S", &small_to_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND ".f64" SMALL, "T, S", &small_to_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND ".f64.s32", "T, S", &s32_to_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND ".f64.u32", "T, S", &u32_to_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rn.f64.s64", "T, S", &s64_to_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rn.f64.u64", "T, S", &u64_to_f64, {UNIT_CONVERT, 1, 1}},

    {"cvt.f64.f32", "T, S", &f32_to_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt.ftz.f64.f32", "T, S", &f32_to_f64_ftz, {UNIT_CONVERT, 1, 1}},
    {"cvt.rn.f32.f64", "T, S", &f64_to_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rn.ftz.f32.f64", "T, S", &f64_to_f32_ftz, {UNIT_CONVERT, 1, 1}},
    {"cvt{.ftz}.sat.f32.f32", "T, S", &saturate_f32, {UNIT_FP32, 1, 1}},
    {"cvt.ftz.f32.f32", "T, S", &flush_f32, {UNIT_FP32, 1, 1}},
    {"cvt.f32.f32", "T, S", &resize_32, {UNIT_NONE}},
    {"cvt.f64.f64", "T, S", &copy_64, {UNIT_NONE}},

    {"cvt.rzi{.ftz}{.sat}.s32.f32", "T, S", &trunc_f32_to_s32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.ftz}{.sat}.u32.f32", "T, S", &trunc_f32_to_u32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rni{.ftz}{.sat}.s32.f32", "T, S", &rint_f32_to_s32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rmi{.ftz}{.sat}.s32.f32", "T, S", &floor_f32_to_s32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.ftz}{.sat}.s64.f32", "T, S", &trunc_f32_to_s64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.ftz}{.sat}.u64.f32", "T, S", &trunc_f32_to_u64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rni{.ftz}{.sat}.s64.f32", "T, S", &rint_f32_to_s64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.sat}.s32.f64", "T, S", &trunc_f64_to_s32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rni{.sat}.s32.f64", "T, S", &rint_f64_to_s32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.sat}.u32.f64", "T, S", &trunc_f64_to_u32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rni{.sat}.s64.f64", "T, S", &rint_f64_to_s64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.sat}.u64.f64", "T, S", &trunc_f64_to_u64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.sat}.s64.f64", "T, S", &trunc_f64_to_s64, {UNIT_CONVERT, 1, 1}},

    {"cvt.rni{.ftz}.f32.f32", "T, S", &rint_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi{.ftz}.f32.f32", "T, S", &trunc_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rmi{.ftz}.f32.f32", "T, S", &floor_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rpi{.ftz}.f32.f32", "T, S", &ceil_f32, {UNIT_CONVERT, 1, 1}},
    {"cvt.rni.f64.f64", "T, S", &rint_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rzi.f64.f64", "T, S", &trunc_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rmi.f64.f64", "T, S", &floor_f64, {UNIT_CONVERT, 1, 1}},
    {"cvt.rpi.f64.f64", "T, S", &ceil_f64, {UNIT_CONVERT, 1, 1}},

    {"cvt.sat" UP_TO_32 UP_TO_32, "T, S", &saturate, {UNIT_INT, 2, 2}},
    {"cvt.sat" INTEGER INTEGER, "T, S", &saturate, {UNIT_INT, 5, 3}},
    {"cvt" RND "{.ftz}{.sat}.f32" INTEGER "|f64", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND "{.sat}.f64" INTEGER, "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt{.ftz}.sat.f64.f32", "T, S", &to_float, {UNIT_INT, 12, 10}},
    {"cvt.sat.f64.f64", "T, S", &to_float, {UNIT_INT, 12, 7}},
    {"cvt" IRND "{.ftz}{.sat}" INTEGER ".f32", "T, S", &to_integer, {UNIT_CONVERT, 1, 1}},
    {"cvt" IRND "{.sat}" INTEGER ".f64", "T, S", &to_integer, {UNIT_CONVERT, 1, 1}},
    {"cvt" IRND "{.ftz}.sat.f32.f32", "T, S", &to_whole_number, {UNIT_CONVERT, 1, 1}},
    {"cvt" IRND ".sat.f64.f64", "T, S", &to_whole_number, {UNIT_INT, 13, 11}},

    {"cvt" RND "{.sat}.f16" INTEGER "|f64", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND "{.ftz}{.sat}.f16.f32", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND ".bf16" INTEGER "|f64", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt" RND "{.ftz}.bf16.f32", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt{" RND "}.bf16.f16", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt{" RND "}.f16.bf16", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt{.ftz}.sat.f32.f16", "T, S", &to_float, {UNIT_FP16, 2, 2}},
    {"cvt{" RND "}.ftz.f32.bf16", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt{.sat}.f64.f16", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt.f64.bf16", "T, S", &to_float, {UNIT_CONVERT, 1, 1}},
    {"cvt{.sat}.f16.f16", "T, S", &to_float, {UNIT_FP16, 1, 1}},
    {"cvt.bf16.bf16", "T, S", &to_float, {UNIT_FP16, 1, 1}},
    {"cvt" IRND "{.sat}" INTEGER ".f16|bf16", "T, S", &to_integer, {UNIT_CONVERT, 1, 1}},
    {"cvt" IRND "{.sat}.f16.f16", "T, S", &to_whole_number, {UNIT_CONVERT, 1, 1}},
    {"cvt" IRND ".bf16.bf16", "T, S", &to_whole_number, {UNIT_CONVERT, 1, 1}},

    {"cvt.pack.sat" INT_16 ".s32", "u32, s32, s32", &pack_halves, {UNIT_INT, 1, 1}},
    {"cvt.pack.sat.u8|s8.s32.b32", "u32, s32, s32, b32", &pack_bytes, {UNIT_INT, 1, 1}},
    {"cvt.pack.sat.u2|s2|u4|s4.s32.b32", "u32, s32, s32, b32", &pack_bits, {UNIT_INT, 1, 1}},
    {0},
};
