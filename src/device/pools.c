#include "device/pools.h"

#include <libiberty/hashtab.h>
#include <stdlib.h>

#include "device/internal.h"

#define RESERVATION_STEP (32 * MIB)

static void set_gauge(Gauge *gauge, uint64_t value) { *gauge = (Gauge){value, max_u64(gauge->high, value)}; }

static void destroy_pool(Device *device, Resource *resource)
{
    LIST_REMOVE_VALUE(device->pools, (Pool *)resource);
    free(resource);
}

Pool *device_create_pool(Device *device)
{
    Pool *pool = allocate(1, sizeof *pool);
    *pool = (Pool){.resource = {1, destroy_pool}};
    LIST_PUSH(device->pools, pool);
    return pool;
}

void device_trim_pool(Pool *pool, uint64_t keep_bytes)
{
    if (keep_bytes < pool->reserved.current)
        pool->reserved.current = round_up(max_u64(keep_bytes, pool->used.current), RESERVATION_STEP);
}

void pools_trim(Device *device)
{
    LIST_EACH(pool, device->pools)
        device_trim_pool(*pool, (*pool)->keep_bytes);
}

static hashval_t hash_of_base(Address base) { return htab_hash_pointer(host_pointer(base)); }
static hashval_t block_hash(const void *block) { return hash_of_base(((const PoolBlock *)block)->base); }
static int block_is_at(const void *block, const void *base)
{
    return ((const PoolBlock *)block)->base == *(const Address *)base;
}

static void add_to_unallocated(Device *device, PoolBlock *block)
{
    block->allocated = false;
    block->place = device->unallocated_blocks.count;
    LIST_PUSH(device->unallocated_blocks, block);
}

static void take_from_unallocated(Device *device, PoolBlock *block)
{
    PoolBlock **blocks = device->unallocated_blocks.items;
    blocks[block->place] = blocks[--device->unallocated_blocks.count];
    blocks[block->place]->place = block->place;
    block->allocated = true;
}

static void destroy_block(Device *device, Resource *resource)
{
    PoolBlock *block = (PoolBlock *)resource;
    take_from_unallocated(device, block);
    htab_remove_elt_with_hash(device->blocks, &block->base, block_hash(block));
    address_space_release(device->memory, block->base);
    resource_release(device, &block->pool->resource, 1);
    free(block);
}

PoolBlock *device_create_block(Device *device, Pool *pool, uint64_t size)
{
    Address base = device_allocate(device, size, REGION_DEVICE, 0);
    if (!base)
        return NULL;
    PoolBlock *block = allocate(1, sizeof *block);
    *block = (PoolBlock){.resource = {1, destroy_block},
                         .pool = pool,
                         .base = base,
                         .size = size,
                         .serial = device_region(device, base)->serial};
    resource_retain(&pool->resource, 1);
    if (!device->blocks)
        device->blocks = htab_create(16, block_hash, block_is_at, NULL);
    *htab_find_slot_with_hash(device->blocks, &base, block_hash(block), INSERT) = block;
    add_to_unallocated(device, block);
    return block;
}

PoolBlock *device_block_for_queue(Device *device, Pool *pool, uint64_t size, const Queue *queue)
{
    if (size > device_config(device)->memory_size)
        return NULL;
    if (pool->max_bytes && size > round_up(pool->max_bytes, RESERVATION_STEP) - pool->used.current)
        return NULL;
    /* Under --check a stale pointer must not reach the next block. */
    PoolBlock *newest = NULL;
    for (size_t i = device->options.checks ? 0 : device->unallocated_blocks.count; i-- > 0;) {
        PoolBlock *block = device->unallocated_blocks.items[i];
        if (block->pool == pool && block->size == size && block->freed_in == queue->info.id &&
            (!newest || block->serial > newest->serial))
            newest = block;
    }
    if (newest)
        return (PoolBlock *)resource_retain(&newest->resource, 1);
    if (size > device_free_bytes(device))
        device_finish(device);
    return device_create_block(device, pool, size);
}

PoolBlock *device_find_block(Device *device, Address base)
{
    return device->blocks ? htab_find_with_hash(device->blocks, &base, hash_of_base(base)) : NULL;
}

void block_allocate(Device *device, PoolBlock *block)
{
    Pool *pool = block->pool;
    if (!block->allocated)
        take_from_unallocated(device, block);
    resource_retain(&block->resource, 1);
    set_gauge(&pool->used, pool->used.current + block->size);
    set_gauge(&pool->reserved,
              max_u64(pool->reserved.current, round_up(pool->used.current, RESERVATION_STEP)));
}

void device_free_block(Device *device, PoolBlock *block)
{
    if (!block->allocated)
        return;
    add_to_unallocated(device, block);
    block->pool->used.current -= block->size;
    resource_release(device, &block->resource, 1);
}

static int free_block_in(void **slot, void *device)
{
    device_free_block(device, *slot);
    return true;
}

void pools_free_blocks(Device *device)
{
    if (device->blocks)
        htab_traverse_noresize(device->blocks, free_block_in, device);
}
