/* What the files about arrays and textures share. */
#pragma once

#include "api/common/runtime.h"
#include "device/textures.h"

cudaError_t format_of(const struct cudaChannelFormatDesc *description, TexelFormat *format);

/* Each is good until the next call that waits. */
cudaError_t array_of(cudaArray_const_t handle, const Descriptor **array);
cudaError_t mipmapped_array_of(cudaMipmappedArray_const_t handle, const Descriptor **array);

/* Whether a size is at least 1, and within one of the device's attributes. */
bool is_within_limit(uint64_t size, enum cudaDeviceAttr limit);
