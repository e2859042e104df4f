/* The four words that describe a buffer, which the manuals call a V#. */
#pragma once

#include "isa/gcn/memory/plan.h"

/* A field of a descriptor. */
typedef struct {
    uint8_t word, first, width;
} Bits;

ALWAYS_INLINE uint32_t get_bits(const uint32_t *words, Bits bits)
{
    return bits_of(words[bits.word], bits.first, bits.width);
}

/* Into bits that are still zeros. */
static inline void put_bits(uint32_t *words, Bits bits, uint64_t value)
{
    words[bits.word] |= bits_of((uint32_t)value, 0, bits.width) << bits.first;
}

static const Bits buffer_base_low = {0, 0, 32}, buffer_base_high = {1, 0, 16};
static const Bits buffer_stride = {1, 16, 14}, buffer_is_swizzled = {1, 31, 1}, buffer_records = {2, 0, 32};
static const Bits buffer_picks = {3, 0, 12}, buffer_number_format = {3, 12, 3},
                  buffer_data_format = {3, 15, 4};
static const Bits buffer_element_size_gfx803 = {3, 19, 2}, buffer_index_stride = {3, 21, 2};
static const Bits buffer_adds_lane = {3, 23, 1};

typedef struct {
    Address base;
    uint32_t stride, records;
    uint32_t element_bytes, index_stride; /* of a swizzled buffer */
    bool is_swizzled, adds_lane;
} Buffer;

ALWAYS_INLINE Buffer buffer_of(const uint32_t *words, Processor processor)
{
    bool adds_lane = get_bits(words, buffer_adds_lane);
    /* A buffer that adds the lane has no data format, but a longer stride. */
    uint32_t stride_high = adds_lane ? get_bits(words, buffer_data_format) : 0;
    return (Buffer){
        .base = (Address)get_bits(words, buffer_base_high) << 32 | get_bits(words, buffer_base_low),
        .stride = stride_high << buffer_stride.width | get_bits(words, buffer_stride),
        .records = get_bits(words, buffer_records),
        .element_bytes = processor == GFX803 ? 2U << get_bits(words, buffer_element_size_gfx803) : 4,
        .index_stride = 8U << get_bits(words, buffer_index_stride),
        .is_swizzled = get_bits(words, buffer_is_swizzled),
        .adds_lane = adds_lane,
    };
}
