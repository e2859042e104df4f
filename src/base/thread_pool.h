/* Host threads that share out short batches of tasks. */
#pragma once

#include "base/util.h"

typedef struct ThreadPool ThreadPool;
typedef void (*TaskFn)(void *context, unsigned thread, unsigned task);

/* `threads` includes the caller, which is thread 0. */
ThreadPool *thread_pool_create(unsigned threads);
void thread_pool_destroy(ThreadPool *pool);

/* Returns when tasks 0 to count - 1 are done, whichever threads came to help. Each thread starts on its own
 * stretch of the tasks, so that it meets the same data from one batch to the next. */
void thread_pool_run(ThreadPool *pool, TaskFn function, void *context, unsigned count);
