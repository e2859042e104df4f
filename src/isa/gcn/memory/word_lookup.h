/* Looking up a word for each lane in a small table, which is most of the work of an LDS read or a permute. No
 * compiler finds the host's permutes for it, so AVX-512 has its own version. */
#pragma once

#include "isa/gcn/memory/plan.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* The table must be readable this far past the last word that is looked up. */
enum { LOOKUP_SLACK_BYTES = 2 * CHUNK_LANES * sizeof(uint32_t) };

/* Gives each lane in `mask` the word at its offset, which is a multiple of 4. Every lane's must be in the
 * table. */
typedef void (*WordLookup)(uint32_t *restrict row, LaneMask mask, const uint8_t *table,
                           const uint32_t *offsets);

/* All ones for each lane in `mask`, and otherwise 0. */
ALWAYS_INLINE void lanes_as_words(LaneMask mask, uint32_t *words)
{
    for (unsigned chunk = 0; chunk < WAVE_LANES; chunk += CHUNK_LANES) {
        uint32_t chunk_mask = (uint32_t)(mask >> chunk);
#pragma GCC unroll 1
        for (size_t i = 0; i < CHUNK_LANES; i++)
            words[chunk + i] = chunk_mask & chunk_bit[i] ? UINT32_MAX : 0;
    }
}

ALWAYS_INLINE void look_up_words(uint32_t *restrict row, LaneMask mask, const uint8_t *table,
                                 const uint32_t *offsets)
{
    if (mask != UINT64_MAX) {
        FOR_EACH_LANE(lane, mask)
            memcpy(&row[lane], table + offsets[lane], sizeof *row);
        return;
    }
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        memcpy(&row[lane], table + offsets[lane], sizeof *row);
}

#if defined(__x86_64__)
/* Neighbouring lanes nearly always want words that are close together, and then need no gather. */
TARGET_AVX512 ALWAYS_INLINE void look_up_words_avx512(uint32_t *restrict row, LaneMask mask,
                                                      const uint8_t *table, const uint32_t *offsets)
{
    for (unsigned chunk = 0; chunk < WAVE_LANES; chunk += CHUNK_LANES) {
        const uint8_t *first = table + offsets[chunk];
        __m512i own = _mm512_loadu_si512(offsets + chunk);
        __m512i further = _mm512_sub_epi32(own, _mm512_set1_epi32((int)offsets[chunk]));
        __m512i words =
            _mm512_cmpge_epu32_mask(further, _mm512_set1_epi32(LOOKUP_SLACK_BYTES))
                ? _mm512_i32gather_epi32(own, table, 1)
                : _mm512_permutex2var_epi32(_mm512_loadu_si512(first), _mm512_srli_epi32(further, 2),
                                            _mm512_loadu_si512(first + sizeof words));
        _mm512_mask_storeu_epi32(row + chunk, (__mmask16)(mask >> chunk), words);
    }
}
#else
#define look_up_words_avx512 look_up_words
#endif

/* As VECTOR_LOOP, for a `function` of x, in and a WordLookup. */
#define LOOKUP_LOOP(name, function)                                                                  \
    static void name##_baseline(Exec *x, const Insn *in) { function(x, in, look_up_words); }         \
    TARGET_AVX2 static void name##_avx2(Exec *x, const Insn *in) { function(x, in, look_up_words); } \
    TARGET_AVX512 static void name##_avx512(Exec *x, const Insn *in)                                 \
    {                                                                                                \
        function(x, in, look_up_words_avx512);                                                       \
    }                                                                                                \
    static const LaneLoop name = {{name##_baseline, name##_avx2, name##_avx512}}
