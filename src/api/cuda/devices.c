/* What the device says of itself. */
#include <stdio.h>

#include "api/cuda/driver.h"

/* The two APIs number their attributes alike, but the runtime lacks those of the driver's own features. */
cudaError_t driver_device_attribute(int *value, int attribute, int ordinal)
{
    TRY(api_device_attribute(value, (enum cudaDeviceAttr)attribute, ordinal));
    if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
        attribute == CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED)
        *value = 1;
    if (attribute == CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED)
        *value = device_config(the_device)->gpu_compute_capability >= 80;
    return cudaSuccess;
}

cudaError_t driver_device_name(char *name, int length, int ordinal)
{
    TRY(check_device(ordinal));
    if (!name || length <= 0)
        return cudaErrorInvalidValue;
    snprintf(name, (size_t)length, "%s", device_config(the_device)->gpu_name);
    return cudaSuccess;
}

cudaError_t driver_device_uuid(CUuuid *uuid, int ordinal)
{
    struct cudaDeviceProp properties;
    TRY(api_device_properties(&properties, ordinal));
    return ANSWER(uuid, properties.uuid);
}

static int attribute(enum cudaDeviceAttr which)
{
    int value = 0;
    api_device_attribute(&value, which, 0);
    return value;
}

cudaError_t driver_device_properties(CUdevprop *properties, int ordinal)
{
    TRY(check_device(ordinal));
    CUdevprop answer = {
        .maxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock),
        .sharedMemPerBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlock),
        .totalConstantMemory = attribute(cudaDevAttrTotalConstantMemory),
        .SIMDWidth = attribute(cudaDevAttrWarpSize),
        .memPitch = attribute(cudaDevAttrMaxPitch),
        .regsPerBlock = attribute(cudaDevAttrMaxRegistersPerBlock),
        .clockRate = attribute(cudaDevAttrClockRate),
        .textureAlign = attribute(cudaDevAttrTextureAlignment),
    };
    for (int axis = 0; axis < 3; axis++) {
        answer.maxThreadsDim[axis] = attribute(cudaDevAttrMaxBlockDimX + axis);
        answer.maxGridSize[axis] = attribute(cudaDevAttrMaxGridDimX + axis);
    }
    return ANSWER(properties, answer);
}
