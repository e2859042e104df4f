#include "timing/warming/history.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_USES = 1 << 15, LEAST_INDEX_BITS = 16, MOST_INDEX_BITS = 26 };

/* It keeps this many L2s' worth of uses. Some are of the same line, and lines do not spread evenly. */
enum { HORIZON = 4 };

void history_init(History *history, const Config *config)
{
    uint64_t lines = config->l2_size / LINE_BYTES;
    unsigned bits = (unsigned)min_u64(max_u64(highest_bit(lines | 1) + 3, LEAST_INDEX_BITS), MOST_INDEX_BITS);
    *history = (History){.compact_at = LEAST_USES,
                         .l2_lines = lines,
                         .safe_lines = lines / config->l2_sides / 2,
                         .places = allocate(bit(bits), sizeof *history->places),
                         .index_bits = bits};
}

void history_free(History *history)
{
    free(history->uses.items);
    free(history->places);
}

void history_clear(History *history)
{
    history->uses.count = 0;
    history->compact_at = LEAST_USES;
}

static void merge(LineUse *later, LineUse earlier)
{
    LineUse undone = {.dirtied = later->cleaned, .read = later->stale};
    later->bits |= earlier.bits & ~undone.bits;
}

/* It works backwards, so what lies between two uses of a line has been merged already. If that might have
 * evicted the line, they stay apart. */
void history_compact(History *history)
{
    LineUse *uses = history->uses.items;
    uint32_t *places = history->places;
    unsigned bits = history->index_bits;
    size_t count = history->uses.count, first = count, most = HORIZON * history->l2_lines,
           safe = history->safe_lines;
    for (size_t next = count; next-- > 0 && count - first < most;) {
        LineUse use = uses[next];
        uint32_t *place = &places[line_index(use.line, bits)];
        if (*place - first < min_u64(count - first, safe) && uses[*place].line == use.line) {
            merge(&uses[*place], use);
        } else {
            uses[--first] = use;
            *place = (uint32_t)first;
        }
    }
    history->uses.count = count - first;
    if (first)
        memmove(uses, uses + first, history->uses.count * sizeof *uses);
    history->compact_at = max_u64(min_u64(4 * history->uses.count, 2 * most), LEAST_USES);
}

void history_add_transfer(History *history, Address address, uint64_t size)
{
    uint64_t tail = min_u64(size, history->l2_lines * LINE_BYTES);
    history_add_range(history, (LineUse){.cleaned = 0xf, .stale = 0xff}, address + size - tail, tail);
}

void history_append(History *history, const History *later)
{
    if (!later->uses.count)
        return;
    memcpy(history_extend(history, later->uses.count), later->uses.items,
           later->uses.count * sizeof(LineUse));
    history->uses.count += later->uses.count;
}
