/* What the rows of integer.def are written with. */
#include "isa/gcn/vector/direct.h"

ALWAYS_INLINE uint32_t u16(uint32_t a) { return a & 0xffff; }
ALWAYS_INLINE uint32_t u24(uint32_t a) { return a & 0xffffff; }
ALWAYS_INLINE int32_t i16(uint32_t a) { return (int32_t)(a << 16) >> 16; }
ALWAYS_INLINE int32_t i24(uint32_t a) { return (int32_t)(a << 8) >> 8; }

ALWAYS_INLINE uint32_t within(int64_t a, int64_t least, int64_t most)
{
    return (uint32_t)LARGER(SMALLER(a, most), least);
}
ALWAYS_INLINE uint32_t clamp_u32(int64_t a) { return within(a, 0, UINT32_MAX); }
ALWAYS_INLINE uint32_t clamp_i32(int64_t a) { return within(a, INT32_MIN, INT32_MAX); }

/* Whether a + b + c, or a - b - c, leaves 32 bits. */
ALWAYS_INLINE bool carries(uint32_t a, uint32_t b, uint32_t c)
{
    return (int32_t)select_bits(a ^ b, ~(a + b + c), a) < 0;
}
ALWAYS_INLINE bool borrows(uint32_t a, uint32_t b, uint32_t c)
{
    return (int32_t)select_bits(a ^ b, b, a - b - c) < 0;
}

/* a * b + c by words, as hosts have no quick product of 64 bits in vectors. */
ALWAYS_INLINE void multiply_add_rows(ROW_LOOP_PARAMETERS, VectorWidth width)
{
    _Alignas(HOST_CACHE_LINE) uint32_t products[WAVE_LANES];
    high_products(products, first, second, width);
    FOR_ALL(lane) {
        uint32_t a = first[lane], b = second[lane], low = a * b + third[lane], carry = low < third[lane];
        uint32_t high = products[lane] + carry, sum = high + third[WAVE_LANES + lane];
        result[lane] = low;
        result[WAVE_LANES + lane] = sum;
        WRITE_MASK(sum < high);
    }
}

DIRECT_ROW_LOOP(v_mad_u64_u32, (U64, U32, U32, U64), true,
                multiply_add_rows(result, first, second, third, flags, mode, width));
DIRECT_ROW_LOOP(v_mul_hi_u32, (U32, U32, U32), false, high_products(result, first, second, width));
DIRECT_ROW_LOOP(v_mov_b32, (U32, U32), false, copy_row(result, first, width));

/* Bit 64 of the sum of two signed numbers. */
ALWAYS_INLINE bool is_negative_sum(uint64_t a, uint64_t b)
{
    return (int32_t)(((a & b) | ((a | b) & (a + b))) >> 32) < 0;
}

ALWAYS_INLINE uint32_t dot(uint32_t a, uint32_t b, unsigned bits, bool is_signed)
{
    uint32_t sum = 0;
    _Pragma("GCC unroll 8") for (unsigned shift = 0; shift < 32; shift += bits) sum +=
        extend_32(a >> shift, bits, is_signed) * extend_32(b >> shift, bits, is_signed);
    return sum;
}

/* The low word of high:low, shifted right by less than 32. */
ALWAYS_INLINE uint32_t align(uint32_t high, uint32_t low, uint32_t shift)
{
    return high << 1 << (31 - shift) | low >> shift;
}

/* All ones if there is no bit set. */
ALWAYS_INLINE uint32_t zeros_above(uint32_t a) { return (32 - bit_length_32(a)) | all_ones_if(a == 0); }

/* A selector below 8 is a byte of high:low, one below 12 the sign of a half, 12 is zeros and the rest ones.
 */
ALWAYS_INLINE uint32_t permuted_byte(uint32_t high, uint32_t low, uint32_t selector)
{
    uint32_t byte = select_bits(all_ones_if(selector & 4), high, low) >> (selector & 3) * 8;
    uint32_t sign = -(select_bits(all_ones_if(selector & 2), high, low) >> ((selector & 1) * 16 + 15) & 1);
    uint32_t other = select_bits(all_ones_if(selector < 12), sign, all_ones_if(selector > 12));
    return select_bits(all_ones_if(selector < 8), byte, other) & 0xff;
}

ALWAYS_INLINE uint32_t permute(uint32_t high, uint32_t low, uint32_t selectors)
{
    uint32_t bytes = 0;
    _Pragma("GCC unroll 4") for (unsigned shift = 0; shift < 32; shift += 8) bytes |=
        permuted_byte(high, low, selectors >> shift & 0xff) << shift;
    return bytes;
}

ALWAYS_INLINE uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t round_up)
{
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & round_up & 0x01010101);
}

ALWAYS_INLINE uint32_t distance(uint32_t a, uint32_t b) { return LARGER(a, b) - SMALLER(a, b); }

ALWAYS_INLINE uint32_t distances(uint32_t a, uint32_t b, unsigned bits)
{
    uint32_t sum = 0;
    _Pragma("GCC unroll 4") for (unsigned shift = 0; shift < 32; shift += bits) sum +=
        distance(extend_32(a >> shift, bits, false), extend_32(b >> shift, bits, false));
    return sum;
}

/* Bytes that are zero in the reference do not count. */
static uint32_t masked_distances(uint32_t a, uint32_t reference)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        if (!(reference >> shift & 0xff))
            a &= ~(0xffu << shift);
    return distances(a, reference, 8);
}

/* Adds to each of four 16-bit sums the distances from the four bytes that start at its place. */
static uint64_t sliding_distances(uint64_t bytes, uint32_t reference, uint64_t sums, bool masked, bool clamp)
{
    uint64_t result = 0;
    for (unsigned place = 0; place < 4; place++) {
        uint32_t window = (uint32_t)(bytes >> 8 * place);
        uint32_t sum = u16((uint32_t)(sums >> 16 * place)) +
                       (masked ? masked_distances(window, reference) : distances(window, reference, 8));
        result |= (uint64_t)(clamp ? SMALLER(sum, 0xffff) : u16(sum)) << 16 * place;
    }
    return result;
}

RARE_ROW_LOOP(
    v_mqsad_u32_u8, FOR_ALL(lane) {
        uint64_t bytes = read_wide(first, lane);
        uint32_t reference = second[lane], sums[4];
        for (unsigned place = 0; place < 4; place++)
            sums[place] = third[place * WAVE_LANES + lane] +
                          masked_distances((uint32_t)(bytes >> 8 * place), reference);
        for (unsigned place = 0; place < 4; place++)
            result[place * WAVE_LANES + lane] = sums[place];
    });

/* Shifts of 64 bits make most addresses, and are quicker on the two words than on a pair put together. */
ALWAYS_INLINE void shift_left_rows(uint32_t *result, const uint32_t *counts, const uint32_t *rows)
{
    FOR_ALL(lane) {
        uint32_t count = counts[lane] & 31, crosses = all_ones_if(counts[lane] & 32);
        uint32_t low = rows[lane] << count,
                 high = rows[WAVE_LANES + lane] << count | rows[lane] >> 1 >> (31 - count);
        result[lane] = low & ~crosses;
        result[WAVE_LANES + lane] = select_bits(crosses, low, high);
    }
}

ALWAYS_INLINE void shift_right_rows(uint32_t *result, const uint32_t *counts, const uint32_t *rows,
                                    bool is_signed)
{
    FOR_ALL(lane) {
        uint32_t count = counts[lane] & 31, crosses = all_ones_if(counts[lane] & 32),
                 top = rows[WAVE_LANES + lane];
        uint32_t sign = is_signed ? (uint32_t)((int32_t)top >> 31) : 0;
        uint32_t low = align(top, rows[lane], count), high = ((top ^ sign) >> count) ^ sign;
        result[lane] = select_bits(crosses, high, low);
        result[WAVE_LANES + lane] = select_bits(crosses, sign, high);
    }
}

DIRECT_ROW_LOOP(v_lshlrev_b64, (U64, U32, U64), false, shift_left_rows(result, first, second));
DIRECT_ROW_LOOP(v_lshrrev_b64, (U64, U32, U64), false, shift_right_rows(result, first, second, false));
DIRECT_ROW_LOOP(v_ashrrev_i64, (U64, U32, U64), false, shift_right_rows(result, first, second, true));

#define ROWS "isa/gcn/vector/integer.def"
#define TABLE gcn_integer_bodies
#include "isa/gcn/vector/bodies.inc"
