#include "exec/texture/texel.h"

#include <math.h>

const float srgb_to_linear[256] = {
#include "exec/texture/srgb.def"
};

uint32_t texel_saturate(double value, double least, double most)
{
    return isnan(value) ? 0 : (uint32_t)(int64_t)rint(fmin(fmax(value, least), most));
}

static uint32_t channel_encode(TexelFormat format, uint32_t bits, float real)
{
    double most = (double)low_bits(8 * format.channel_bytes), most_signed = (most - 1) / 2;
    switch (format.kind) {
    case CHANNEL_UNSIGNED: return texel_saturate(bits, 0, most);
    case CHANNEL_SIGNED: return texel_saturate((int32_t)bits, -most_signed - 1, most_signed);
    case CHANNEL_UNORM: return texel_saturate(real * most, 0, most);
    case CHANNEL_SNORM: return texel_saturate(real * most_signed, -most_signed, most_signed);
    default: return format.channel_bytes == 2 ? f32_to_narrow(real, FORMAT_F16) : bits;
    }
}

void texel_encode(TexelFormat format, const Colour *colour, uint8_t *texel)
{
    for (size_t channel = 0; channel < format.channels; channel++) {
        uint32_t bits = channel_encode(format, colour->bits[channel], colour->real[channel]);
        memcpy(texel + channel * format.channel_bytes, &bits, format.channel_bytes);
    }
}
