/* Looking up a word for each lane in a small table, which is most of the work of a read of shared memory or a
 * permute. No compiler finds the host's permutes for it, so AVX2 and AVX-512 have their own versions. */
#pragma once

#include "exec/gather.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* The table must be readable this far past the last word that is looked up. */
enum { LOOKUP_SLACK_BYTES = 2 * CHUNK_LANES * sizeof(uint32_t) };

/* Gives each lane in `mask` the word at its offset, which is a multiple of 4. Every lane's must be in the
 * table. */
typedef void (*WordLookup)(uint32_t *restrict row, LaneMask mask, const uint8_t *table,
                           const uint32_t *offsets, unsigned lanes);

/* All ones for each lane in `mask`, and otherwise 0. */
ALWAYS_INLINE void lanes_as_words(LaneMask mask, uint32_t *words)
{
    for (unsigned chunk = 0; chunk < MAX_LANES; chunk += CHUNK_LANES) {
        uint32_t chunk_mask = (uint32_t)(mask >> chunk);
#pragma GCC unroll 1
        for (size_t i = 0; i < CHUNK_LANES; i++)
            words[chunk + i] = chunk_mask & chunk_bit[i] ? UINT32_MAX : 0;
    }
}

ALWAYS_INLINE bool gather_shared_lanes(Exec *x, const uint32_t *bases, uint32_t offset, uint32_t size,
                                       uint32_t reach, uint64_t limit, uint32_t *restrict addresses,
                                       unsigned lanes, bool is_whole)
{
    Access *access = &x->access;
    LaneMask mask = x->mask;
    uint32_t first_lane = is_whole ? 0 : lowest_bit(mask);
    uint32_t first = bases[first_lane] + offset, spread = 0, highest = 0, irregular = 0;
    _Alignas(HOST_CACHE_LINE) uint32_t active[MAX_LANES];
    if (!is_whole)
        lanes_as_words(mask, active);
    uint32_t start = first - first_lane * size, shift = lowest_bit(size);
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint32_t on = is_whole ? UINT32_MAX : active[lane];
        uint32_t difference = ((bases[lane] + offset) ^ first) & on, address = first ^ difference;
        addresses[lane] = address;
        spread |= difference;
        highest = address > highest ? address : highest;
        irregular |= (address ^ (start + (lane << shift))) & on;
    }
    if (UNLIKELY((first | spread) % 4 || (uint64_t)highest + reach > limit))
        return false;

    LaneMask run = mask >> first_lane;
    access_begin(access, size);
    access->lanes[SPACE_SHARED] = mask;
    access->spread = spread;
    access->contiguous = !irregular && !(run & (run + 1)) && count_bits(size) == 1;
    for (unsigned lane = 0; lane < lanes; lane++)
        access->address[lane] = addresses[lane];
    return true;
}

/* Fills in x->access for lanes that take `size` bytes of shared memory each, and leaves `addresses` ready for
 * a lookup; the warps' state follows shared memory, so that has its slack. False unless every lane's is
 * aligned to a word and has `reach` bytes below `limit`. `lanes` is x->lanes, as a constant. */
ALWAYS_INLINE bool gather_shared_words(Exec *x, const uint32_t *bases, uint32_t offset, uint32_t size,
                                       uint32_t reach, uint64_t limit, uint32_t *restrict addresses,
                                       unsigned lanes)
{
    return x->mask == low_bits(lanes)
               ? gather_shared_lanes(x, bases, offset, size, reach, limit, addresses, lanes, true)
               : gather_shared_lanes(x, bases, offset, size, reach, limit, addresses, lanes, false);
}

ALWAYS_INLINE void look_up_words(uint32_t *restrict row, LaneMask mask, const uint8_t *table,
                                 const uint32_t *offsets, unsigned lanes)
{
    if (mask != low_bits(lanes)) {
        FOR_EACH_LANE(lane, mask)
            memcpy(&row[lane], table + offsets[lane], sizeof *row);
        return;
    }
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < lanes; lane++)
        memcpy(&row[lane], table + offsets[lane], sizeof *row);
}

#if defined(__x86_64__)
/* Neighbouring lanes nearly always want words that are close together, and then need no gather. */
TARGET_AVX2 ALWAYS_INLINE void look_up_words_avx2(uint32_t *restrict row, LaneMask mask, const uint8_t *table,
                                                  const uint32_t *offsets, unsigned lanes)
{
    enum { VECTOR_LANES = 8 };
    __m256i further[MAX_LANES / VECTOR_LANES], furthest = _mm256_setzero_si256();
    for (unsigned lane = 0; lane < lanes; lane += VECTOR_LANES) {
        __m256i own = _mm256_loadu_si256((const __m256i *)(offsets + lane));
        furthest |= further[lane / VECTOR_LANES] =
            _mm256_sub_epi32(own, _mm256_set1_epi32((int)offsets[lane]));
    }
    if (mask != low_bits(lanes) || !_mm256_testz_si256(furthest, _mm256_set1_epi32(-(int)sizeof furthest))) {
        look_up_words(row, mask, table, offsets, lanes);
        return;
    }
    for (unsigned lane = 0; lane < lanes; lane += VECTOR_LANES) {
        __m256i words = _mm256_loadu_si256((const __m256i *)(table + offsets[lane]));
        _mm256_storeu_si256(
            (__m256i *)(row + lane),
            _mm256_permutevar8x32_epi32(words, _mm256_srli_epi32(further[lane / VECTOR_LANES], 2)));
    }
}

TARGET_AVX512 ALWAYS_INLINE void look_up_words_avx512(uint32_t *restrict row, LaneMask mask,
                                                      const uint8_t *table, const uint32_t *offsets,
                                                      unsigned lanes)
{
    for (unsigned chunk = 0; chunk < lanes; chunk += CHUNK_LANES) {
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
#define look_up_words_avx2 look_up_words
#define look_up_words_avx512 look_up_words
#endif

/* As VECTOR_LOOP, for a `function` of x, in and a WordLookup. */
#define LOOKUP_LOOP(name, function)                                                                       \
    static void name##_baseline(Exec *x, const Insn *in) { function(x, in, look_up_words); }              \
    TARGET_AVX2 static void name##_avx2(Exec *x, const Insn *in) { function(x, in, look_up_words_avx2); } \
    TARGET_AVX512 static void name##_avx512(Exec *x, const Insn *in)                                      \
    {                                                                                                     \
        function(x, in, look_up_words_avx512);                                                            \
    }                                                                                                     \
    static const LaneLoop name = {{name##_baseline, name##_avx2, name##_avx512}}
