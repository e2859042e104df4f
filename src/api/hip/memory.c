/* Where HIP allocates, frees and asks about memory otherwise than CUDA does. */
#include "api/common/managed.h"

/* All memory is coherent, so the flags change nothing. */
hipError_t own_malloc_with_flags(void **pointer, size_t size, unsigned flags)
{
    return flags <= hipMallocSignalMemory ? api_malloc(pointer, size) : hipErrorInvalidValue;
}

/* Each of the calls frees any kind of allocation. */
hipError_t own_free(void *pointer)
{
    return memory_type_of((Address)pointer) == cudaMemoryTypeHost ? api_free_host(pointer)
                                                                  : api_free(pointer);
}

hipError_t own_allocation_size(void *pointer, size_t *size)
{
    return size && address_range(NULL, size, (Address)pointer) == hipSuccess ? hipSuccess
                                                                             : hipErrorInvalidValue;
}

hipError_t own_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    enum cudaMemoryType type = memory_type_of((Address)pointer);
    if (!attributes || type == cudaMemoryTypeUnregistered)
        return hipErrorInvalidValue;
    *attributes = (hipPointerAttribute_t){
        .memoryType = type == cudaMemoryTypeDevice ? hipMemoryTypeDevice : hipMemoryTypeHost,
        .devicePointer = (void *)pointer,
        .hostPointer = type == cudaMemoryTypeDevice ? NULL : (void *)pointer,
        .isManaged = type == cudaMemoryTypeManaged,
        .allocationFlags = device_region(the_device, (Address)pointer)->flags,
    };
    return hipSuccess;
}

hipError_t own_pointer_attribute(void *value, hipPointer_attribute attribute, void *pointer)
{
    hipPointerAttribute_t all;
    TRY(own_pointer_attributes(&all, pointer));
    const Region *region = device_region(the_device, (Address)pointer);
    unsigned *word = value;
    void **address = value;
    switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_CONTEXT: return own_context_current(value);
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: return ANSWER(word, all.memoryType);
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return ANSWER(address, all.devicePointer);
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
        return all.hostPointer ? ANSWER(address, all.hostPointer) : hipErrorInvalidValue;
    case HIP_POINTER_ATTRIBUTE_BUFFER_ID: return ANSWER(word, (unsigned)region->serial);
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return ANSWER(word, all.isManaged);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return ANSWER(word, all.device);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return ANSWER(address, host_pointer(region->base));
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return ANSWER(word, (unsigned)region->size);
    case HIP_POINTER_ATTRIBUTE_MAPPED: return ANSWER(word, true);
    case HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS: return ANSWER(word, all.allocationFlags);
    default: /* AMD's runtime does not have the others either */
        return attribute > 0 && attribute <= HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE ? hipErrorNotSupported
                                                                                  : hipErrorInvalidValue;
    }
}

hipError_t own_listed_pointer_attributes(unsigned count, const hipPointer_attribute *attributes,
                                         void **values, void *pointer)
{
    if (count == 0 || !attributes || !values)
        return hipErrorInvalidValue;
    for (unsigned i = 0; i < count; i++)
        TRY(own_pointer_attribute(values[i], attributes[i], pointer));
    return hipSuccess;
}

hipError_t own_advise(const void *pointer, size_t size, hipMemoryAdvise advice, int ordinal)
{
    if (advice == hipMemAdviseSetCoarseGrain || advice == hipMemAdviseUnsetCoarseGrain)
        return remember(pointer, size, COARSE_GRAIN, advice == hipMemAdviseSetCoarseGrain ? 0 : UNSET);
    return api_advise_12(pointer, size, advice, ordinal);
}

hipError_t own_range_attribute(int *answer, hipMemRangeAttribute attribute, const void *pointer, size_t size)
{
    if (attribute != hipMemRangeAttributeCoherencyMode)
        return hipErrorInvalidValue;
    TRY(recall(pointer, size, COARSE_GRAIN, answer));
    *answer = *answer == UNSET ? hipMemRangeCoherencyModeFineGrain : hipMemRangeCoherencyModeCoarseGrain;
    return hipSuccess;
}
