/* Memory that is used all the time and freed together, in the host's huge pages. A modelled GPU is far larger
 * than the host's TLB reaches, and small pages also take several times as long to come by. */
#pragma once

#include "base/util.h"

typedef struct HugePool HugePool;

HugePool *huge_pool_create(void);
void huge_pool_destroy(HugePool *pool);

/* Zeroed, and on host cache lines of its own. Threads may call it at once. */
void *huge_pool_take(HugePool *pool, size_t size);
