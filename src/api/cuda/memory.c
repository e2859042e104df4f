/* Allocating, and asking about pointers. */
#include "api/cuda/driver.h"

static cudaError_t owned(cudaError_t result, void *const *pointer)
{
    if (result == cudaSuccess)
        context_own(*pointer);
    return result;
}

cudaError_t driver_allocate(void **pointer, size_t size)
{
    return size ? owned(api_malloc(pointer, size), pointer) : cudaErrorInvalidValue;
}

cudaError_t driver_allocate_pitch(void **pointer, size_t *pitch, size_t width, size_t height,
                                  unsigned element_bytes)
{
    if (width == 0 || height == 0 || (element_bytes != 4 && element_bytes != 8 && element_bytes != 16))
        return cudaErrorInvalidValue;
    return owned(api_malloc_pitch(pointer, pitch, width, height), pointer);
}

cudaError_t driver_allocate_managed(void **pointer, size_t size, unsigned flags)
{
    return size ? owned(api_malloc_managed(pointer, size, flags), pointer) : cudaErrorInvalidValue;
}

cudaError_t driver_allocate_host(void **pointer, size_t size, unsigned flags)
{
    return owned(api_host_alloc(pointer, size, flags), pointer);
}

static cudaError_t put_32(void *value, unsigned answer) { return ANSWER((unsigned *)value, answer); }
static cudaError_t put_64(void *value, uint64_t answer) { return ANSWER((uint64_t *)value, answer); }

/* Memory that the driver does not know has zeros for most. */
static cudaError_t describe(void *value, int attribute, Address address)
{
    const Region *found = device_region(the_device, address), region = found ? *found : (Region){0};
    enum cudaMemoryType type = memory_type_of(address);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return put_64(value, found ? (uintptr_t)context_owning(found) : 0);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return put_32(value, !found                       ? 0
                             : type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST
                                                          : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return put_64(value, found ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return put_64(value, type == cudaMemoryTypeDevice ? 0 : address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return put_64(value, region.serial);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return put_32(value, type == cudaMemoryTypeManaged);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return put_32(value, found ? 0 : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return put_64(value, region.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return put_64(value, region.size);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: return put_64(value, region.reach);
    case CU_POINTER_ATTRIBUTE_MAPPED: return put_32(value, found != NULL);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return put_32(value, found ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: return put_32(value, 0);
    case CU_POINTER_ATTRIBUTE_P2P_TOKENS: return unsupported("CU_POINTER_ATTRIBUTE_P2P_TOKENS");
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return unsupported("CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE");
    default: return cudaErrorInvalidValue;
    }
}

cudaError_t driver_pointer_attribute(void *value, int attribute, Address address)
{
    enum cudaMemoryType type = memory_type_of(address);
    if (type == cudaMemoryTypeUnregistered ||
        (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && type == cudaMemoryTypeDevice))
        return cudaErrorInvalidValue;
    return describe(value, attribute, address);
}

cudaError_t driver_pointer_attributes(unsigned count, const int *attributes, void **values, Address address)
{
    if (!attributes || !values)
        return cudaErrorInvalidValue;
    for (unsigned i = 0; i < count; i++)
        TRY(describe(values[i], attributes[i], address));
    return cudaSuccess;
}
