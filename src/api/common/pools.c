/* Memory pools and stream-ordered allocation. */
#include "api/common/graphs.h"
#include "api/common/handles.h"

/* A pool's flags have a bit for each attribute about reuse. A block is reused by the stream that freed it, or
 * once it is free, whatever they say. */
#define ALL_REUSE                                                                             \
    (bit(cudaMemPoolReuseFollowEventDependencies) | bit(cudaMemPoolReuseAllowOpportunistic) | \
     bit(cudaMemPoolReuseAllowInternalDependencies))

static Handles pools;
static cudaMemPool_t default_handle, current_handle; /* stale until first needed */

static void release_pool(void *pool) { resource_release(the_device, pool, 1); }
void pools_forget(void) { handles_clear(&pools, release_pool); }

static cudaMemPool_t create_pool(uint64_t max_bytes)
{
    Pool *pool = device_create_pool(the_device);
    pool->max_bytes = min_u64(max_bytes, device_config(the_device)->memory_size);
    pool->flags = ALL_REUSE;
    return handle_create(&pools, pool);
}

static cudaMemPool_t default_pool(void)
{
    if (!handle_find(&pools, default_handle))
        default_handle = create_pool(0);
    return default_handle;
}

static cudaMemPool_t current_pool(void)
{
    return handle_find(&pools, current_handle) ? current_handle : default_pool();
}

static cudaError_t pool_of(cudaMemPool_t handle, Pool **pool)
{
    *pool = handle_find(&pools, handle);
    return *pool ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t check_pool_location(const struct cudaMemLocation *location, enum cudaMemAllocationType type)
{
    if (!location || type == cudaMemAllocationTypeInvalid)
        return cudaErrorInvalidValue;
    if (type != cudaMemAllocationTypePinned || location->type > cudaMemLocationTypeDevice)
        return unsupported("a pool of host or managed memory");
    return location->type == cudaMemLocationTypeDevice && location->id == 0 ? cudaSuccess
                                                                            : cudaErrorInvalidValue;
}

cudaError_t check_pool_properties(const struct cudaMemPoolProps *properties)
{
    if (!properties)
        return cudaErrorInvalidValue;
    TRY(check_pool_location(&properties->location, properties->allocType));
    return properties->handleTypes ? unsupported("a pool that other processes can share") : cudaSuccess;
}

/* There is only the pool's own device to give access to, and it cannot have less than all. */
cudaError_t check_pool_access(const struct cudaMemAccessDesc *access, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!access || access[i].location.type != cudaMemLocationTypeDevice)
            return cudaErrorInvalidValue;
        if (access[i].location.id != 0 || access[i].flags != cudaMemAccessFlagsProtReadWrite)
            return cudaErrorInvalidDevice;
    }
    return cudaSuccess;
}

cudaError_t api_pool_create(cudaMemPool_t *handle, const struct cudaMemPoolProps *properties)
{
    if (!handle)
        return cudaErrorInvalidValue;
    TRY(check_pool_properties(properties));
    *handle = create_pool(max_pool_bytes(properties));
    return cudaSuccess;
}

cudaError_t api_pool_destroy(cudaMemPool_t handle)
{
    Pool *pool;
    TRY(pool_of(handle, &pool));
    if (handle == default_handle)
        return cudaErrorInvalidValue;
    handle_destroy(&pools, handle);
    release_pool(pool);
    return cudaSuccess;
}

cudaError_t api_default_pool(cudaMemPool_t *handle, int ordinal)
{
    TRY(check_device(ordinal));
    return ANSWER(handle, default_pool());
}

cudaError_t api_current_pool(cudaMemPool_t *handle, int ordinal)
{
    TRY(check_device(ordinal));
    return ANSWER(handle, current_pool());
}

cudaError_t api_set_current_pool(int ordinal, cudaMemPool_t handle)
{
    Pool *pool;
    TRY(check_device(ordinal));
    TRY(pool_of(handle, &pool));
    current_handle = handle;
    return cudaSuccess;
}

static bool is_about_reuse(enum cudaMemPoolAttr attribute)
{
    return (unsigned)attribute < cudaMemPoolAttrReleaseThreshold && ALL_REUSE & bit(attribute);
}

cudaError_t api_pool_attribute(cudaMemPool_t handle, enum cudaMemPoolAttr attribute, void *value)
{
    Pool *pool;
    TRY(pool_of(handle, &pool));
    if (!value)
        return cudaErrorInvalidValue;
    uint64_t *bytes = value;
    switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold: *bytes = pool->keep_bytes; break;
    case cudaMemPoolAttrReservedMemCurrent: *bytes = pool->reserved.current; break;
    case cudaMemPoolAttrReservedMemHigh: *bytes = pool->reserved.high; break;
    case cudaMemPoolAttrUsedMemCurrent: *bytes = pool->used.current; break;
    case cudaMemPoolAttrUsedMemHigh: *bytes = pool->used.high; break;
    default:
        if (!is_about_reuse(attribute))
            return cudaErrorInvalidValue;
        *(int *)value = (pool->flags & bit(attribute)) != 0;
    }
    return cudaSuccess;
}

cudaError_t api_pool_set_attribute(cudaMemPool_t handle, enum cudaMemPoolAttr attribute, void *value)
{
    Pool *pool;
    TRY(pool_of(handle, &pool));
    if (!value)
        return cudaErrorInvalidValue;
    const uint64_t *bytes = value;
    if (is_about_reuse(attribute))
        pool->flags = (pool->flags & ~bit(attribute)) | (*(int *)value ? bit(attribute) : 0);
    else if (attribute == cudaMemPoolAttrReleaseThreshold)
        pool->keep_bytes = *bytes;
    else if (attribute == cudaMemPoolAttrReservedMemHigh && *bytes == 0)
        pool->reserved.high = pool->reserved.current;
    else if (attribute == cudaMemPoolAttrUsedMemHigh && *bytes == 0)
        pool->used.high = pool->used.current;
    else
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

cudaError_t api_pool_trim(cudaMemPool_t handle, size_t keep_bytes)
{
    Pool *pool;
    TRY(pool_of(handle, &pool));
    device_trim_pool(pool, keep_bytes);
    return cudaSuccess;
}

cudaError_t api_pool_set_access(cudaMemPool_t handle, const struct cudaMemAccessDesc *access, size_t count)
{
    Pool *pool;
    TRY(pool_of(handle, &pool));
    return check_pool_access(access, count);
}

cudaError_t api_pool_access(enum cudaMemAccessFlags *flags, cudaMemPool_t handle,
                            struct cudaMemLocation *location)
{
    Pool *pool;
    TRY(pool_of(handle, &pool));
    if (!flags || !location || location->type != cudaMemLocationTypeDevice)
        return cudaErrorInvalidValue;
    *flags = cudaMemAccessFlagsProtReadWrite;
    return check_device(location->id);
}

cudaError_t api_malloc_from_pool(void **pointer, size_t size, cudaMemPool_t handle,
                                 cudaStream_t stream_handle)
{
    Pool *pool;
    Stream *stream;
    TRY(pool_of(handle, &pool));
    TRY(stream_of(stream_handle, &stream));
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = NULL;
    if (size == 0)
        return cudaSuccess;
    if (is_captured(stream))
        return capture_allocation(stream, size, pointer);
    PoolBlock *block = device_block_for_queue(the_device, pool, size, stream->queue);
    if (!block)
        return cudaErrorMemoryAllocation;
    cudaError_t error = submit(stream_handle, &(Work){WORK_ALLOCATE, .resource = &block->resource});
    *pointer = error ? NULL : host_pointer(block->base);
    resource_release(the_device, &block->resource, 1);
    return error;
}

cudaError_t api_malloc_async(void **pointer, size_t size, cudaStream_t stream)
{
    return api_malloc_from_pool(pointer, size, current_pool(), stream);
}

cudaError_t api_free_async(void *pointer, cudaStream_t stream_handle)
{
    Stream *stream;
    TRY(stream_of(stream_handle, &stream));
    if (pointer && is_captured(stream))
        return capture_free(stream, pointer);
    PoolBlock *block = device_find_block(the_device, (Address)pointer);
    if (!block || !block->allocated)
        return api_free(pointer);
    return submit(stream_handle, &(Work){WORK_FREE, .resource = &block->resource});
}
