/* Conversions between a texel's bytes and the four 32-bit words that an instruction sees. */
#pragma once

#include "exec/arith/narrow_float.h"
#include "exec/texture/image.h"

#include <string.h>

typedef union {
    uint32_t bits[4];
    float real[4];
} Colour;

extern const float srgb_to_linear[256];

/* The nearest integer within the limits. A NaN gives 0. */
uint32_t texel_saturate(double value, double least, double most);

/* Writes texel_bytes(format). Values that the format cannot hold saturate. */
void texel_encode(TexelFormat format, const Colour *colour, uint8_t *texel);

ALWAYS_INLINE uint32_t channel_decode(TexelFormat format, const uint8_t *bytes)
{
    uint32_t raw = bytes[0];
    if (format.channel_bytes == 4) {
        memcpy(&raw, bytes, sizeof raw);
        return raw;
    }
    if (format.channel_bytes == 2)
        raw |= (uint32_t)bytes[1] << 8;
    int32_t sign = format.channel_bytes == 2 ? 0x8000 : 0x80, extended = ((int32_t)raw ^ sign) - sign;
    switch (format.kind) {
    case CHANNEL_UNSIGNED: return raw;
    case CHANNEL_SIGNED: return (uint32_t)extended;
    case CHANNEL_UNORM: return f32_bits((float)raw / (float)(2 * sign - 1));
    case CHANNEL_SNORM: return f32_bits(extended == -sign ? -1 : (float)extended / (float)(sign - 1));
    default: return f32_bits(narrow_to_f32(raw, FORMAT_F16));
    }
}

/* Sets only the channels that the format has. sRGB is for bytes, and leaves alpha alone. */
ALWAYS_INLINE void texel_decode(TexelFormat format, bool srgb, const uint8_t *texel, Colour *colour)
{
    for (size_t channel = 0; channel < format.channels; channel++)
        colour->bits[channel] = srgb && channel < 3
                                    ? f32_bits(srgb_to_linear[texel[channel]])
                                    : channel_decode(format, texel + channel * format.channel_bytes);
}
