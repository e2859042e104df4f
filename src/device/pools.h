/* Memory that is allocated and freed in a queue's order, by WORK_ALLOCATE and WORK_FREE.
 *
 * Each block is a region of its own, so an overrun faults as usual. What a pool has reserved is therefore
 * only a figure for the program, and takes nothing from the device. */
#pragma once

#include "device/device.h"

typedef struct {
    uint64_t current, high;
} Gauge;

typedef struct {
    Resource resource;
    uint64_t max_bytes;  /* 0 for no limit */
    uint64_t keep_bytes; /* a wait gives back what is reserved beyond this and not in use */
    Gauge used, reserved;
    unsigned flags; /* the API's own */
} Pool;

/* Its address stays the same, however often it is allocated and freed, while anything refers to it. */
typedef struct {
    Resource resource;
    Pool *pool;
    Address base;
    uint64_t size, serial;
    size_t place;      /* among the device's unallocated blocks */
    bool allocated;    /* by the work that has been submitted so far */
    uint64_t freed_in; /* the id of a queue */
    unsigned flags;    /* the API's own */
} PoolBlock;

/* The caller releases what these return. A block is NULL when there is no room. */
Pool *device_create_pool(Device *device);
PoolBlock *device_create_block(Device *device, Pool *pool, uint64_t size);

/* A block for `queue` to allocate next: one that it is about to free, or else a new one. May finish all work
 * to make room. */
PoolBlock *device_block_for_queue(Device *device, Pool *pool, uint64_t size, const Queue *queue);

PoolBlock *device_find_block(Device *device, Address base);
void device_trim_pool(Pool *pool, uint64_t keep_bytes);

/* For a block that no queued work uses. */
void device_free_block(Device *device, PoolBlock *block);
