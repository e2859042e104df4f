/* A set-associative array of tags with LRU replacement.
 *
 * The layout spares the host's cache. A set has a byte of hash and a byte of LRU rank for each way, so one
 * vector comparison searches it, and all that a cache keeps for four lines is in one of the host's. */
#pragma once

#include "base/divisor.h"
#include "base/huge_pool.h"
#include "timing/memory/packet.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { NO_WAY = -1, GROUP_WAYS = 16 };

typedef int8_t WayBytes __attribute__((vector_size(GROUP_WAYS)));

/* Sixteen of a set's ways. All zeros means that they are empty, whatever their Tags hold. */
typedef struct {
    WayBytes hashes;
    WayBytes ranks; /* ways - 1 for the most recently used, down to 0 */
} WayGroup;

typedef struct {
    uint64_t key : 48;                          /* which line it is */
    uint64_t valid : 4, dirty : 4, pending : 4; /* masks of sectors */
    uint64_t is_local : 1;                      /* its dirty sectors die with the kernel */
    uint64_t prefetched : 1;                    /* and not yet used */
    uint64_t is_copied : 1;                     /* the facing L2 slice has asked for it */
    union {
        uint16_t fills[LINE_SECTORS]; /* in a core: the Fill that each pending sector waits for */
        struct {
            uint32_t words; /* in the L2: those written since the line came in */
            uint32_t mshr;
        };
    };
} Tag;

typedef struct {
    Divisor count;
    Indexing indexing;
} Sets;

/* As many as `lines` fill, and at least one. */
Sets sets_for(uint64_t lines, unsigned ways, Indexing indexing);

typedef struct {
    WayGroup *groups;
    Tag *tags; /* set by set */
    Sets sets;
    uint32_t ways, groups_per_set;
    uint32_t capacity; /* in lines */
    bool is_used;      /* since it was last emptied */
} Tags;

typedef struct {
    WayGroup *groups;
    Tag *ways;
} Set;

/* Room for `lines`, rounded down to whole sets, and at least one set. */
void tags_init(Tags *tags, uint64_t lines, unsigned ways, Indexing indexing, HugePool *pool);

/* Empties the array, and shapes it for `lines`, no more than it was made for. */
void tags_reset(Tags *tags, uint64_t lines);

/* 32 bits that look random. */
static inline uint64_t scramble(uint64_t value)
{
    uint64_t mixed = value * 0x9e3779b97f4a7c15;
    return ((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93) >> 32;
}

/* Spreads values over any `count`. Each aligned run of `count` values covers every result once, so a
 * contiguous buffer spreads perfectly, and runs are rotated pseudo-randomly, so strides spread too. */
ALWAYS_INLINE uint32_t spread(uint64_t value, const Divisor *count)
{
    uint64_t run = quotient(value, count), size = count->value;
    uint64_t rotated = value - run * size + (scramble(run) * size >> 32);
    return (uint32_t)min_u64(rotated, rotated - size);
}

ALWAYS_INLINE uint32_t set_index(const Sets *sets, uint64_t line)
{
    if (sets->indexing == INDEXING_PRIME)
        return (uint32_t)(line - quotient(line, &sets->count) * sets->count.value);
    return sets->indexing == INDEXING_EVEN ? spread(line, &sets->count)
                                           : (uint32_t)(scramble(line) * sets->count.value >> 32);
}

ALWAYS_INLINE uint32_t tags_index(const Tags *tags, uint64_t line) { return set_index(&tags->sets, line); }

ALWAYS_INLINE Set tags_set(const Tags *tags, size_t index)
{
    return (Set){&tags->groups[index * tags->groups_per_set], &tags->tags[index * tags->ways]};
}

/* Never 0, so an empty way never matches. */
ALWAYS_INLINE int8_t key_hash(uint64_t key)
{
    uint64_t hash = key * 0x9e3779b97f4a7c15 >> 56;
    return (int8_t)(hash + !hash);
}

ALWAYS_INLINE unsigned ways_equal_to(WayBytes bytes, int8_t value)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)(bytes == value));
#else
    unsigned ways = 0;
    for (unsigned way = 0; way < GROUP_WAYS; way++)
        ways |= (unsigned)(bytes[way] == value) << way;
    return ways;
#endif
}

/* The ways of a set in which `member` of its groups has this value. */
#define WAYS_WITH(tags, set, member, value)                                                              \
    ({                                                                                                   \
        uint64_t ways_ = ways_equal_to((set).groups->member, value);                                     \
        for (unsigned group_ = 1; UNLIKELY(group_ < (tags)->groups_per_set); group_++)                   \
            ways_ |= (uint64_t)ways_equal_to((set).groups[group_].member, value) << group_ * GROUP_WAYS; \
        ways_;                                                                                           \
    })

ALWAYS_INLINE int tags_find(const Tags *tags, Set set, uint64_t key)
{
    int8_t hash = key_hash(key);
    FOR_EACH_BIT(way, WAYS_WITH(tags, set, hashes, hash))
        if (LIKELY(set.ways[way].key == key))
            return (int)way;
    return NO_WAY;
}

/* The line's tag, or NULL. It does not count as a use. */
static inline const Tag *tags_peek(const Tags *tags, uint64_t line)
{
    Set set = tags_set(tags, tags_index(tags, line));
    int way = tags_find(tags, set, line);
    return way == NO_WAY ? NULL : &set.ways[way];
}

/* The least recently used way; empty ones come first. */
ALWAYS_INLINE int tags_victim(const Tags *tags, Set set)
{
    return (int)lowest_bit(WAYS_WITH(tags, set, ranks, 0));
}

static inline bool way_is_empty(Set set, unsigned way)
{
    return !set.groups[way / GROUP_WAYS].hashes[way % GROUP_WAYS];
}

/* The tag that a lookup will probably end at, a hit or else the victim, found without a branch or a key. */
ALWAYS_INLINE const Tag *tags_guess(Set set, uint64_t key)
{
    uint64_t ways = ways_equal_to(set.groups->hashes, key_hash(key)) | ways_equal_to(set.groups->ranks, 0)
                                                                           << GROUP_WAYS;
    return &set.ways[lowest_bit(ways | bit(2 * GROUP_WAYS)) % GROUP_WAYS];
}

ALWAYS_INLINE int8_t *way_byte(WayBytes *in_first_group, unsigned way)
{
    return (int8_t *)in_first_group + way + (way & -GROUP_WAYS);
}

/* Gives the way the top rank, and moves those that were above it down by one. */
ALWAYS_INLINE void tags_touch(const Tags *tags, Set set, unsigned way)
{
    int8_t *rank = way_byte(&set.groups->ranks, way), old_rank = *rank, top = (int8_t)(tags->ways - 1);
    unsigned group = 0, groups = tags->groups_per_set;
    do
        set.groups[group].ranks += set.groups[group].ranks > old_rank; /* true is -1 in a vector */
    while (UNLIKELY(++group < groups));
    *rank = top;
}

ALWAYS_INLINE void tags_place(Tags *tags, Set set, unsigned way, uint64_t key)
{
    *way_byte(&set.groups->hashes, way) = key_hash(key);
    set.ways[way] = (Tag){.key = key};
    tags->is_used = true;
}
