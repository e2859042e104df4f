/* Rows and the masks that have a bit for each of their lanes. */
#pragma once

#include "isa/gcn/vector/body.h"

#if defined(__x86_64__)
#include <immintrin.h>

/* Compilers do not find the instructions that make masks of vectors, or vectors of masks. */
#define MASK_OF_ROW(test) \
    _mm512_kunpackd(_mm512_kunpackw(test(3), test(2)), _mm512_kunpackw(test(1), test(0)))

TARGET_AVX512 static inline LaneMask row_signs_avx512(const uint32_t *row)
{
#define SIGNS(piece) _mm512_movepi32_mask(((const __m512i *)row)[piece])
    return MASK_OF_ROW(SIGNS);
}

TARGET_AVX512 static inline LaneMask row_nans_avx512(const uint32_t *row)
{
    const __m512 *floats = (const __m512 *)row;
#define UNORDERED(one, other) _mm512_cmp_ps_mask(floats[one], floats[other], _CMP_UNORD_Q)
#define NANS(piece) UNORDERED(piece, piece)
    return LIKELY(_kortestz_mask16_u8(UNORDERED(0, 1), UNORDERED(2, 3))) ? 0 : MASK_OF_ROW(NANS);
}

TARGET_AVX512 static inline LaneMask row_subnormals_avx512(const uint32_t *row)
{
#define SUBNORMALS(piece) _mm512_fpclass_ps_mask(((const __m512 *)row)[piece], 0x20)
    return MASK_OF_ROW(SUBNORMALS);
}

TARGET_AVX512 static inline void mask_to_row_avx512(uint32_t *row, LaneMask mask)
{
    _Pragma("GCC unroll 4") for (unsigned piece = 0; piece < 4; piece++)((__m512i *)row)[piece] =
        _mm512_movm_epi32((__mmask16)(mask >> 16 * piece));
}

/* They use a slow product of 64 bits for this. */
TARGET_AVX512 static inline void high_products_avx512(uint32_t *to, const uint32_t *first,
                                                      const uint32_t *second)
{
    _Pragma("GCC unroll 4") for (unsigned piece = 0; piece < 4; piece++)
    {
        __m512i a = ((const __m512i *)first)[piece], b = ((const __m512i *)second)[piece];
        __m512i even = _mm512_mul_epu32(a, b),
                odd = _mm512_mul_epu32(_mm512_srli_epi64(a, 32), _mm512_srli_epi64(b, 32));
        ((__m512i *)to)[piece] = _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
    }
}

#define ON_AVX512(width, ...)       \
    if ((width) == VECTOR_AVX512) { \
        __VA_ARGS__;                \
    }

TARGET_AVX2 static inline LaneMask row_signs_avx2(const uint32_t *row)
{
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < WAVE_LANES; lane += 8)
        mask |= (LaneMask)_mm256_movemask_ps(*(const __m256 *)(row + lane)) << lane;
    return mask;
}

ALWAYS_INLINE LaneMask row_signs(const uint32_t *row, VectorWidth width)
{
    ON_AVX512(width, return row_signs_avx512(row))
    if (width == VECTOR_AVX2)
        return row_signs_avx2(row);
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < WAVE_LANES; lane += 4)
        mask |= (LaneMask)_mm_movemask_ps(*(const __m128 *)(row + lane)) << lane;
    return mask;
}
#else
#define ON_AVX512(width, ...)

ALWAYS_INLINE LaneMask row_signs(const uint32_t *row, VectorWidth width)
{
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        mask |= (LaneMask)(row[lane] >> 31) << lane;
    return mask;
}
#endif

/* A mask is taken a word at a time, since `word & lane_bit[i]` vectorises on every width. */
enum { WORD_LANES = 32 };
#define EIGHT_BITS(n) \
    1u << (n), 2u << (n), 4u << (n), 8u << (n), 16u << (n), 32u << (n), 64u << (n), 128u << (n)
static const uint32_t lane_bit[WORD_LANES] = {EIGHT_BITS(0), EIGHT_BITS(8), EIGHT_BITS(16), EIGHT_BITS(24)};

ALWAYS_INLINE void mask_to_row(uint32_t *row, LaneMask mask, VectorWidth width)
{
    ON_AVX512(width, mask_to_row_avx512(row, mask); return )
    for (size_t start = 0; start < WAVE_LANES; start += WORD_LANES, mask >>= WORD_LANES)
        for (size_t lane = 0; lane < WORD_LANES; lane++)
            row[start + lane] = all_ones_if((uint32_t)mask & lane_bit[lane]);
}

/* As a plain loop, this would become a memcpy in narrow pieces. */
ALWAYS_INLINE void copy_row(uint32_t *to, const uint32_t *from, VectorWidth width)
{
#define COPY_IN_PIECES(bytes)                                                                      \
    do {                                                                                           \
        typedef uint32_t Piece __attribute__((vector_size(bytes)));                                \
        _Pragma("GCC unroll 16") for (size_t piece = 0; piece < ROW_BYTES / (bytes);               \
                                      piece++)((Piece *)to)[piece] = ((const Piece *)from)[piece]; \
    } while (0)
    if (width == VECTOR_AVX512)
        COPY_IN_PIECES(64);
    else if (width == VECTOR_AVX2)
        COPY_IN_PIECES(32);
    else
        COPY_IN_PIECES(16);
}

/* A blend and a plain store, since the next instruction's load cannot be forwarded from a masked store. */
ALWAYS_INLINE void store_row(uint32_t *restrict to, const uint32_t *restrict from, LaneMask mask,
                             VectorWidth width)
{
    if (LIKELY(mask == UINT64_MAX)) {
        copy_row(to, from, width);
        return;
    }
    for (size_t start = 0; start < WAVE_LANES; start += WORD_LANES, mask >>= WORD_LANES)
        for (size_t lane = 0; lane < WORD_LANES; lane++)
            to[start + lane] = select_bits(all_ones_if((uint32_t)mask & lane_bit[lane]), from[start + lane],
                                           to[start + lane]);
}

/* A double that is NaN has a high word that is NaN as a float. */
ALWAYS_INLINE LaneMask suspected_nans(const uint32_t *result, unsigned words, VectorWidth width)
{
    _Alignas(HOST_CACHE_LINE) uint32_t excess[WAVE_LANES];
    const uint32_t *top = result + (words - 1) * WAVE_LANES;
    ON_AVX512(width, return row_nans_avx512(top))
    FOR_ALL(lane)
        excess[lane] = F32_EXPONENT - (top[lane] & ~F32_SIGN);
    return row_signs(excess, width);
}

ALWAYS_INLINE LaneMask row_subnormals(const uint32_t *row, VectorWidth width)
{
    _Alignas(HOST_CACHE_LINE) uint32_t subnormal[WAVE_LANES];
    ON_AVX512(width, return row_subnormals_avx512(row))
    FOR_ALL(lane)
        subnormal[lane] = -(row[lane] & ~F32_SIGN) & ((row[lane] & F32_EXPONENT) - 1);
    return row_signs(subnormal, width);
}

ALWAYS_INLINE void high_products(uint32_t *to, const uint32_t *first, const uint32_t *second,
                                 VectorWidth width)
{
    ON_AVX512(width, high_products_avx512(to, first, second); return )
    FOR_ALL(lane)
        to[lane] = (uint32_t)((uint64_t)first[lane] * second[lane] >> 32);
}
