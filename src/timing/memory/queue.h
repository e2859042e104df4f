/* A growable first-in, first-out queue whose items are contiguous, from `first` up to `end`. A zeroed one is
 * empty. Making room may move the items, to storage from a HugePool.
 *
 *   QUEUE(int) numbers = {0};
 *   QUEUE_PUSH(pool, numbers, 7);
 *   int seven = *numbers.first++;
 */
#pragma once

#include "base/huge_pool.h"

#include <string.h>

#define QUEUE(type)                          \
    struct {                                 \
        type *first, *end, *storage, *limit; \
    }

#define QUEUE_LENGTH(queue) ((size_t)((queue).end - (queue).first))
#define QUEUE_EMPTY(queue) ((queue).first == (queue).end)

/* The storage is kept at least half free after each move, so moving costs a constant for each item. */
#define QUEUE_MAKE_ROOM(pool, queue, more)                                                           \
    do {                                                                                             \
        if (LIKELY((size_t)((queue).limit - (queue).end) >= (more)))                                 \
            break;                                                                                   \
        size_t length_ = QUEUE_LENGTH(queue), capacity_ = (size_t)((queue).limit - (queue).storage); \
        if (length_)                                                                                 \
            memmove((queue).storage, (queue).first, length_ * sizeof *(queue).first);                \
        if (capacity_ < 2 * (length_ + (more))) {                                                    \
            capacity_ = 4 * (length_ + (more));                                                      \
            (queue).storage = huge_pool_grow(pool, (queue).storage, length_ * sizeof *(queue).first, \
                                             capacity_ * sizeof *(queue).first);                     \
        }                                                                                            \
        (queue).first = (queue).storage;                                                             \
        (queue).end = (queue).storage + length_;                                                     \
        (queue).limit = (queue).storage + capacity_;                                                 \
    } while (0)

/* Moves the items to the start if that is cheap, so that the queue stays in the same part of the host's
 * cache. */
#define QUEUE_REWIND(queue)                                                    \
    do {                                                                       \
        size_t left_ = QUEUE_LENGTH(queue);                                    \
        if ((size_t)((queue).first - (queue).storage) <= 2 * left_)            \
            break;                                                             \
        memcpy((queue).storage, (queue).first, left_ * sizeof *(queue).first); \
        (queue).first = (queue).storage;                                       \
        (queue).end = (queue).storage + left_;                                 \
    } while (0)

#define QUEUE_PUSH(pool, queue, ...)     \
    do {                                 \
        QUEUE_MAKE_ROOM(pool, queue, 1); \
        *(queue).end++ = (__VA_ARGS__);  \
    } while (0)
