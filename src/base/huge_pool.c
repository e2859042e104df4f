#include "base/huge_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20, BLOCK_BYTES = 32 * HUGE_PAGE_BYTES };

struct HugePool {
    pthread_mutex_t lock;
    char *next;
    size_t left;
    LIST(void *) blocks;
};

HugePool *huge_pool_create(void)
{
    HugePool *pool = allocate(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void huge_pool_destroy(HugePool *pool)
{
    LIST_EACH(block, pool->blocks)
        free(*block);
    free(pool->blocks.items);
    free(pool);
}

#ifdef __SANITIZE_ADDRESS__
/* Each piece is a block, so that its bounds are checked. */
static void add_block(HugePool *pool, size_t size)
{
    LIST_PUSH(pool->blocks, pool->next = allocate_aligned(pool->left = size));
}
#else
/* The C library maps so large a block afresh, so its pages cost nothing until they are touched. */
static void add_block(HugePool *pool, size_t size)
{
    pool->left = round_up(size, BLOCK_BYTES);
    char *block = allocate(1, pool->left + HUGE_PAGE_BYTES);
    LIST_PUSH(pool->blocks, block);
    pool->next = block + (-(uintptr_t)block & (HUGE_PAGE_BYTES - 1));
    madvise(pool->next, pool->left, MADV_HUGEPAGE);
}
#endif

void *huge_pool_take(HugePool *pool, size_t size)
{
    size = round_up(size ?: 1, 2 * (size_t)HOST_CACHE_LINE) /* hosts fetch lines in pairs */;
    pthread_mutex_lock(&pool->lock);
    if (pool->left < size)
        add_block(pool, size);
    void *piece = pool->next;
    pool->next += size;
    pool->left -= size;
    pthread_mutex_unlock(&pool->lock);
    return piece;
}

void *huge_pool_grow(HugePool *pool, const void *piece, size_t used, size_t size)
{
    void *larger = huge_pool_take(pool, size);
    return used ? memcpy(larger, piece, used) : larger;
}
