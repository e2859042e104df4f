/* GCN's vector instructions on integers, against the manual's definitions in the host's wider arithmetic. */
#include "support/wave_rig.h"

#include <stdlib.h>

static int64_t field(uint64_t a, unsigned start, unsigned bits)
{
    return (int64_t)(a >> start & low_bits(bits));
}
static int64_t signed_field(uint64_t a, unsigned start, unsigned bits)
{
    return bits ? (int64_t)(a >> start << (64 - bits)) >> (64 - bits) : 0;
}

static Int128 limit(Int128 a, Int128 least, Int128 most) { return a < least ? least : a > most ? most : a; }
static int64_t sat_u32(int64_t a) { return (int64_t)limit(a, 0, UINT32_MAX); }
static int64_t sat_i32(int64_t a) { return (int64_t)limit(a, INT32_MIN, INT32_MAX); }
static int64_t sat_u16(int64_t a) { return (int64_t)limit(a, 0, UINT16_MAX); }
static int64_t sat_i16(int64_t a) { return (int64_t)limit(a, INT16_MIN, INT16_MAX); }
static int64_t least(int64_t a, int64_t b, int64_t c) { return SMALLER(SMALLER(a, b), c); }
static int64_t most(int64_t a, int64_t b, int64_t c) { return LARGER(LARGER(a, b), c); }
static int64_t middle(int64_t a, int64_t b, int64_t c) { return a + b + c - least(a, b, c) - most(a, b, c); }
static uint32_t halves(uint64_t low, uint64_t high) { return (uint16_t)low | (uint32_t)(uint16_t)high << 16; }

static int64_t dot(uint64_t a, uint64_t b, unsigned bits, int64_t (*part)(uint64_t, unsigned, unsigned))
{
    int64_t sum = 0;
    for (unsigned start = 0; start < 32; start += bits)
        sum += part(a, start, bits) * part(b, start, bits);
    return sum;
}

static int64_t sad(uint64_t a, uint64_t b, unsigned bits, bool masked)
{
    int64_t sum = 0;
    for (unsigned start = 0; start < 32; start += bits)
        if (!masked || field(b, start, bits))
            sum += labs(field(a, start, bits) - field(b, start, bits));
    return sum;
}

static uint64_t quad_sad(Inputs in, bool masked)
{
    uint64_t sums = 0;
    for (unsigned n = 0; n < 4; n++)
        sums |= (uint64_t)(uint16_t)(sad(in.a >> 8 * n, in.b, 8, masked) + field(in.c, 16 * n, 16)) << 16 * n;
    return sums;
}

static uint32_t lerp(uint64_t a, uint64_t b, uint64_t c)
{
    uint32_t bytes = 0;
    for (unsigned at = 0; at < 32; at += 8)
        bytes |= (uint32_t)((field(a, at, 8) + field(b, at, 8) + field(c, at, 1)) / 2) << at;
    return bytes;
}

static uint32_t perm(uint64_t data, uint64_t selectors)
{
    uint32_t bytes = 0;
    for (unsigned at = 0; at < 32; at += 8) {
        unsigned n = (unsigned)field(selectors, at, 8);
        int64_t byte = n < 8    ? field(data, 8 * n, 8)
                       : n < 12 ? 0xff * field(data, 16 * (n - 8) + 15, 1)
                                : 0xff * (n > 12);
        bytes |= (uint32_t)byte << at;
    }
    return bytes;
}

static uint32_t reversed(uint64_t a)
{
    uint32_t bits = 0;
    for (unsigned n = 0; n < 32; n++)
        bits = bits << 1 | (a >> n & 1);
    return bits;
}

static Uint128 words(size_t index, Inputs in, const char **text)
{
    const int64_t a = field(in.a, 0, 32), b = field(in.b, 0, 32), c = field(in.c, 0, 32), vcc = in.vcc;
    const int64_t i = (int32_t)a, j = (int32_t)b, k = (int32_t)c, s = field(in.scalar, 0, 32),
                  old = (int32_t)in.old;
    const int64_t u24 = field(a, 0, 24) * field(b, 0, 24),
                  i24 = signed_field(a, 0, 24) * signed_field(b, 0, 24);
    const uint64_t joined = (uint64_t)a << 32 | b;
    REFERENCE("v_mov_b32 v0, v2", a);
    REFERENCE("v_mov_b32 v0, s2", s);
    REFERENCE("v_mov_b32 v0, 0x12345678", 0x12345678);
    REFERENCE("v_cndmask_b32 v0, v2, v4, vcc", vcc ? b : a);
    REFERENCE("v_cndmask_b32 v0, -v2, |v4|, s[2:3]", in.scalar >> in.lane & 1 ? b & INT32_MAX : a ^ F32_SIGN);
    REFERENCE("v_add_u32 v0, v0, v4", old + b);
    REFERENCE("v_add_u32 v0, -3, v4", b - 3);
    REFERENCE("v_sub_u32 v0, v2, v4", a - b);
    REFERENCE("v_subrev_u32 v0, s2, v4", b - s);
    REFERENCE("v_add_i32 v0, v2, v4", i + j);
    REFERENCE("v_sub_i32 v0, v2, v4", i - j);
    REFERENCE("v_add_u32 v0, v2, v4 clamp", sat_u32(a + b));
    REFERENCE("v_sub_u32 v0, v2, v4 clamp", sat_u32(a - b));
    REFERENCE("v_subrev_u32 v0, v2, v4 clamp", sat_u32(b - a));
    REFERENCE("v_add_i32 v0, v2, v4 clamp", sat_i32(i + j));
    REFERENCE("v_sub_i32 v0, v2, v4 clamp", sat_i32(i - j));
#define CARRYING(line, sum)          \
    FLAGGED(line, sum, (sum) >> 32); \
    FLAGGED(line " clamp", sat_u32(sum), (sum) >> 32)
    CARRYING("v_add_co_u32 v0, s[0:1], v2, v4", a + b);
    CARRYING("v_sub_co_u32 v0, s[0:1], s2, v4", s - b);
    CARRYING("v_subrev_co_u32 v0, s[0:1], v2, v4", b - a);
    CARRYING("v_addc_co_u32 v0, s[0:1], v2, v4, vcc", a + b + vcc);
    CARRYING("v_subb_co_u32 v0, s[0:1], v2, v4, vcc", a - b - vcc);
    CARRYING("v_subbrev_co_u32 v0, s[0:1], v2, v4, vcc", b - a - vcc);
    REFERENCE("v_add3_u32 v0, v2, s2, 7", a + s + 7);
    REFERENCE("v_xad_u32 v0, v2, v4, v6", (a ^ b) + c);
    REFERENCE("v_lshl_add_u32 v0, v2, v4, v6", ((uint64_t)a << b % 32) + c);
    REFERENCE("v_add_lshl_u32 v0, v2, v4, v6", (uint64_t)(a + b) << c % 32);

    REFERENCE("v_mul_lo_u32 v0, v2, v4", i * j);
    REFERENCE("v_mul_hi_u32 v0, v2, v4", (Int128)a * b >> 32);
    REFERENCE("v_mul_hi_i32 v0, v2, v4", i * j >> 32);
    REFERENCE("v_mul_u32_u24 v0, v2, v4", u24);
    REFERENCE("v_mul_i32_i24 v0, v2, v4", i24);
    REFERENCE("v_mul_u32_u24 v0, v2, v4 clamp", sat_u32(u24));
    REFERENCE("v_mul_i32_i24 v0, v2, v4 clamp", sat_i32(i24));
    REFERENCE("v_mul_hi_u32_u24 v0, v2, v4", u24 >> 32);
    REFERENCE("v_mul_hi_i32_i24 v0, v2, v4", i24 >> 32);
#define SATURATING(line, saturate, ...) \
    REFERENCE(line, __VA_ARGS__);       \
    REFERENCE(line " clamp", saturate(__VA_ARGS__))
    SATURATING("v_mad_u32_u24 v0, v2, v4, v6", sat_u32, u24 + c);
    SATURATING("v_mad_i32_i24 v0, v2, v4, v6", sat_i32, i24 + k);
    SATURATING("v_mad_u32_u16 v0, v2, v4, v6 op_sel:[0,1,0,0]", sat_u32,
               field(a, 0, 16) * field(b, 16, 16) + c);
    SATURATING("v_mad_i32_i16 v0, v2, v4, v6 op_sel:[1,0,0,0]", sat_i32, (i >> 16) * (int16_t)b + k);
    SATURATING("v_dot2_i32_i16 v0, v2, v4, v6", sat_i32, dot(a, b, 16, signed_field) + k);
    SATURATING("v_dot2_u32_u16 v0, v2, v4, v6", sat_u32, dot(a, b, 16, field) + c);
    SATURATING("v_dot4_i32_i8 v0, v2, v4, v6", sat_i32, dot(a, b, 8, signed_field) + k);
    SATURATING("v_dot4_u32_u8 v0, v2, v4, v6", sat_u32, dot(a, b, 8, field) + c);
    SATURATING("v_dot8_i32_i4 v0, v2, v4, v6", sat_i32, dot(a, b, 4, signed_field) + k);
    SATURATING("v_dot8_u32_u4 v0, v2, v4, v6", sat_u32, dot(a, b, 4, field) + c);
    REFERENCE("v_dot2c_i32_i16 v0, v2, v4", dot(a, b, 16, signed_field) + old);
    REFERENCE("v_dot4c_i32_i8 v0, v2, v4", dot(a, b, 8, signed_field) + old);
    REFERENCE("v_dot8c_i32_i4 v0, v2, v4", dot(a, b, 4, signed_field) + old);
    const Int128 wide = (Int128)a * b + in.c, signed_wide = (Int128)i * j + (int64_t)in.c;
    FLAGGED("v_mad_u64_u32 v[0:1], s[0:1], v2, v4, v[6:7]", wide, wide >> 64);
    FLAGGED("v_mad_u64_u32 v[0:1], s[0:1], v0, v4, 0", (Int128)(uint32_t)old * b, false);
    FLAGGED("v_mad_i64_i32 v[0:1], s[0:1], v2, v4, v[6:7]", signed_wide, signed_wide < 0);
    FLAGGED("v_mad_u64_u32 v[0:1], s[0:1], v2, v4, v[6:7] clamp", limit(wide, 0, UINT64_MAX), wide >> 64);
    FLAGGED("v_mad_i64_i32 v[0:1], s[0:1], v2, v4, v[6:7] clamp", limit(signed_wide, INT64_MIN, INT64_MAX),
            signed_wide < 0);

    REFERENCE("v_min_i32 v0, v2, v4", least(i, j, j));
    REFERENCE("v_min_u32 v0, v2, v4", least(a, b, b));
    REFERENCE("v_max_i32 v0, v2, v4", most(i, j, j));
    REFERENCE("v_max_u32 v0, v2, v4", most(a, b, b));
    REFERENCE("v_min3_i32 v0, v2, v4, v6", least(i, j, k));
    REFERENCE("v_min3_u32 v0, v2, v4, v6", least(a, b, c));
    REFERENCE("v_max3_i32 v0, v2, v4, v6", most(i, j, k));
    REFERENCE("v_max3_u32 v0, v2, v4, v6", most(a, b, c));
    REFERENCE("v_med3_i32 v0, v2, v4, v6", middle(i, j, k));
    REFERENCE("v_med3_u32 v0, v2, v4, v6", middle(a, b, c));

    REFERENCE("v_not_b32 v0, v2", ~a);
    REFERENCE("v_and_b32 v0, v2, v4", a & b);
    REFERENCE("v_or_b32 v0, v2, v4", a | b);
    REFERENCE("v_xor_b32 v0, v2, v4", a ^ b);
    REFERENCE("v_xnor_b32 v0, v2, v4", a ^ ~b);
    REFERENCE("v_or3_b32 v0, v2, v4, v6", a | b | c);
    REFERENCE("v_and_or_b32 v0, v2, v4, v6", (a & b) | c);
    REFERENCE("v_lshl_or_b32 v0, v2, v4, v6", a << b % 32 | c);
    REFERENCE("v_lshlrev_b32 v0, v2, v4", b << a % 32);
    REFERENCE("v_lshrrev_b32 v0, v2, v4", b >> a % 32);
    REFERENCE("v_ashrrev_i32 v0, v2, v4", j >> a % 32);
    REFERENCE("v_lshlrev_b64 v[0:1], v2, v[4:5]", in.b << a % 64);
    REFERENCE("v_lshlrev_b64 v[0:1], v1, v[0:1]", in.old << field(in.old, 32, 6));
    REFERENCE("v_lshrrev_b64 v[0:1], v2, s[2:3]", in.scalar >> a % 64);
    REFERENCE("v_ashrrev_i64 v[0:1], v2, v[4:5]", (int64_t)in.b >> a % 64);
    REFERENCE("v_ashrrev_i64 v[0:1], v2, -16", (int64_t)-16 >> a % 64);
    REFERENCE("v_alignbit_b32 v0, v2, v4, v6", joined >> c % 32);
    REFERENCE("v_alignbyte_b32 v0, v2, v4, v6", joined >> c % 4 * 8);
    REFERENCE("v_bfe_u32 v0, v2, v4, v6", field(a, b % 32, c % 32));
    REFERENCE("v_bfe_i32 v0, v2, v4, v6", signed_field(i, b % 32, c % 32));
    REFERENCE("v_bfi_b32 v0, v2, v4, v6", (a & b) | (~a & c));
    REFERENCE("v_bfm_b32 v0, v2, v4", low_bits(a % 32) << b % 32);
    REFERENCE("v_bfrev_b32 v0, v2", reversed(a));
    REFERENCE("v_ffbh_u32 v0, v2", a ? __builtin_clz(a) : -1);
    REFERENCE("v_ffbh_i32 v0, v2", i == 0 || i == -1 ? -1 : __builtin_clrsb(i) + 1);
    REFERENCE("v_ffbl_b32 v0, v2", __builtin_ffs(i) - 1);
    REFERENCE("v_bcnt_u32_b32 v0, v2, v4", count_bits(a) + b);
    REFERENCE("v_mbcnt_lo_u32_b32 v0, v2, v4", count_bits(a & low_bits(in.lane)) + b);
    REFERENCE("v_mbcnt_hi_u32_b32 v0, v2, v4", count_bits((uint64_t)a << 32 & low_bits(in.lane)) + b);

    REFERENCE("v_perm_b32 v0, v2, v4, v6", perm(joined, c));
    REFERENCE("v_lerp_u8 v0, v2, v4, v6", lerp(a, b, c));
    SATURATING("v_sad_u8 v0, v2, v4, v6", sat_u32, sad(a, b, 8, false) + c);
    SATURATING("v_sad_hi_u8 v0, v2, v4, v6", sat_u32, (sad(a, b, 8, false) << 16) + c);
    SATURATING("v_sad_u16 v0, v2, v4, v6", sat_u32, sad(a, b, 16, false) + c);
    SATURATING("v_sad_u32 v0, v2, v4, v6", sat_u32, labs(a - b) + c);
    SATURATING("v_msad_u8 v0, v2, v4, v6", sat_u32, sad(a, b, 8, true) + c);
    REFERENCE("v_qsad_pk_u16_u8 v[0:1], v[2:3], v4, v[6:7]", quad_sad(in, false));
    REFERENCE("v_mqsad_pk_u16_u8 v[0:1], v[2:3], v4, v[6:7]", quad_sad(in, true));
    REFERENCE("v_sat_pk_u8_i16 v0, v2", limit((int16_t)a, 0, 255) | limit(i >> 16, 0, 255) << 8);
    REFERENCE("v_cvt_pk_u16_u32 v0, v2, v4", halves(sat_u16(a), sat_u16(b)));
    REFERENCE("v_cvt_pk_i16_i32 v0, v2, v4", halves(sat_i16(i), sat_i16(j)));
    REFERENCE("v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[0,1]", a | in.b >> 32 << 32);
    REFERENCE("v_pk_mov_b32 v[0:1], v[0:1], v[0:1] op_sel:[1,0]", in.old >> 32 | in.old << 32);
    REFERENCE("v_pk_mov_b32 v[0:1], s[2:3], s[2:3] op_sel:[0,1]", in.scalar);
    return 0;
}

/* Lower case is a source's low half and upper case its high half; from `i` on they are signed. */
static Uint128 sixteen_bits(size_t index, Inputs in, const char **text)
{
    const int64_t a = field(in.a, 0, 16), b = field(in.b, 0, 16), c = field(in.c, 0, 16);
    const int64_t A = field(in.a, 16, 16), B = field(in.b, 16, 16), C = field(in.c, 16, 16),
                  kept = field(in.old, 16, 16);
    const int64_t i = (int16_t)a, j = (int16_t)b, k = (int16_t)c, I = (int16_t)A, J = (int16_t)B,
                  K = (int16_t)C;
    REFERENCE("v_add_u16 v0, v2, v4", halves(a + b, 0));
    REFERENCE("v_add_u16 v0, v2, v4 clamp", sat_u16(a + b));
    REFERENCE("v_sub_u16 v0, v2, v4", halves(a - b, 0));
    REFERENCE("v_sub_u16 v0, v2, v4 clamp", sat_u16(a - b));
    REFERENCE("v_subrev_u16 v0, -5, v4", halves(b + 5, 0));
    REFERENCE("v_mul_lo_u16 v0, v2, v4", halves(a * b, 0));
    REFERENCE("v_lshlrev_b16 v0, v2, v4", halves(b << a % 16, 0));
    REFERENCE("v_lshrrev_b16 v0, v2, v4", b >> a % 16);
    REFERENCE("v_ashrrev_i16 v0, v2, v4", halves(j >> a % 16, 0));
    REFERENCE("v_min_u16 v0, v2, v4", least(a, b, b));
    REFERENCE("v_max_u16 v0, v2, v4", most(a, b, b));
    REFERENCE("v_min_i16 v0, v2, v4", halves(least(i, j, j), 0));
    REFERENCE("v_max_i16 v0, v2, v4", halves(most(i, j, j), 0));
    REFERENCE("v_mad_legacy_u16 v0, v2, v4, v6", halves(a * b + c, 0));
    REFERENCE("v_mad_legacy_i16 v0, v2, v4, v6 clamp", halves(sat_i16(i * j + k), 0));
    REFERENCE("v_mad_u16 v0, v2, v4, v6 clamp", halves(sat_u16(a * b + c), kept));
    REFERENCE("v_mad_i16 v0, v2, v4, v6 op_sel:[1,0,1,1]", halves(in.old, I * j + K));
    REFERENCE("v_add_i16 v0, v2, v4 op_sel:[0,1,0] clamp", halves(sat_i16(i + J), kept));
    REFERENCE("v_sub_i16 v0, v2, v4 op_sel:[1,0,1]", halves(in.old, I - j));
    REFERENCE("v_min3_u16 v0, v2, v4, v6", halves(least(a, b, c), kept));
    REFERENCE("v_min3_i16 v0, v2, v4, v6", halves(least(i, j, k), kept));
    REFERENCE("v_max3_u16 v0, v2, v4, v6", halves(most(a, b, c), kept));
    REFERENCE("v_max3_i16 v0, v2, v4, v6", halves(most(i, j, k), kept));
    REFERENCE("v_med3_u16 v0, v2, v4, v6", halves(middle(a, b, c), kept));
    REFERENCE("v_med3_i16 v0, v2, v4, v6", halves(middle(i, j, k), kept));
    REFERENCE("v_pk_add_u16 v0, v2, v4 clamp", halves(sat_u16(a + b), sat_u16(A + B)));
    REFERENCE("v_pk_add_u16 v0, v0, 3 op_sel:[1,0] op_sel_hi:[0,0]", halves(kept + 3, in.old + 3));
    REFERENCE("v_pk_add_i16 v0, v2, v4 clamp", halves(sat_i16(i + j), sat_i16(I + J)));
    REFERENCE("v_pk_sub_u16 v0, v2, v4 clamp", halves(sat_u16(a - b), sat_u16(A - B)));
    REFERENCE("v_pk_sub_i16 v0, v2, s2", halves(a - in.scalar, A - (in.scalar >> 16)));
    REFERENCE("v_pk_mul_lo_u16 v0, v2, v4", halves(a * b, A * B));
    REFERENCE("v_pk_mad_u16 v0, v2, v4, v6", halves(a * b + c, A * B + C));
    REFERENCE("v_pk_mad_i16 v0, v2, v4, v6 clamp", halves(sat_i16(i * j + k), sat_i16(I * J + K)));
    REFERENCE("v_pk_min_u16 v0, v2, v4", halves(least(a, b, b), least(A, B, B)));
    REFERENCE("v_pk_min_i16 v0, v2, v4", halves(least(i, j, j), least(I, J, J)));
    REFERENCE("v_pk_max_u16 v0, v2, v4", halves(most(a, b, b), most(A, B, B)));
    REFERENCE("v_pk_max_i16 v0, v2, v4", halves(most(i, j, j), most(I, J, J)));
    REFERENCE("v_pk_lshlrev_b16 v0, v2, v4", halves(b << a % 16, B << A % 16));
    REFERENCE("v_pk_lshrrev_b16 v0, v2, v4", halves(b >> a % 16, B >> A % 16));
    REFERENCE("v_pk_ashrrev_i16 v0, v2, v4", halves(j >> a % 16, J >> A % 16));
    return 0;
}

static Uint128 gfx8(size_t index, Inputs in, const char **text)
{
    const int64_t a = field(in.a, 0, 32), b = field(in.b, 0, 32);
    FLAGGED("v_add_u32 v0, s[0:1], v2, v4", a + b, (a + b) >> 32);
    REFERENCE("v_mad_u16 v0, v2, v4, v6", halves(in.a * in.b + in.c, 0));
    return 0;
}

static Uint128 comparisons(size_t index, Inputs in, const char **text)
{
#define COMPARISONS(type, Type, operands)                                        \
    FLAGGED("v_cmp_f_" type " s[0:1], " operands, 0, false);                     \
    FLAGGED("v_cmp_lt_" type " s[0:1], " operands, 0, (Type)in.a < (Type)in.b);  \
    FLAGGED("v_cmp_eq_" type " s[0:1], " operands, 0, (Type)in.a == (Type)in.b); \
    FLAGGED("v_cmp_le_" type " s[0:1], " operands, 0, (Type)in.a <= (Type)in.b); \
    FLAGGED("v_cmp_gt_" type " s[0:1], " operands, 0, (Type)in.a > (Type)in.b);  \
    FLAGGED("v_cmp_ne_" type " s[0:1], " operands, 0, (Type)in.a != (Type)in.b); \
    FLAGGED("v_cmp_ge_" type " s[0:1], " operands, 0, (Type)in.a >= (Type)in.b); \
    FLAGGED("v_cmp_t_" type " s[0:1], " operands, 0, true)
    COMPARISONS("i16", int16_t, "v2, v4");
    COMPARISONS("u16", uint16_t, "v2, v4");
    COMPARISONS("i32", int32_t, "v2, v4");
    COMPARISONS("u32", uint32_t, "v2, v4");
    COMPARISONS("i64", int64_t, "v[2:3], v[4:5]");
    COMPARISONS("u64", uint64_t, "v[2:3], v[4:5]");
    FLAGGED("v_cmp_eq_u64 s[0:1], v[2:3], v[2:3]", 0, true);
    FLAGGED("v_cmp_lt_i64 s[0:1], -1, v[4:5]", 0, (int64_t)in.b >= 0);
    FLAGGED("v_cmp_le_u64 s[0:1], s[2:3], v[4:5]", 0, in.scalar <= in.b);
    return 0;
}

static void test_words(void **state) { check_references(GFX90A, INTEGERS, words); }
static void test_sixteen_bits(void **state) { check_references(GFX900, INTEGERS, sixteen_bits); }
static void test_gfx8(void **state) { check_references(GFX803, INTEGERS, gfx8); }
static void test_comparisons(void **state) { check_references(GFX803, INTEGERS, comparisons); }

static void test_four_masked_sums(void **state)
{
    static Registers before, expected;
    Listing listing = {.processor = GFX900};
    listing_add(&listing, "v_mqsad_u32_u8 v[8:11], v[0:1], v2, v[4:7]");
    listing_assemble(&listing);
    registers_fill(&before, INTEGERS, false);
    expected = before;
    FOR_EACH_LANE(lane, before.exec)
        for (unsigned n = 0; n < 4; n++)
            expected.v[8 + n][lane] =
                before.v[4 + n][lane] + sad(pair_of(before.v, lane) >> 8 * n, before.v[2][lane], 8, true);
    listing_check(&listing, 0, &before, &expected);
    listing_free(&listing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_words),
        cmocka_unit_test(test_sixteen_bits),
        cmocka_unit_test(test_gfx8),
        cmocka_unit_test(test_comparisons),
        cmocka_unit_test(test_four_masked_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
