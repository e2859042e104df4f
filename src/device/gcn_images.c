#include "device/gcn_images.h"

bool device_describe_gcn_image(const Device *device, const PlainImage *image,
                               uint32_t words[IMAGE_DESCRIPTOR_WORDS])
{
    return gcn_describe_image(config_processor(device_config(device)), image, words);
}

void device_describe_gcn_sampler(bool normalized, uint32_t addressing, bool linear,
                                 uint32_t words[SAMPLER_DESCRIPTOR_WORDS])
{
    gcn_describe_sampler(normalized, addressing, linear, words);
}
