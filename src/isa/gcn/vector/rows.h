/* Rows and the masks that have a bit for each of their lanes. */
#pragma once

#include "isa/gcn/vector/body.h"

#if defined(__x86_64__)
#include <immintrin.h>

/* Compilers do not find these instructions by themselves. */
TARGET_AVX512 static inline LaneMask row_signs_avx512(const uint32_t *row)
{
    const __m512i *words = (const __m512i *)row;
    return _mm512_kunpackd(_mm512_kunpackw(_mm512_movepi32_mask(words[3]), _mm512_movepi32_mask(words[2])),
                           _mm512_kunpackw(_mm512_movepi32_mask(words[1]), _mm512_movepi32_mask(words[0])));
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
    if (width != VECTOR_BASELINE)
        return width == VECTOR_AVX512 ? row_signs_avx512(row) : row_signs_avx2(row);
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < WAVE_LANES; lane += 4)
        mask |= (LaneMask)_mm_movemask_ps(*(const __m128 *)(row + lane)) << lane;
    return mask;
}
#else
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

ALWAYS_INLINE void mask_to_row(uint32_t *row, LaneMask mask)
{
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
