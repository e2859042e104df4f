#include "tools/check/memory/blocks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "exec/transfer.h"

#define NEAR_BYTES (64 * MIB)

enum { WINDOW_BITS = 56 }; /* that one unaligned word holds, wherever they start */

#define AS_KIND_ROW(id, ...) {__VA_ARGS__},
static const struct {
    const char *name;
    bool starts_unwritten, must_be_freed;
} kinds[] = {ALLOCATION_KINDS(AS_KIND_ROW)};

static Address end_of(const Block *block) { return block->base + block->size; }

/* How many blocks start below `address`. */
static size_t count_below(const Blocks *blocks, Address address)
{
    size_t low = 0, high = blocks->sorted.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (blocks->sorted.items[middle]->base < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void set_all(Block *block, bool is_written)
{
    free(block->written);
    block->written = NULL;
    block->unwritten = is_written ? 0 : block->size;
}

void blocks_add(Blocks *blocks, const Allocation *allocation)
{
    LIST_RESERVE(blocks->sorted, blocks->sorted.count + 1);
    Block **items = blocks->sorted.items;
    size_t first = count_below(blocks, allocation->base);
    size_t end = count_below(blocks, allocation->base + max_u64(allocation->size, 1));
    first -= first > 0 && end_of(items[first - 1]) > allocation->base;
    for (size_t i = first; i < end; i++) {
        free(items[i]->written);
        free(items[i]->name);
        free(items[i]);
    }
    if (first < end)
        memset((void *)blocks->guesses, 0, sizeof blocks->guesses);
    memmove((void *)&items[first + 1], (void *)&items[end], (blocks->sorted.count - end) * sizeof(Block *));
    blocks->sorted.count += first + 1 - end;
    Block *block = items[first] = allocate(1, sizeof *block);
    *block = (Block){.kind = allocation->kind,
                     .base = allocation->base,
                     .size = allocation->size,
                     .name = allocation->name ? strdup(allocation->name) : NULL};
    set_all(block, !kinds[block->kind].starts_unwritten);
}

void blocks_free(Blocks *blocks, Address base, uint64_t size)
{
    for (size_t i = count_below(blocks, base), end = count_below(blocks, base + size); i < end; i++) {
        blocks->sorted.items[i]->is_freed = true;
        set_all(blocks->sorted.items[i], true);
    }
}

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

void blocks_report_leaks(const Blocks *blocks, Findings *findings)
{
    struct {
        uint64_t count, bytes, largest;
    } leaks[ALLOCATION_KIND_COUNT] = {0};
    LIST_EACH(item, blocks->sorted) {
        const Block *block = *item;
        if (block->is_freed || !kinds[block->kind].must_be_freed)
            continue;
        leaks[block->kind].count++;
        leaks[block->kind].bytes += block->size;
        leaks[block->kind].largest = max_u64(leaks[block->kind].largest, block->size);
    }
    for (size_t kind = 0; kind < ALLOCATION_KIND_COUNT; kind++) {
        uint64_t count = leaks[kind].count, bytes = leaks[kind].bytes;
        Words largest;
        snprintf(largest.text, sizeof largest.text, "the largest has %" PRIu64 " bytes", leaks[kind].largest);
        if (count > 0)
            findings_add(findings,
                         &(Finding){.kind = FINDING_LEAK, .allocation = count > 1 ? largest.text : NULL},
                         "leak of %" PRIu64 " byte%s in %" PRIu64 " %s%s", bytes, plural(bytes), count,
                         kinds[kind].name, plural(count));
    }
}

Block *blocks_search(const Blocks *blocks, Address address)
{
    size_t count = count_below(blocks, address + 1);
    return count > 0 && address < end_of(blocks->sorted.items[count - 1]) ? blocks->sorted.items[count - 1]
                                                                          : NULL;
}

const Block *blocks_nearest(const Blocks *blocks, Address address)
{
    enum { OVERRUN_ODDS = 8 }; /* against an underrun */
    size_t count = count_below(blocks, address + 1);
    const Block *below = count > 0 ? blocks->sorted.items[count - 1] : NULL;
    const Block *above = count < blocks->sorted.count ? blocks->sorted.items[count] : NULL;
    uint64_t past = below ? address - min_u64(address, end_of(below)) : UINT64_MAX;
    uint64_t before = above ? above->base - address : UINT64_MAX;
    if (past < NEAR_BYTES && past / OVERRUN_ODDS <= before)
        return below;
    return before < NEAR_BYTES ? above : NULL;
}

Words block_place(const Block *block, const AddressSpace *memory, Address address)
{
    bool is_before = address < block->base, is_after = address >= end_of(block);
    uint64_t distance =
        is_before ? block->base - address : address - (is_after ? end_of(block) : block->base);
    Words words;
    snprintf(words.text, sizeof words.text,
             "%" PRIu64 " byte%s %s the %s%s%s%.100s of %" PRIu64 " byte%s at 0x%" PRIx64, distance,
             plural(distance),
             is_before  ? "before"
             : is_after ? "after"
                        : "into",
             block->is_freed ? "freed " : "", kinds[block->kind].name, block->name ? " " : "",
             block->name ? block->name : "", block->size, plural(block->size),
             address_space_pointer(memory, block->base));
    return words;
}

/* Which bytes are written. */

static uint64_t unwritten_window(const Block *block, Address address, unsigned size)
{
    uint64_t at = address - block->base;
    if (!block->written)
        return block->unwritten ? low_bits(size) : 0;
    return ~read_element(block->written + at / 8, 8, false) >> at % 8 & low_bits(size);
}

static void set_window(Block *block, Address address, unsigned size, uint64_t unwritten)
{
    uint64_t at = address - block->base, old = unwritten_window(block, address, size);
    if (old == unwritten)
        return;
    if (!block->written) {
        size_t bytes = block->size / 8 + sizeof(uint64_t);
        block->written = allocate(bytes, 1); /* whose pages cost nothing until they are touched */
        if (!block->unwritten)
            memset(block->written, UINT8_MAX, bytes);
    }
    uint8_t *word = block->written + at / 8;
    write_element(word, 8, read_element(word, 8, false) ^ (old ^ unwritten) << at % 8);
    block->unwritten = block->unwritten + count_bits(unwritten) - count_bits(old);
}

static unsigned window_at(uint64_t at, uint64_t size) { return (unsigned)min_u64(size - at, WINDOW_BITS); }

void block_write(Block *block, Address address, uint64_t size)
{
    if (size == block->size)
        set_all(block, true);
    for (uint64_t at = 0; at < size && block->unwritten; at += WINDOW_BITS)
        set_window(block, address + at, window_at(at, size), 0);
}

bool block_is_written(const Block *block, Address address, uint64_t size)
{
    for (uint64_t at = 0; at < size && block->unwritten; at += WINDOW_BITS)
        if (unwritten_window(block, address + at, window_at(at, size)))
            return false;
    return true;
}

uint64_t block_unwritten_mask(const Block *block, Address address, unsigned size)
{
    uint64_t mask = unwritten_window(block, address, window_at(0, size));
    if (size > WINDOW_BITS)
        mask |= unwritten_window(block, address + WINDOW_BITS, size - WINDOW_BITS) << WINDOW_BITS;
    return mask;
}

void block_set_unwritten_mask(Block *block, Address address, unsigned size, uint64_t mask)
{
    for (unsigned at = 0; at < min_u64(size, 64) && kinds[block->kind].starts_unwritten; at += WINDOW_BITS)
        set_window(block, address + at, window_at(at, size), mask >> at & low_bits(window_at(at, size)));
}

void blocks_copy(Blocks *blocks, Address to, Address from, uint64_t size)
{
    Block *target = blocks_find(blocks, to, 0);
    const Block *source = blocks_find(blocks, from, 1);
    if (!target || target->is_freed)
        return;
    size = min_u64(size, end_of(target) - to);
    uint64_t carried = source && source->unwritten ? min_u64(size, end_of(source) - from) : 0;
    for (uint64_t at = 0; at < carried; at += WINDOW_BITS)
        block_set_unwritten_mask(target, to + at, window_at(at, carried),
                                 unwritten_window(source, from + at, window_at(at, carried)));
    block_write(target, to + carried, size - carried);
}
