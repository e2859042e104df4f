/* The checker's own list of allocations, live and freed, and which of their bytes have been written. */
#pragma once

#include "exec/allocation.h"
#include "tools/check/findings.h"

typedef struct {
    AllocationKind kind;
    Address base;
    uint64_t size;
    char *name;
    bool is_freed;
    uint64_t unwritten; /* bytes */
    uint8_t *written;   /* a bit for each byte; NULL while they are all alike */
} Block;

enum { BLOCK_GUESSES = 64 };

typedef struct {
    LIST(Block *) sorted; /* a freed one stays until its addresses are used again */
    Block *guesses[BLOCK_GUESSES];
} Blocks;

void blocks_add(Blocks *blocks, const Allocation *allocation);
void blocks_free(Blocks *blocks, Address base, uint64_t size);
void blocks_report_leaks(const Blocks *blocks, Findings *findings);

/* The block that holds `address`, or NULL. */
Block *blocks_search(const Blocks *blocks, Address address);

/* The same, but quicker if the last answer for this `hint` is right again. */
static inline Block *blocks_find(Blocks *blocks, Address address, uint32_t hint)
{
    Block **guess = &blocks->guesses[hint % BLOCK_GUESSES];
    if (!*guess || address - (*guess)->base >= (*guess)->size)
        *guess = blocks_search(blocks, address);
    return *guess;
}

/* The block that an access to `address` was most likely meant for, or NULL if none is near. */
const Block *blocks_nearest(const Blocks *blocks, Address address);

typedef struct {
    char text[256];
} Words;

/* Says where `address` is in or beside a block. */
Words block_place(const Block *block, const AddressSpace *memory, Address address);

/* As the hook memory_written. */
void blocks_copy(Blocks *blocks, Address to, Address from, uint64_t size);

/* The rest take ranges within the block. A mask has a bit for each of up to 64 bytes. */

void block_write(Block *block, Address address, uint64_t size);
bool block_is_written(const Block *block, Address address, uint64_t size);
uint64_t block_unwritten_mask(const Block *block, Address address, unsigned size);
void block_set_unwritten_mask(Block *block, Address address, unsigned size, uint64_t mask);
