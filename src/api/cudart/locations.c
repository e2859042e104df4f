/* The calls that name where memory is as a cudaMemLocation or a cudaMemoryType. */
#include "api/common/managed.h"
#include "api/common/work.h"

static int ordinal_of(struct cudaMemLocation location)
{
    if (location.type == cudaMemLocationTypeInvalid)
        return cudaInvalidDeviceId;
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

static int location_type_of(int ordinal)
{
    if (ordinal == UNSET)
        return cudaMemLocationTypeInvalid;
    return ordinal == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
}

cudaError_t api_advise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                       struct cudaMemLocation location)
{
    return api_advise_12(pointer, size, advice, ordinal_of(location));
}

cudaError_t api_prefetch(const void *pointer, size_t size, struct cudaMemLocation location, unsigned flags,
                         cudaStream_t stream)
{
    return flags ? cudaErrorInvalidValue : api_prefetch_12(pointer, size, ordinal_of(location), stream);
}

/* The contents become undefined, and staying as they are is one way to be so. */
cudaError_t api_discard_batch(void **pointers, size_t *sizes, size_t count, unsigned long long flags,
                              cudaStream_t stream)
{
    if (!pointers || !sizes || count == 0 || flags)
        return cudaErrorInvalidValue;
    int unused;
    for (size_t i = 0; i < count; i++)
        TRY(recall(pointers[i], sizes[i], READ_MOSTLY, &unused));
    Queue *queue;
    return queue_of(stream, &queue);
}

cudaError_t api_prefetch_batch(void **pointers, size_t *sizes, size_t count,
                               struct cudaMemLocation *locations, size_t *firsts, size_t location_count,
                               unsigned long long flags, cudaStream_t stream)
{
    TRY(api_discard_batch(pointers, sizes, count, flags, stream));
    TRY(check_batch_runs(locations, firsts, location_count, count));
    for (size_t i = 0, run = 0; i < count; i++) {
        run += run + 1 < location_count && firsts[run + 1] == i;
        TRY(api_prefetch(pointers[i], sizes[i], locations[run], 0, stream));
    }
    return cudaSuccess;
}

cudaError_t own_range_attribute(int *answer, enum cudaMemRangeAttribute attribute, const void *pointer,
                                size_t size)
{
    bool is_type = attribute == cudaMemRangeAttributePreferredLocationType ||
                   attribute == cudaMemRangeAttributeLastPrefetchLocationType;
    switch (attribute) {
    case cudaMemRangeAttributePreferredLocationId:
    case cudaMemRangeAttributePreferredLocationType: TRY(recall(pointer, size, PREFERRED, answer)); break;
    case cudaMemRangeAttributeLastPrefetchLocationId:
    case cudaMemRangeAttributeLastPrefetchLocationType:
        TRY(recall(pointer, size, LAST_PREFETCH, answer));
        break;
    default: return cudaErrorInvalidValue;
    }
    if (is_type)
        *answer = location_type_of(*answer);
    return cudaSuccess;
}

cudaError_t api_default_pool_at(cudaMemPool_t *handle, struct cudaMemLocation *location,
                                enum cudaMemAllocationType type)
{
    TRY(check_pool_location(location, type));
    return api_default_pool(handle, 0);
}

cudaError_t api_current_pool_at(cudaMemPool_t *handle, struct cudaMemLocation *location,
                                enum cudaMemAllocationType type)
{
    TRY(check_pool_location(location, type));
    return api_current_pool(handle, 0);
}

cudaError_t api_set_current_pool_at(struct cudaMemLocation *location, enum cudaMemAllocationType type,
                                    cudaMemPool_t handle)
{
    TRY(check_pool_location(location, type));
    return api_set_current_pool(0, handle);
}

/* Writes only the fields that both versions have. */
cudaError_t api_pointer_attributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    if (!attributes)
        return cudaErrorInvalidValue;
    enum cudaMemoryType type = memory_type_of((Address)pointer);
    attributes->type = type;
    attributes->device = type == cudaMemoryTypeUnregistered ? cudaInvalidDeviceId : 0;
    attributes->devicePointer = type == cudaMemoryTypeUnregistered ? NULL : (void *)pointer;
    attributes->hostPointer = type == cudaMemoryTypeDevice ? NULL : (void *)pointer;
    return cudaSuccess;
}
