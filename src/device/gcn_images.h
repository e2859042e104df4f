/* What AMD's kernels are told of images and samplers. The caller puts the words in device memory. */
#pragma once

#include "device/device.h"
#include "isa/gcn/memory/image_descriptor.h"

/* As gcn_describe_image and gcn_describe_sampler. */
bool device_describe_gcn_image(const Device *device, const PlainImage *image,
                               uint32_t words[IMAGE_DESCRIPTOR_WORDS]);
void device_describe_gcn_sampler(bool normalized, uint32_t addressing, bool linear,
                                 uint32_t words[SAMPLER_DESCRIPTOR_WORDS]);
