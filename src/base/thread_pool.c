#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Batches come tens of microseconds apart, which is less than it takes to sleep and be woken. */
enum { SPINS_BEFORE_YIELDING = 256, SPINS_BEFORE_SLEEPING = 2048 };

typedef struct {
    /* The next task in the low half and the end in the high half, so that one addition claims a task of
     * whichever batch is current. */
    _Alignas(HOST_CACHE_LINE) _Atomic uint64_t stretch;
    struct ThreadPool *pool;
    pthread_t handle;
} Thread;

struct ThreadPool {
    Thread *threads;
    unsigned count, started;
    TaskFn function;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_bool stopping;
    atomic_uint batch, sleepers;
    _Alignas(HOST_CACHE_LINE) atomic_uint unfinished;
};

static void relax(unsigned spins)
{
    if (spins >= SPINS_BEFORE_YIELDING)
        sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static bool has_task(uint64_t stretch) { return (uint32_t)stretch < stretch >> 32; }

static void work(ThreadPool *pool, unsigned self)
{
    unsigned done = 0;
    for (unsigned offset = 0; offset < pool->count; offset++) {
        _Atomic uint64_t *stretch = &pool->threads[(self + offset) % pool->count].stretch;
        for (uint64_t claim; has_task(*stretch) && has_task(claim = atomic_fetch_add(stretch, 1)); done++)
            pool->function(pool->context, self, (uint32_t)claim);
    }
    if (done)
        pool->unfinished -= done;
}

static void wait_for_batch(ThreadPool *pool, unsigned seen)
{
    for (unsigned spins = 0; spins < SPINS_BEFORE_SLEEPING; spins++) {
        if (pool->batch != seen)
            return;
        relax(spins);
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    while (pool->batch == seen)
        pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

static void *helper(void *argument)
{
    Thread *thread = argument;
    ThreadPool *pool = thread->pool;
    for (;;) {
        unsigned seen = pool->batch;
        if (pool->stopping)
            return NULL;
        work(pool, (unsigned)(thread - pool->threads));
        wait_for_batch(pool, seen);
    }
}

static void announce_batch(ThreadPool *pool)
{
    pool->batch++;
    if (!pool->sleepers)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

/* Helpers inherit the floating-point state of the thread that first needs them, and take none of the
 * program's signals. If the host refuses one, the others do its share. */
static void start_helpers(ThreadPool *pool)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pool->started = 1; pool->started < pool->count; pool->started++)
        if (pthread_create(&pool->threads[pool->started].handle, NULL, helper,
                           &pool->threads[pool->started]) != 0)
            break;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

ThreadPool *thread_pool_create(unsigned threads)
{
    ThreadPool *pool = allocate_aligned(sizeof *pool);
    pool->threads = allocate_aligned(threads * sizeof(Thread));
    pool->count = threads;
    for (unsigned index = 0; index < threads; index++)
        pool->threads[index].pool = pool;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    return pool;
}

void thread_pool_destroy(ThreadPool *pool)
{
    pool->stopping = true;
    announce_batch(pool);
    for (unsigned index = 1; index < pool->started; index++)
        pthread_join(pool->threads[index].handle, NULL);
    free(pool->threads);
    free(pool);
}

void thread_pool_run(ThreadPool *pool, TaskFn function, void *context, unsigned count)
{
    if (!pool->started)
        start_helpers(pool);
    pool->function = function;
    pool->context = context;
    pool->unfinished = count;
    for (uint64_t index = 0; index < pool->count; index++)
        pool->threads[index].stretch = count * index / pool->count | count * (index + 1) / pool->count << 32;
    announce_batch(pool);
    work(pool, 0);
    for (unsigned spins = 0; pool->unfinished; spins++)
        relax(spins);
}
