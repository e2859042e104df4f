/* Small helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Simulated time, in cycles of the cores' clock. */
typedef uint64_t Cycle;
#define NEVER ((Cycle)INT64_MAX)

/* An address as a kernel sees it. */
typedef uint64_t Address;

#define HOST_CACHE_LINE 64
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

static inline uint64_t min_u64(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t max_u64(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t divide_up(uint64_t value, uint64_t step) { return (value + step - 1) / step; }
static inline uint64_t round_up(uint64_t value, uint64_t step) { return divide_up(value, step) * step; }

static inline uint64_t bit(unsigned index) { return (uint64_t)1 << index; }
static inline uint64_t low_bits(unsigned count) { return count < 64 ? bit(count) - 1 : UINT64_MAX; }
static inline unsigned lowest_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
static inline unsigned highest_bit(uint64_t bits) { return 63 - (unsigned)__builtin_clzll(bits); }
static inline unsigned count_bits(uint64_t bits) { return (unsigned)__builtin_popcountll(bits); }

#define FOR_EACH_BIT(index, bits)                                                                        \
    for (uint64_t index##_left = (bits), index; index##_left && ((index) = lowest_bit(index##_left), 1); \
         index##_left &= index##_left - 1)

/* Asks the host for a line of its cache. GCC would delete a loop that did nothing else. */
static inline void warm(const void *address)
{
    __builtin_prefetch(address, 1);
    __asm__ volatile("");
}

/* Zeroed memory. These end the process with a message when the host has none left. */
void *allocate(size_t count, size_t size);
void *allocate_aligned(size_t size);                       /* on a host cache line */
void *reallocate(void *memory, size_t count, size_t size); /* the new part is not zeroed */

/* A growable array: `LIST(int) numbers = {0}; LIST_PUSH(numbers, 7); free(numbers.items);` */
#define LIST(type)       \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }
#define LIST_RESERVE(list, wanted)                                                                  \
    (UNLIKELY((wanted) > (list).capacity)                                                           \
         ? (void)((list).capacity = 2 * (wanted) + 6,                                               \
                  (list).items =                                                                    \
                      reallocate((list).items, (list).capacity, sizeof(__typeof__(*(list).items)))) \
         : (void)0)
#define LIST_PUSH(list, ...) \
    (LIST_RESERVE(list, (list).count + 1), (list).items[(list).count++] = (__VA_ARGS__))
#define LIST_EACH(item, list)                                                                            \
    for (__typeof__(&*(list).items) item = (list).items; (item) && (item) < (list).items + (list).count; \
         (item)++)
