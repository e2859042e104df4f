/* Memory that is used all the time and freed together, in the host's huge pages. A modelled GPU is far larger
 * than the host's TLB reaches, and small pages also take several times as long to come by. */
#pragma once

#include "base/util.h"

typedef struct HugePool HugePool;

HugePool *huge_pool_create(void);
void huge_pool_destroy(HugePool *pool);

/* Zeroed, and on host cache lines of its own. Threads may call it at once. */
void *huge_pool_take(HugePool *pool, size_t size);

/* Moves the bytes in use to a larger piece. The old one is lost, so sizes should at least double. */
void *huge_pool_grow(HugePool *pool, const void *piece, size_t used, size_t size);

/* Adds an item to a LIST that lives in the pool, and returns it. */
#define POOLED_APPEND(pool, list)                                                                        \
    (UNLIKELY((list).count == (list).capacity)                                                           \
         ? (void)((list).capacity = 2 * (list).count + 32,                                               \
                  (list).items = huge_pool_grow(pool, (list).items, (list).count * sizeof *(list).items, \
                                                (list).capacity * sizeof *(list).items))                 \
         : (void)0,                                                                                      \
     &(list).items[(list).count++])
